package tensor

import (
	"slices"
	"unsafe"
)

// Bytes returns the storage of a source whose entries lie in C order and in the machine's byte order, or else nil.
// Callers must not change it. It may be a mapped file, which can shrink while it is read.
func Bytes(src Source) []byte {
	if stored, ok := src.(interface{ bytes() []byte }); ok {
		return stored.bytes()
	}
	return nil
}

func (d *Dense[T]) bytes() []byte { return d.view().bytes() }

func (s *strided[T]) bytes() []byte {
	if s.decode != nil || !slices.Equal(s.strides, Strides(s.shape)) {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s.data[s.origin:]))), Len(s.shape)*s.dtype.Size())
}
