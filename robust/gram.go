package robust

import (
	"math"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
)

// rowSquares returns the squared length of each row of a row-major matrix, as a column.
func rowSquares(a tensor.Matrix) tensor.Matrix {
	squares := linalg.New(a.Rows, 1)
	for i := range a.Rows {
		total := 0.0
		for _, value := range a.Data[i*a.Cols:][:a.Cols] {
			total += value * value
		}
		squares.Data[i] = total
	}
	return squares
}

// scaleRows sets each row of dst to that of a times its weight. Both are row-major.
func scaleRows(dst, a tensor.Matrix, weights []float64) {
	for i, weight := range weights {
		row := dst.Data[i*a.Cols:][:a.Cols]
		for j, value := range a.Data[i*a.Cols:][:a.Cols] {
			row[j] = weight * value
		}
	}
}

// weightedGram returns Aᵀ·diag(weights)·A for a row-major A.
func weightedGram(a tensor.Matrix, weights []float64) tensor.Matrix {
	weighted := linalg.New(a.Rows, a.Cols)
	scaleRows(weighted, a, weights)
	return linalg.Product(a.T(), weighted)
}

// inverseOf returns the inverse of a positive semi-definite matrix, leaving out each direction that the earlier ones
// span to within rounding.
func inverseOf(gram tensor.Matrix) tensor.Matrix {
	n, largest := gram.Rows, 0.0
	for i := range n {
		largest = max(largest, gram.At(i, i))
	}
	// Row i of basis combines the first i+1 directions into one of length 1 that is orthogonal to the earlier rows.
	basis, along := linalg.New(n, n), make([]float64, n)
	for i := range n {
		row, column := basis.Data[i*n:][:n], gram.Data[i*n:][:n]
		rest := column[i]
		for j := range i {
			along[j] = -kernel.Dot(basis.Data[j*n:][:j+1], column)
			rest -= along[j] * along[j]
		}
		if rest > 1e-12*column[i] && rest > 1e-26*largest && rest > 1e-280 {
			if i > 0 {
				kernel.MixRows(row, along[:i], basis.Data)
			}
			row[i] = 1
			kernel.Scale(row, 1/math.Sqrt(rest), row)
		}
	}
	return linalg.Product(basis.T(), basis)
}
