package tensor

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/fault"
)

// Transpose returns a view whose axis k is axis order[k] of src.
func Transpose(src Source, order []int) Source {
	if inner, ok := src.(*transposed); ok {
		src, order = inner.base, Permute(inner.order, order)
	}
	if slices.IsSorted(order) {
		return src
	}
	base := src.Layout()
	layout := Layout{Shape: Permute(base.Shape, order), Type: base.Type, Chunk: Permute(base.Chunk, order)}
	return &transposed{base: src, order: slices.Clone(order), layout: layout}
}

// Reversed returns a view of src with its axes in the opposite order, which swaps C order and Fortran order.
func Reversed(src Source) Source {
	order := Count(len(src.Layout().Shape))
	slices.Reverse(order)
	return Transpose(src, order)
}

// Stored undoes any transposition: stored reads fastest in C order, and src is Transpose(stored, order).
// So that it can, a source that wraps another belongs inside the Transpose, not around it.
func Stored(src Source) (stored Source, order []int) {
	if t, ok := src.(*transposed); ok {
		return t.base, slices.Clone(t.order)
	}
	return src, Count(len(src.Layout().Shape))
}

type transposed struct {
	base   Source
	order  []int
	layout Layout
}

func (t *transposed) Layout() Layout { return t.layout }

func (t *transposed) Read(b Block, buf []float64) ([]float64, error) {
	inverse := Inverse(t.order)
	stored := Block{Permute(b.Start, inverse), Permute(b.Shape, inverse)}
	scratch := Borrow()
	defer scratch.Return()
	values, err := t.base.Read(stored, scratch.Take(b.Len()))
	if err != nil {
		return nil, err
	}
	return buf[:b.Len()], fault.Guard(func() error {
		transposeInto(buf, values, stored.Shape, t.order)
		return nil
	})
}

func transposeInto[T Real](dst, src []T, shape, order []int) {
	for run := range Whole(Permute(shape, order)).Runs(Permute(Strides(shape), order)) {
		line := dst[run.At : run.At+run.Len]
		if run.Step == 1 {
			copy(line, src[run.Offset:])
			continue
		}
		for i := range line {
			line[i] = src[run.Offset+i*run.Step]
		}
	}
}

// Transposed returns a copy whose axis k is axis order[k] of d.
func (d *Dense[T]) Transposed(order []int) *Dense[T] {
	moved := New[T](Permute(d.Shape, order)...)
	transposeInto(moved.Data, d.Data, d.Shape, order)
	return moved
}

func (t *transposed) Gather(ctx context.Context, picks ...Pick) error {
	strides := Permute(Strides(t.base.Layout().Shape), t.order)
	moved := make([]Pick, len(picks))
	for i, p := range picks {
		moved[i] = p.under(t.layout.Shape, strides)
	}
	return t.base.Gather(ctx, moved...)
}

// under restates a pick from a shape for storage with other strides.
func (p Pick) under(shape, strides []int) Pick {
	// Rows and columns can move separately unless adding their indices carries from one axis to the next.
	reach := make([]int, len(shape))
	for _, positions := range [][]int{p.Rows, p.Cols} {
		for k, stride := range Strides(shape) {
			furthest := 0
			for _, position := range positions {
				furthest = max(furthest, position/stride%shape[k])
			}
			if reach[k] += furthest; reach[k] >= shape[k] {
				return Scattered(offsetsOf(shape, strides, p.Positions()), p.Dst)
			}
		}
	}
	return Pick{offsetsOf(shape, strides, p.Rows), offsetsOf(shape, strides, p.Cols), p.Dst}
}

func offsetsOf(shape, strides, positions []int) []int {
	offsets := make([]int, len(positions))
	for i, position := range positions {
		offsets[i] = offsetOf(shape, strides, position)
	}
	return offsets
}
