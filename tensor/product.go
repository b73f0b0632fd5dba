package tensor

import (
	"cmp"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
)

// Matrix is a strided view of float64 values: entry (i, j) is Data[i*RowStride+j*ColStride].
type Matrix = linalg.Matrix

// around returns the number of entries before and after an axis.
func around(shape []int, mode int) (outer, inner int) { return Len(shape[:mode]), Len(shape[mode+1:]) }

// unfolding returns the number of panels that make up the unfolding of x along a mode, and a function that views each.
// A panel has one row for each index of the mode.
func unfolding(x *Dense[float64], mode int) (count int, panel func(i int) Matrix) {
	size := x.Shape[mode]
	outer, inner := around(x.Shape, mode)
	if inner == 1 {
		return 1, func(int) Matrix { return linalg.From(outer, size, x.Data).T() }
	}
	return outer, func(i int) Matrix { return linalg.From(size, inner, x.Data[i*size*inner:]) }
}

// Unfold returns X₍ₘ₎: one row for each index of the mode, and the other axes in C order along the columns.
// For the first and last mode it is a view of x.
func Unfold(x *Dense[float64], mode int) Matrix { return unfoldInto(new(Buffer), x, mode) }

func unfoldInto(scratch *Buffer, x *Dense[float64], mode int) Matrix {
	count, panel := unfolding(x, mode)
	if count == 1 {
		return panel(0)
	}
	unfolded := linalg.From(x.Shape[mode], len(x.Data)/x.Shape[mode], scratch.Take(len(x.Data)))
	for i, width := 0, unfolded.Cols/count; i < count; i++ {
		unfolded.ColRange(i*width, (i+1)*width).Copy(panel(i))
	}
	return unfolded
}

// ModeProduct returns X ×ₘ A, stored in dst if that is not nil. A has one column for each index of the mode.
func ModeProduct(dst []float64, x *Dense[float64], a Matrix, mode int) *Dense[float64] {
	y := &Dense[float64]{Shape: slices.Clone(x.Shape)}
	y.Shape[mode] = a.Rows
	if dst == nil {
		dst = make([]float64, Len(y.Shape))
	}
	y.Data = dst[:Len(y.Shape)]
	count, from := unfolding(x, mode)
	_, to := unfolding(y, mode)
	for i := range count {
		linalg.Mul(to(i), a, from(i))
	}
	return y
}

// AddModeGram adds X₍ₘ₎·Y₍ₘ₎ᵀ to dst. The two tensors agree in every axis but the mode.
func AddModeGram(dst Matrix, x, y *Dense[float64], mode int) {
	count, left := unfolding(x, mode)
	_, right := unfolding(y, mode)
	for i := range count {
		linalg.MulAdd(dst, left(i), right(i).T())
	}
}

// Workspace holds the intermediate results of chained mode products. The zero value is ready to use.
type Workspace struct{ buffers [2]Buffer }

// Multiply returns X ×₀ A₀ ×₁ A₁ …, in the cheapest order, skipping each zero Matrix.
// The result is stored in dst if that is not nil.
func (w *Workspace) Multiply(dst []float64, x *Dense[float64], matrices []Matrix) *Dense[float64] {
	modes := CheapestOrder(matrices)
	if len(modes) == 0 {
		return &Dense[float64]{Shape: slices.Clone(x.Shape), Data: append(dst[:0], x.Data...)}
	}
	for i, mode := range modes {
		into := dst
		if i < len(modes)-1 {
			into = w.buffers[i%2].Take(len(x.Data) / x.Shape[mode] * matrices[mode].Rows)
		}
		x = ModeProduct(into, x, matrices[mode], mode)
	}
	return x
}

// CheapestOrder returns the modes that have a matrix, in the order in which their products cost least.
func CheapestOrder(matrices []Matrix) []int {
	modes := slices.DeleteFunc(Count(len(matrices)), func(k int) bool { return matrices[k].IsZero() })
	growth := func(k int) float64 { return 1/float64(matrices[k].Cols) - 1/float64(matrices[k].Rows) }
	slices.SortStableFunc(modes, func(a, b int) int { return cmp.Compare(growth(a), growth(b)) })
	return modes
}
