//go:build !linux

package memory

func preferHugePages(_, _ uintptr) {}
