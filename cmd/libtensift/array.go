package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// array describes memory as NumPy does. Address is that of the first entry, and Strides, in bytes, are nil for C order.
type array struct {
	Address uintptr `json:"address"`
	Type    string  `json:"type"`
	Swapped bool    `json:"swapped"`
	Shape   []int   `json:"shape"`
	Strides []int   `json:"strides"`

	// storage keeps the memory of an array from Go alive.
	storage []byte
}

// lend describes a source to the host, after copying it if it is not a plain array.
func lend(ctx context.Context, src tensor.Source) (array, error) {
	layout := src.Layout()
	a := array{Type: layout.Type.String(), Shape: append([]int{}, layout.Shape...)}
	if layout.Len() == 0 {
		return a, nil
	}
	stored, order := tensor.Stored(src)
	if a.storage = tensor.Bytes(stored); a.storage == nil {
		loaded, err := tensor.Load(ctx, stored)
		if err != nil {
			return a, err
		}
		layout.Type, a.Type, a.storage = tensor.Float64, tensor.Float64.String(), tensor.Bytes(loaded)
	}
	a.Address = uintptr(unsafe.Pointer(&a.storage[0]))
	for _, stride := range tensor.Permute(tensor.Strides(stored.Layout().Shape), order) {
		a.Strides = append(a.Strides, stride*layout.Type.Size())
	}
	return a, nil
}

// lendValues describes values in C order to the host.
func lendValues[T tensor.Real](values []T, shape ...int) array {
	a, _ := lend(context.Background(), &tensor.Dense[T]{Shape: shape, Data: values}) // plain arrays are not read
	return a
}

// raw views the host's memory.
func (a *array) raw() (tensor.Raw, error) {
	t, err := tensor.ParseDType(a.Type)
	r, size := tensor.Raw{Type: t, BigEndian: a.Swapped != cpu.IsBigEndian, Shape: a.Shape, Strides: a.Strides}, t.Size()
	if err != nil || slices.Contains(a.Shape, 0) {
		return r, err
	}
	if a.Strides == nil {
		size *= tensor.Len(a.Shape)
	}
	for k, stride := range a.Strides {
		reach := stride * (a.Shape[k] - 1)
		r.Origin, size = r.Origin+max(-reach, 0), size+max(reach, -reach)
	}
	r.Bytes = unsafe.Slice((*byte)(unsafe.Add(nil, a.Address-uintptr(r.Origin))), size)
	return r, nil
}

// source returns a view of the array, or nil for a nil array.
func (a *array) source() (tensor.Source, error) {
	if a == nil {
		return nil, nil
	}
	r, err := a.raw()
	if err != nil {
		return nil, err
	}
	return r.Source()
}

// fill stores src in the array, which holds float64, float32 or bool. It goes in src's storage order.
func (a *array) fill(ctx context.Context, src tensor.Source) error {
	r, err := a.raw()
	if err != nil {
		return err
	}
	if shape := src.Layout().Shape; !slices.Equal(shape, a.Shape) {
		return fmt.Errorf("out has shape %v, but the result has %v", a.Shape, shape)
	}
	if a.Swapped || slices.ContainsFunc(a.Strides, func(stride int) bool { return stride%r.Type.Size() != 0 }) {
		return errors.New("out must be aligned, and in the machine's byte order")
	}
	switch {
	case r.Type == tensor.Float64:
		return fill(ctx, r, src, func(dst, values []float64) { copy(dst, values) })
	case r.Type == tensor.Float32:
		return fill(ctx, r, src, func(dst []float32, values []float64) {
			for i, value := range values {
				dst[i] = float32(value)
			}
		})
	case r.Type == tensor.Bool && src.Layout().Type == tensor.Bool:
		return fill(ctx, r, src, func(dst []uint8, values []float64) {
			for i, value := range values {
				dst[i] = uint8(value)
			}
		})
	}
	return fmt.Errorf("out holds %v, but must hold float64 or float32", r.Type)
}

func fill[T tensor.Real](ctx context.Context, r tensor.Raw, src tensor.Source, convert func(dst []T, values []float64)) error {
	size := r.Type.Size()
	data, strides := unsafe.Slice((*T)(unsafe.Pointer(&r.Bytes[0])), len(r.Bytes)/size), tensor.Strides(r.Shape)
	for k, stride := range r.Strides {
		strides[k] = stride / size
	}
	stored, order := tensor.Stored(src)
	strides = tensor.Permute(strides, tensor.Inverse(order))
	tiling, scratch := stored.Layout().Tiles(2*tensor.BlockEntries), parallel.NewScratch[tensor.Buffer](ctx)
	// A thread takes many blocks in a row, so that threads do not wait for each other to clear the same fresh page.
	return parallel.Ranges(ctx, tiling.Len(), 16, func(worker, from, to int) error {
		for i := from; i < to; i++ {
			b := tiling.At(i)
			values, err := stored.Read(b, scratch.Of(worker).Take(b.Len()))
			if err != nil {
				return err
			}
			for run := range b.Runs(strides) {
				length := run.Len
				if run.Step != 1 {
					length = 1
				}
				for j := 0; j < run.Len; j += length {
					convert(data[r.Origin/size+run.Offset+j*run.Step:], values[run.At+j:][:length])
				}
			}
		}
		return nil
	})
}
