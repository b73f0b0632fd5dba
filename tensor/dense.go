package tensor

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/memory"
)

// Dense is a tensor in memory, in C order.
type Dense[T Real] struct {
	Shape []int
	Data  []T
}

// New returns a tensor of zeros.
func New[T Real](shape ...int) *Dense[T] {
	return &Dense[T]{Shape: slices.Clone(shape), Data: memory.Zeros[T](Len(shape))}
}

// At returns the entry with the given index.
func (d *Dense[T]) At(index ...int) T {
	position := 0
	for k, i := range index {
		position = position*d.Shape[k] + i
	}
	return d.Data[position]
}

// Clone returns a copy that shares nothing with d.
func (d *Dense[T]) Clone() *Dense[T] {
	return &Dense[T]{Shape: slices.Clone(d.Shape), Data: slices.Clone(d.Data)}
}

// Pick returns a copy of the slices with the given indices along an axis.
func (d *Dense[T]) Pick(axis int, indices []int) *Dense[T] {
	picked := &Dense[T]{Shape: slices.Clone(d.Shape)}
	picked.Shape[axis] = len(indices)
	picked.Data = make([]T, 0, Len(picked.Shape))
	outer, inner := around(d.Shape, axis)
	for o := range outer {
		for _, i := range indices {
			picked.Data = append(picked.Data, d.Data[(o*d.Shape[axis]+i)*inner:][:inner]...)
		}
	}
	return picked
}

// Write stores the values of a block.
func (d *Dense[T]) Write(b Block, values []T) {
	for run := range b.Runs(Strides(d.Shape)) {
		if run.Step == 1 {
			copy(d.Data[run.Offset:], values[run.At:run.At+run.Len])
			continue
		}
		for i, value := range values[run.At : run.At+run.Len] {
			d.Data[run.Offset+i*run.Step] = value
		}
	}
}

func (d *Dense[T]) view() *strided[T] {
	return &strided[T]{data: d.Data, shape: d.Shape, strides: Strides(d.Shape), dtype: dtypeOf[T]()}
}

// Layout implements Source.
func (d *Dense[T]) Layout() Layout { return Layout{Shape: d.Shape, Type: dtypeOf[T]()} }

// Read implements Source.
func (d *Dense[T]) Read(b Block, buf []float64) ([]float64, error) { return d.view().Read(b, buf) }

// Gather implements Source.
func (d *Dense[T]) Gather(ctx context.Context, picks ...Pick) error {
	return d.view().Gather(ctx, picks...)
}
