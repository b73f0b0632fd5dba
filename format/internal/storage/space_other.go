//go:build !linux

package storage

import "os"

func preferHugePages([]byte) {}

func reserve(file *os.File, size int) error { return file.Truncate(int64(size)) }

func release([]byte) {}
