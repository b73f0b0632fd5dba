package memory

import "golang.org/x/sys/unix"

// preferHugePages is only advice. It covers each huge page that the bytes reach into, since only whole ones count.
func preferHugePages(start, bytes uintptr) {
	const huge = 2 << 20
	first, end := start&^(huge-1), (start+bytes+huge-1)&^(huge-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, end-first, unix.MADV_HUGEPAGE)
}
