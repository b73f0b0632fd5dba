package tensor

import (
	"fmt"
	"slices"
)

// Reshape returns a view of src that holds the same entries, in C order, in another shape.
func Reshape(src Source, shape []int) (Source, error) {
	if err := CheckShape(shape); err != nil {
		return nil, err
	}
	base := src.Layout()
	if Len(shape) != base.Len() {
		return nil, fmt.Errorf("cannot reshape %v (%d entries) to %v (%d entries)", base.Shape, base.Len(), shape, Len(shape))
	}
	if slices.Equal(shape, base.Shape) {
		return src, nil
	}
	if r, ok := src.(reshaper); ok {
		if view := r.reshape(slices.Clone(shape)); view != nil {
			return view, nil
		}
	}
	return &reshaped{src, Layout{Shape: slices.Clone(shape), Type: base.Type}}, nil
}

// reshaper is a source that may be able to take another shape at no cost. It returns nil if not.
type reshaper interface{ reshape(shape []int) Source }

func (d *Dense[T]) reshape(shape []int) Source { return &Dense[T]{Shape: shape, Data: d.Data} }

func (s *strided[T]) reshape(shape []int) Source {
	if !slices.Equal(s.strides, Strides(s.shape)) {
		return nil
	}
	view := *s
	view.shape, view.strides = shape, Strides(shape)
	return &view
}

// reshape keeps the transposition outermost where the new shape only splits axes.
func (t *transposed) reshape(shape []int) Source {
	parts, next := make([][]int, len(t.order)), 0
	for k, size := range t.layout.Shape {
		for entries := 1; next < len(shape) && (entries < size || shape[next] == 1); next++ {
			entries *= shape[next]
			parts[t.order[k]] = append(parts[t.order[k]], next)
		}
		if Len(Permute(shape, parts[t.order[k]])) != size {
			return nil
		}
	}
	stored := slices.Concat(parts...)
	base, err := Reshape(t.base, Permute(shape, stored))
	if err != nil {
		return nil
	}
	return Transpose(base, Inverse(stored))
}

// reshaped keeps its base's Gather, since a reshape moves no position.
type reshaped struct {
	Source
	layout Layout
}

func (r *reshaped) Layout() Layout { return r.layout }

func (r *reshaped) Read(b Block, buf []float64) ([]float64, error) {
	shape := r.Source.Layout().Shape
	for run := range b.Runs(Strides(r.layout.Shape)) {
		length := run.Len
		if run.Step != 1 {
			length = 1
		}
		for i := 0; i < run.Len; i += length {
			at, position, end := run.At+i, run.Offset+i*run.Step, run.At+i+length
			for at < end {
				piece := leadingBlock(shape, position, end-at)
				if piece.Len() == b.Len() {
					return r.Source.Read(piece, buf)
				}
				if err := ReadInto(r.Source, piece, buf[at:end]); err != nil {
					return nil, err
				}
				at, position = at+piece.Len(), position+piece.Len()
			}
		}
	}
	return buf[:b.Len()], nil
}

// leadingBlock returns the largest block that is made of the first of n consecutive entries from a position.
func leadingBlock(shape []int, position, n int) Block {
	b := Block{Index(shape, position), slices.Repeat([]int{1}, len(shape))}
	for k, size := range slices.Backward(shape) {
		b.Shape[k] = min(size-b.Start[k], n)
		if n /= size; b.Shape[k] < size {
			break
		}
	}
	return b
}
