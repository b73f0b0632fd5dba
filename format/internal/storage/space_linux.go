package storage

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/tensift/tensift/internal/parallel"
)

func preferHugePages(data []byte) { advise(data, unix.MADV_HUGEPAGE) }

// reserve gives a file its size and its blocks, so that a full disk shows now and not as a fault in mapped memory.
func reserve(file *os.File, size int) error {
	if err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size)); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return file.Truncate(int64(size))
}

// release drops a mapping's pages on all threads. Unmapping does it on one, which can take as long as a sampled fit.
func release(mapped []byte) {
	_ = parallel.Ranges(context.Background(), len(mapped), 32<<20, func(_, from, to int) error {
		advise(mapped[from:to], unix.MADV_DONTNEED)
		return nil
	})
}
