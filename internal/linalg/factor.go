package linalg

import (
	"errors"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"gonum.org/v1/gonum/lapack"
	lapackgo "gonum.org/v1/gonum/lapack/gonum"
)

// ErrNotFinite reports a factorisation of a matrix that holds NaN or an infinity.
var ErrNotFinite = errors.New("the computation overflowed: the data span too many orders of magnitude")

func finite(x []float64) bool {
	return kernel.Dot(x, x) <= math.MaxFloat64 || !slices.ContainsFunc(x, func(value float64) bool { return math.IsNaN(value - value) })
}

// SVD returns the thin decomposition A = U·diag(s)·Vᵀ, accurate for small singular values too.
func SVD(a Matrix) (u Matrix, s []float64, v Matrix, err error) {
	if a.Rows < a.Cols {
		v, s, u, err = SVD(a.T())
		return u, s, v, err
	}
	n := a.Cols
	q, r := QR(a)
	if !finite(r.Data) {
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
	gram, found := New(short.Rows, short.Rows), min(rank, short.Rows)
	AddGram(gram, short)
	spectrum, err := NewSpectrum(gram)
	if err != nil {
		return u, nil, err
	}
	values, vectors := spectrum.Values, spectrum.Vectors(found)
	s = make([]float64, rank)
	for j, value := range values[:found] {
		s[j] = math.Sqrt(max(value, 0))
	}
	if a.Rows <= a.Cols {
		return vectors, s, nil
	}
	u = New(a.Rows, rank)
	Mul(u.ColRange(0, found), a, vectors)
	u, _ = QR(u)
	return u, s, nil
}
