package array

import (
	"math"
	"slices"
	"unsafe"

	"github.com/x448/float16"
	"golang.org/x/sys/cpu"

	"github.com/tensift/tensift/tensor"
)

// As views bytes as entries of type T in the machine's byte order.
func As[T tensor.Real](data []byte) []T {
	var entry T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(entry)))
}

// Encode stores values in dst as little-endian entries of a type. Integers are rounded and clamped, and NaN gives 0.
func Encode(dst []byte, values []float64, t tensor.DType) {
	switch t {
	case tensor.Float64:
		copy(As[float64](dst), values)
	case tensor.Float32:
		narrow := As[float32](dst)[:len(values)]
		for i, value := range values {
			narrow[i] = float32(value)
		}
	case tensor.Float16:
		narrow := As[uint16](dst)[:len(values)]
		for i, value := range values {
			narrow[i] = float16.Fromfloat32(float32(value)).Bits()
		}
	case tensor.Int64:
		round[int64](dst, values, math.MinInt64, math.MaxInt64)
	case tensor.Int32:
		round[int32](dst, values, math.MinInt32, math.MaxInt32)
	case tensor.Int16:
		round[int16](dst, values, math.MinInt16, math.MaxInt16)
	case tensor.Int8:
		round[int8](dst, values, math.MinInt8, math.MaxInt8)
	case tensor.Uint64:
		round[uint64](dst, values, 0, math.MaxUint64)
	case tensor.Uint32:
		round[uint32](dst, values, 0, math.MaxUint32)
	case tensor.Uint16:
		round[uint16](dst, values, 0, math.MaxUint16)
	case tensor.Uint8:
		round[uint8](dst, values, 0, math.MaxUint8)
	case tensor.Bool:
		round[uint8](dst, values, 0, 1)
	}
	if cpu.IsBigEndian {
		Swap(dst[:len(values)*t.Size()], t.Size())
	}
}

func round[T tensor.Real](data []byte, values []float64, lowest, highest T) {
	dst, low, high := As[T](data)[:len(values)], float64(lowest), float64(highest)
	for i, value := range values {
		switch {
		case value >= high:
			dst[i] = highest
		case value >= low:
			dst[i] = T(math.RoundToEven(value))
		case value < low:
			dst[i] = lowest
		default:
			dst[i] = 0
		}
	}
}

// Swap reverses the byte order of entries of the given size.
func Swap(data []byte, size int) {
	for ; size > 1 && len(data) >= size; data = data[size:] {
		slices.Reverse(data[:size])
	}
}

// Retyped returns a view of src that writers store as another type.
func Retyped(src tensor.Source, t tensor.DType) tensor.Source {
	if src.Layout().Type == t {
		return src
	}
	stored, order := tensor.Stored(src)
	return tensor.Transpose(retyped{stored, t}, order)
}

type retyped struct {
	tensor.Source
	dtype tensor.DType
}

func (r retyped) Layout() tensor.Layout {
	layout := r.Source.Layout()
	layout.Type = r.dtype
	return layout
}
