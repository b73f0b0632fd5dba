package memory

import "unsafe"

// Zeros returns n zeros. A large slice asks for huge pages, which are ten times faster to touch for the first time.
func Zeros[T any](n int) []T {
	const large = 4 << 20
	values := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(*new(T))); bytes >= large {
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), bytes))
	}
	return values
}
