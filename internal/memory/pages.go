package memory

import "unsafe"

// Zeros returns n zeros. A large slice asks for huge pages, which are ten times faster to touch for the first time.
func Zeros[T any](n int) []T {
	const large = 256 << 10 // small pages for this much cost more than one huge page
	values := make([]T, n)
	if bytes := uintptr(n) * unsafe.Sizeof(*new(T)); bytes >= large {
		preferHugePages(uintptr(unsafe.Pointer(&values[0])), bytes)
	}
	return values
}
