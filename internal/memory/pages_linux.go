package memory

import "golang.org/x/sys/unix"

// preferHugePages is only advice. Go's large allocations start on a page, as it requires.
func preferHugePages(data []byte) { _ = unix.Madvise(data, unix.MADV_HUGEPAGE) }
