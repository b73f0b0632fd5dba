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

// thin is the length up to which the axes after a mode are too short to fill a vector, as colour is.
const thin = 4

// panels cuts the unfolding of a tensor along a mode into views with one row for each index of the mode.
type panels struct {
	count, step int
	first       Matrix
}

// panelsOf takes one panel for each index before the mode or, where those after it are few, for each of those.
func panelsOf(data []float64, outer, size, inner int) panels {
	if inner == 1 || inner <= thin && outer > 2*thin {
		return panels{inner, 1, Matrix{Rows: size, Cols: outer, RowStride: inner, ColStride: size * inner, Data: data[:outer*size*inner]}}
	}
	return panels{outer, size * inner, Matrix{Rows: size, Cols: inner, RowStride: inner, ColStride: 1, Data: data[:outer*size*inner]}}
}

func (p *panels) at(i int) Matrix {
	return Matrix{Rows: p.first.Rows, Cols: p.first.Cols, RowStride: p.first.RowStride, ColStride: p.first.ColStride, Data: p.first.Data[i*p.step:]}
}

// Unfold returns X₍ₘ₎: one row for each index of the mode, and the other axes in C order along the columns.
// For the first and last mode it is a view of x.
func Unfold(x *Dense[float64], mode int) Matrix { return unfoldInto(new(Buffer), x, mode) }

func unfoldInto(scratch *Buffer, x *Dense[float64], mode int) Matrix {
	outer, inner := around(x.Shape, mode)
	from := panelsOf(x.Data, outer, x.Shape[mode], inner)
	if from.count == 1 {
		return from.first
	}
	unfolded := linalg.From(x.Shape[mode], outer*inner, scratch.Take(len(x.Data)))
	to := panels{outer, inner, unfolded.ColRange(0, from.first.Cols)}
	if from.step == 1 {
		to.step, to.first.ColStride = 1, inner
	}
	for i := range from.count {
		to.at(i).Copy(from.at(i))
	}
	return unfolded
}

// ModeProduct returns X ×ₘ A, stored in dst if that is not nil. A has one column for each index of the mode.
func ModeProduct(dst []float64, x *Dense[float64], a Matrix, mode int) *Dense[float64] {
	y := &Dense[float64]{Shape: slices.Clone(x.Shape)}
	y.Shape[mode] = a.Rows
	if dst == nil {
		dst = New[float64](y.Shape...).Data
	}
	y.Data = dst[:Len(y.Shape)]
	outer, inner := around(x.Shape, mode)
	if inner > 1 && inner <= thin && outer > 2*thin && a.Rows > a.Cols {
		// The result is the larger tensor, so multiplying by zeros costs less than storing it across strides.
		linalg.Mul(linalg.From(outer, a.Rows*inner, y.Data), linalg.From(outer, a.Cols*inner, x.Data), interleaved(a.T(), inner))
		return y
	}
	from, to := panelsOf(x.Data, outer, x.Shape[mode], inner), panelsOf(y.Data, outer, a.Rows, inner)
	for i := range from.count {
		linalg.Mul(to.at(i), a, from.at(i))
	}
	return y
}

// interleaved returns the Kronecker product of A and the identity of the given size.
func interleaved(a Matrix, size int) Matrix {
	m := linalg.New(a.Rows*size, a.Cols*size)
	for c := range size {
		Matrix{Rows: a.Rows, Cols: a.Cols, RowStride: size * m.Cols, ColStride: size, Data: m.Data[c*m.Cols+c:]}.Copy(a)
	}
	return m
}

// AddModeGram adds X₍ₘ₎·Y₍ₘ₎ᵀ to dst. The two tensors agree in every axis but the mode.
func AddModeGram(dst Matrix, x, y *Dense[float64], mode int) {
	outer, inner := around(x.Shape, mode)
	left, right := panelsOf(x.Data, outer, x.Shape[mode], inner), panelsOf(y.Data, outer, y.Shape[mode], inner)
	for i := range left.count {
		linalg.MulAdd(dst, left.at(i), right.at(i).T())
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
