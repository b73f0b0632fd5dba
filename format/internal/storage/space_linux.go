package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func preferHugePages(data []byte) { advise(data, unix.MADV_HUGEPAGE) }

// reserve gives a file its size and its blocks, so that a full disk shows now and not as a fault in mapped memory.
func reserve(file *os.File, size int) error {
	if err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size)); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return file.Truncate(int64(size))
}
