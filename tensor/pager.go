package tensor

import "context"

// Pager is storage, such as a mapped file, whose pages are slow to reach until they are cached.
type Pager interface {
	// Cold reports whether most pages would have to be fetched.
	Cold() bool
	// Gather fills the picks through gather, in an order that suits the storage. offset locates a position in bytes.
	Gather(ctx context.Context, picks []Pick, offset func(position int) int, gather func(context.Context, ...Pick) error) error
}

// Cold reports whether src lies in a file that is mostly not cached. A Gather then costs a fetch for each 4 KB page
// that it touches. The answer takes some microseconds, and a few fetches if it is true.
func Cold(src Source) bool {
	stored, _ := Stored(src)
	paged, ok := stored.(interface{ cold() bool })
	return ok && paged.cold()
}

func (s *strided[T]) cold() bool { return s.pager != nil && s.pager.Cold() }

func (s *strided[T]) offset(position int) int {
	return (s.origin + offsetOf(s.shape, s.strides, position)) * s.dtype.Size()
}
