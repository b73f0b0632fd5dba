//go:build unix

package storage

import (
	"os"
	"runtime"
	"syscall"
)

func usage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // fails only on bad arguments
	return u
}

// Fetched returns the bytes that this process has had to fetch from storage. Cached pages do not count.
func Fetched() int {
	if runtime.GOOS == "linux" {
		return int(usage().Inblock) * 512
	}
	return int(usage().Majflt) * os.Getpagesize()
}
