package linalg

import (
	"errors"
	"math"

	"github.com/tensift/tensift/internal/kernel"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	lapackgo "gonum.org/v1/gonum/lapack/gonum"
)

// ErrNotFinite reports a factorisation of a matrix that holds NaN or an infinity.
var ErrNotFinite = errors.New("the computation overflowed: the data span too many orders of magnitude")

// QR returns Q with orthonormal columns and an upper triangular R with A = Q·R, for A no wider than tall.
// Where A runs out of rank, Q is completed with other directions.
func QR(a Matrix) (q, r Matrix) {
	basis, r := a.T().Clone(), New(a.Cols, a.Cols)
	overlap := New(1, a.Cols)
	// Gram-Schmidt, twice over, which is enough to keep Q orthonormal to rounding.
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
		column := basis.Row(j)
		before := kernel.Norm(column)
		length := remove(j, true)
		if length > 1e-14*before {
			r.Set(j, j, length)
		} else {
			clear(column)
			column[leastCovered(basis.RowRange(0, j))] = 1
			length = remove(j, false)
		}
		kernel.Scale(column, 1/length, column)
	}
	return basis.T().Clone(), r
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

// Eigen returns the eigenvalues of a symmetric matrix, from the largest, and their vectors as columns.
func Eigen(a Matrix) (values []float64, vectors Matrix, err error) {
	n, rising := a.Rows, a.Clone()
	if !finite(rising.Data) {
		return nil, Matrix{}, ErrNotFinite
	}
	found, work := make([]float64, n), make([]float64, 34*n+1)
	if !(lapackgo.Implementation{}).Dsyev(lapack.EVCompute, blas.Upper, n, rising.Data, max(n, 1), found, work, len(work)) {
		return nil, Matrix{}, ErrNotFinite
	}
	values, vectors = make([]float64, n), New(n, n)
	for j := range n {
		values[j] = found[n-1-j]
		vectors.ColRange(j, j+1).Copy(rising.ColRange(n-1-j, n-j))
	}
	return values, vectors, nil
}

func finite(x []float64) bool {
	for _, value := range x {
		if math.IsNaN(value - value) {
			return false
		}
	}
	return true
}

// SVD returns the thin decomposition A = U·diag(s)·Vᵀ, accurate for small singular values too.
func SVD(a Matrix) (u Matrix, s []float64, v Matrix, err error) {
	if a.Rows < a.Cols {
		v, s, u, err = SVD(a.T())
		return u, s, v, err
	}
	n := a.Cols
	q, r := QR(a)
	if !finite(r.Data) || !finite(a.Clone().Data) {
		return u, nil, v, ErrNotFinite
	}
	left, right := New(n, n), New(n, n)
	s = make([]float64, n)
	work := make([]float64, n*n+70*n+1)
	if !(lapackgo.Implementation{}).Dgesvd(lapack.SVDStore, lapack.SVDStore, n, n, r.Data, n, s, left.Data, n, right.Data, n, work, len(work)) {
		return u, nil, v, ErrNotFinite
	}
	return Product(q, left), s, right.T().Clone(), nil
}

// Leading returns rank orthonormal columns that span the leading left singular vectors of A, with their singular
// values. It works on the Gram matrix of the shorter side, so values below 1e-8 of the largest are rounding.
func Leading(a Matrix, rank int) (u Matrix, s []float64, err error) {
	short := a
	if a.Rows > a.Cols {
		short = a.T()
	}
	values, vectors, err := Eigen(Product(short, short.T()))
	if err != nil {
		return u, nil, err
	}
	found := min(rank, short.Rows)
	s = make([]float64, rank)
	for j, value := range values[:found] {
		s[j] = math.Sqrt(max(value, 0))
	}
	if a.Rows <= a.Cols {
		return vectors.ColRange(0, rank).Clone(), s, nil
	}
	u = New(a.Rows, rank)
	Mul(u.ColRange(0, found), a, vectors.ColRange(0, found))
	u, _ = QR(u)
	return u, s, nil
}
