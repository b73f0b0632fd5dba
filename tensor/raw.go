package tensor

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/x448/float16"
	"golang.org/x/sys/cpu"
)

// Raw describes entries as they lie in bytes: a mapped file, or another language's array.
type Raw struct {
	Bytes     []byte
	Type      DType
	BigEndian bool
	Shape     []int
	// Strides are in bytes and may be negative or zero. Nil means C order.
	Strides []int
	// Origin is the offset in Bytes of the entry whose indices are all 0.
	Origin int
	// Pager is nil unless Bytes may have to be fetched from storage.
	Pager Pager
}

// FortranStrides returns the strides in bytes of an array whose first axis varies fastest.
func FortranStrides(shape []int, t DType) []int {
	strides, step := make([]int, len(shape)), t.Size()
	for k, size := range shape {
		strides[k] = step
		step *= size
	}
	return strides
}

// Source returns a view of the bytes, which converts entries as they are read.
func (r Raw) Source() (Source, error) {
	if err := CheckShape(r.Shape); err != nil {
		return nil, err
	}
	if r.Strides == nil {
		r.Strides = Strides(r.Shape)
		for k := range r.Strides {
			r.Strides[k] *= r.Type.Size()
		}
	}
	if err := r.checkBounds(); err != nil {
		return nil, err
	}
	order := Count(len(r.Shape))
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(max(r.Strides[b], -r.Strides[b]), max(r.Strides[a], -r.Strides[a]))
	})
	r.Shape, r.Strides = Permute(r.Shape, order), Permute(r.Strides, order)
	return Transpose(r.typed(), Inverse(order)), nil
}

func (r Raw) checkBounds() error {
	first, end := float64(r.Origin), float64(r.Origin+r.Type.Size())
	for k, stride := range r.Strides {
		reach := float64(stride) * float64(r.Shape[k]-1)
		first, end = first+min(reach, 0), end+max(reach, 0)
	}
	if first < 0 || end > float64(len(r.Bytes)) {
		return fmt.Errorf("truncated data: shape %v of %v needs %.0f bytes, but there are %d", r.Shape, r.Type, end-min(first, 0), len(r.Bytes))
	}
	for k, stride := range r.Strides {
		if r.Shape[k] > 1 && stride%r.Type.Size() != 0 {
			return fmt.Errorf("the stride of axis %d, %d bytes, is not a whole number of %v entries", k, stride, r.Type)
		}
	}
	return nil
}

func (r Raw) typed() Source {
	swapped := r.BigEndian != cpu.IsBigEndian
	switch r.Type {
	case Float64:
		return either(r, swapped, math.Float64frombits, bits.ReverseBytes64)
	case Float32:
		return either(r, swapped, math.Float32frombits, bits.ReverseBytes32)
	case Int64:
		return either(r, swapped, func(v uint64) int64 { return int64(v) }, bits.ReverseBytes64)
	case Int32:
		return either(r, swapped, func(v uint32) int32 { return int32(v) }, bits.ReverseBytes32)
	case Int16:
		return either(r, swapped, func(v uint16) int16 { return int16(v) }, bits.ReverseBytes16)
	case Uint64:
		return either(r, swapped, func(v uint64) uint64 { return v }, bits.ReverseBytes64)
	case Uint32:
		return either(r, swapped, func(v uint32) uint32 { return v }, bits.ReverseBytes32)
	case Uint16:
		return either(r, swapped, func(v uint16) uint16 { return v }, bits.ReverseBytes16)
	case Float16:
		return viewAs(r, func(v uint16) float64 {
			if swapped {
				v = bits.ReverseBytes16(v)
			}
			return float64(float16.Frombits(v).Float32())
		})
	case Bool:
		return viewAs(r, func(v uint8) float64 { return float64(min(v, 1)) })
	case Int8:
		return viewAs[int8](r, nil)
	default:
		return viewAs[uint8](r, nil)
	}
}

// either views the bytes as T, or where their order is not the machine's, as the bits of T.
func either[T, Bits Real](r Raw, swapped bool, fromBits func(Bits) T, reverse func(Bits) Bits) Source {
	if swapped {
		return viewAs(r, func(v Bits) float64 { return float64(fromBits(reverse(v))) })
	}
	return viewAs[T](r, nil)
}

func viewAs[T Real](r Raw, decode func(T) float64) Source {
	size := r.Type.Size()
	bytes, strides := r.Bytes[r.Origin%size:], Strides(r.Shape)
	for k, stride := range r.Strides {
		if r.Shape[k] > 1 {
			strides[k] = stride / size
		}
	}
	data := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/size)
	return &strided[T]{data: data, origin: r.Origin / size, shape: r.Shape, strides: strides, dtype: r.Type, decode: decode, pager: r.Pager}
}
