package l1

import (
	"math"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
)

// pair is two unit vectors, and a value that uᵀ·A·v or the objective has at them.
type pair struct {
	u, v  []float64
	value float64
}

// spectrum finds and bounds the largest singular value of a wide matrix by squaring its Gram matrix.
// Unlike an iteration from a start vector, that cannot miss a direction. The zero value is ready to use.
type spectrum struct{ gram, power, spare linalg.Matrix }

// allSquarings separate any two singular values that float64 tells apart.
const allSquarings = 50

// of prepares the Gram matrix A·Aᵀ for the calls that follow.
func (s *spectrum) of(a linalg.Matrix) *spectrum {
	if n := a.Rows; s.gram.Rows != n {
		s.gram, s.power, s.spare = linalg.New(n, n), linalg.New(n, n), linalg.New(n, n)
	}
	setGram(s.gram, a, a.T())
	return s
}

// setGram sets dst to A·Aᵀ. The caller supplies Aᵀ, since for a symmetric A that is A, with no strides to cross.
func setGram(dst, a, turned linalg.Matrix) {
	if a.Rows < 128 {
		linalg.Mul(dst, a, turned)
		return
	}
	clear(dst.Data)
	linalg.AddGram(dst, a)
	mirror(dst)
}

// mirror copies the lower triangle of a row-major matrix to the upper.
func mirror(a linalg.Matrix) {
	for i := range a.Rows {
		for j, value := range a.Row(i)[:i] {
			a.Data[j*a.Cols+i] = value
		}
	}
}

// bound returns a Schatten norm of A, which falls towards its largest singular value with each squaring.
// It leaves the last power of the Gram matrix, at unit length.
func (s *spectrum) bound(squarings int) float64 {
	copy(s.power.Data, s.gram.Data)
	eigenvalue := normalize(s.power.Data)
	for k := 1; k <= squarings && eigenvalue > 0; k++ {
		setGram(s.spare, s.power, s.power)
		s.power, s.spare = s.spare, s.power
		purity := normalize(s.power.Data)
		if purity > 1-1e-14 {
			break
		}
		for range k {
			purity = math.Sqrt(purity)
		}
		eigenvalue *= purity
	}
	return math.Sqrt(eigenvalue)
}

// leading is the paper's dsv: the dominant singular vectors of A, with their value.
func (s *spectrum) leading(a linalg.Matrix) pair {
	s.of(a).bound(allSquarings)
	heaviest := 0
	for i := range a.Rows {
		if s.power.At(i, i) > s.power.At(heaviest, heaviest) {
			heaviest = i
		}
	}
	p := pair{u: append([]float64(nil), s.power.Row(heaviest)...), v: make([]float64, a.Cols)}
	if normalize(p.u) == 0 {
		p.u[0] = 1
	}
	kernel.MixRows(p.v, p.u, a.Data)
	if p.value = normalize(p.v); p.value == 0 {
		p.v[0] = 1
	}
	return p
}

// second bounds the second singular value of A, given its leading pair.
func (s *spectrum) second(a linalg.Matrix, top pair) float64 {
	s.of(a)
	for i, entry := range top.u {
		kernel.AddScaled(s.gram.Row(i), -top.value*top.value*entry, top.u)
	}
	return s.bound(3)
}

// normalize scales x to unit length, unless it is zero, and returns the length that it had.
func normalize(x []float64) float64 {
	length := kernel.Norm(x)
	if length > 0 {
		kernel.Scale(x, 1/length, x)
	}
	return length
}

// mulVector sets dst to A·x, for A with contiguous rows.
func mulVector(dst []float64, a linalg.Matrix, x []float64) {
	clear(dst)
	p := kernel.Product{Add: true, M: a.Rows, N: 1, K: a.Cols, C: dst, A: a.Data, B: x, LdC: 1, ARow: a.RowStride, ACol: 1, BRow: 1}
	p.Inner()
}
