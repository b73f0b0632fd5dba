package tensor

import "context"

// Pager is storage, such as a mapped file, whose pages are slow to reach until they are cached.
type Pager interface {
	// Gather fills the picks through gather, in an order that suits the storage. offset locates a position in bytes.
	Gather(ctx context.Context, picks []Pick, offset func(position int) int, gather func(context.Context, ...Pick) error) error
}

func (s *strided[T]) offset(position int) int {
	return (s.origin + offsetOf(s.shape, s.strides, position)) * s.dtype.Size()
}
