package linalg

import (
	"math"

	"github.com/tensift/tensift/internal/kernel"
)

// QR returns Q with orthonormal columns and an upper triangular R with A = Q·R, for A no wider than tall.
// Where A runs out of rank, Q is completed with other directions.
func QR(a Matrix) (q, r Matrix) {
	if q, r, ok := choleskyQR(a); ok {
		return q, r
	}
	if band := max(4*a.Cols, (1<<15)/max(1, a.Cols)); a.Rows >= 2*band {
		return bandedQR(a, a.Rows/band)
	}
	return gramSchmidt(a)
}

// choleskyQR takes R from AᵀA, in matrix products alone. It declines columns that are close to dependent.
func choleskyQR(a Matrix) (q, r Matrix, ok bool) {
	const oneRound, twoRounds = 30, 1e8 // limits on the growth of rounding errors
	q, from := New(a.Rows, a.Cols), a
	for round := range 2 {
		gram := New(a.Cols, a.Cols)
		AddGram(gram, from.T())
		lower, inverse, growth := invertedCholesky(gram)
		if !(growth <= twoRounds) {
			return q, r, false
		}
		if round == 0 {
			Mul(q, a, inverse.T())
			r, from = lower.T().Clone(), q
		} else {
			mulInPlace(q, inverse.T())
			r = Product(lower.T(), r)
		}
		if growth <= oneRound {
			break
		}
	}
	return q, r, true
}

// invertedCholesky returns L with G = L·Lᵀ, its inverse, and the largest diagonal entry that G⁻¹ would have
// if G's diagonal were all ones. That is infinite or NaN where G has no such factor.
func invertedCholesky(gram Matrix) (lower, inverse Matrix, growth float64) {
	const least = 1e-280 // below it, products have lost digits to underflow
	n := gram.Rows
	lower, inverse = New(n, n), New(n, n)
	squares := make([]float64, n)
	for i := range n {
		row, undo := lower.Row(i), inverse.Row(i)[:i+1]
		for j := range i {
			row[j] = (gram.At(i, j) - kernel.Dot(row[:j], lower.Row(j))) * inverse.At(j, j)
		}
		pivot := gram.At(i, i) - kernel.Dot(row[:i], row)
		if !(pivot > least) {
			return lower, inverse, math.Inf(1)
		}
		row[i], undo[i] = math.Sqrt(pivot), -1
		Mul(From(1, i, undo), From(1, i, row), inverse.RowRange(0, i).ColRange(0, i))
		for j := range undo {
			undo[j] /= -row[i]
			squares[j] += undo[j] * undo[j]
			growth = max(growth, squares[j]*gram.At(j, j))
		}
	}
	return lower, inverse, growth
}

// mulInPlace sets A to A·B, for a square B.
func mulInPlace(a, b Matrix) {
	b = b.Clone()
	for i := 0; i < a.Rows; i += blockRows {
		band := a.RowRange(i, min(i+blockRows, a.Rows))
		before, held := borrow(band.Rows, band.Cols)
		before.Copy(band)
		Mul(band, before, b)
		scratch.Put(held)
	}
}

// bandedQR factors bands of rows that fit in cache, and then the stack of their triangles.
func bandedQR(a Matrix, bands int) (q, r Matrix) {
	n := a.Cols
	band := func(m Matrix, i int) Matrix { return m.RowRange(i*m.Rows/bands, (i+1)*m.Rows/bands) }
	q, stack := New(a.Rows, n), New(bands*n, n)
	for i := range bands {
		basis, triangle := gramSchmidt(band(a, i))
		band(q, i).Copy(basis)
		band(stack, i).Copy(triangle)
	}
	mix, r := QR(stack)
	for i := range bands {
		mulInPlace(band(q, i), band(mix, i))
	}
	return q, r
}

func gramSchmidt(a Matrix) (q, r Matrix) {
	basis, r := a.T().Clone(), New(a.Cols, a.Cols)
	overlap := New(1, a.Cols)
	// Twice over is enough to keep Q orthonormal to rounding.
	remove := func(j int, keep bool) float64 {
		column, earlier, along := basis.RowRange(j, j+1), basis.RowRange(0, j), overlap.ColRange(0, j)
		for range 2 {
			Mul(along, column, earlier.T())
			if keep {
				r.ColRange(j, j+1).RowRange(0, j).AddScaled(1, along.T())
			}
			kernel.Scale(overlap.Data, -1, overlap.Data)
			MulAdd(column, along, earlier)
		}
		return kernel.Norm(basis.Row(j))
	}
	for j := range a.Cols {
		column, unit := basis.Row(j), 1.0
		before := kernel.Norm(column)
		if !(before > 1e-130 && before < 1e130) {
			unit = normalise(column)
			before = kernel.Norm(column)
		}
		length := remove(j, true)
		if length > 1e-14*before || math.IsNaN(length) {
			r.Set(j, j, length)
		} else {
			clear(column)
			column[leastCovered(basis.RowRange(0, j))] = 1
			length = remove(j, false)
		}
		kernel.Scale(column, 1/length, column)
		for i := 0; i <= j && unit != 1; i++ {
			r.Set(i, j, unit*r.At(i, j))
		}
	}
	return basis.T().Clone(), r
}

// normalise divides x by its largest magnitude, so that squares neither overflow nor vanish, and returns that.
func normalise(x []float64) (unit float64) {
	for _, value := range x {
		unit = max(unit, math.Abs(value))
	}
	for i := 0; i < len(x) && unit != 0; i++ {
		x[i] /= unit
	}
	return unit
}

// leastCovered returns the coordinate whose unit vector lies furthest from the span of the orthonormal rows.
func leastCovered(basis Matrix) int {
	best, least := 0, math.Inf(1)
	for i := 0; i < basis.Cols && least > 0.5; i++ {
		covered := 0.0
		for j := range basis.Rows {
			covered += basis.At(j, i) * basis.At(j, i)
		}
		if covered < least {
			best, least = i, covered
		}
	}
	return best
}
