package linalg

import (
	"cmp"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
)

// Eigen returns the eigenvalues of a symmetric matrix, from the largest, and their vectors as columns.
func Eigen(a Matrix) (values []float64, vectors Matrix, err error) {
	s, err := NewSpectrum(a)
	if err != nil {
		return nil, Matrix{}, err
	}
	return s.Values, s.Vectors(a.Rows), nil
}

// Spectrum holds the eigenvalues of a symmetric matrix, and the steps that made it diagonal.
// Undoing those steps on a few unit vectors gives a few eigenvectors, at a small share of the cost of all.
type Spectrum struct {
	// Values are the eigenvalues, from the largest.
	Values []float64
	// places[j] is where Values[j] stands on the diagonal.
	places []int
	// Row i of mirrors begins with the i entries of a vector v, for the reflection I − v·vᵀ.
	mirrors Matrix
	chains  []chain
}

// chain is the rotations of one QR step: of rows first and first+1, then of the next pair, each as cosine and sine.
type chain struct {
	first int
	turns []float64
}

// NewSpectrum finds the eigenvalues of the symmetric matrix that has A's lower triangle.
func NewSpectrum(a Matrix) (*Spectrum, error) {
	n := a.Rows
	s, largest := &Spectrum{Values: make([]float64, n), places: make([]int, n), mirrors: a.Clone()}, 0.0
	for i := range n {
		if !finite(s.mirrors.Row(i)[:i+1]) {
			return nil, ErrNotFinite
		}
		for _, value := range s.mirrors.Row(i)[:i+1] {
			if size := math.Abs(value); size > largest {
				largest = size
			}
		}
	}
	_, exponent := math.Frexp(largest)
	unit := math.Ldexp(1, min(max(exponent, -1000), 1000))
	kernel.Scale(s.mirrors.Data, 1/unit, s.mirrors.Data)
	diagonal, beside := tridiagonalise(s.mirrors)
	s.diagonalise(diagonal, beside)
	for j := range n {
		s.places[j] = j
	}
	slices.SortStableFunc(s.places, func(i, j int) int { return cmp.Compare(diagonal[j], diagonal[i]) })
	for j, place := range s.places {
		s.Values[j] = unit * diagonal[place]
	}
	return s, nil
}

// negligible is far below the rounding of a matrix whose largest entry is near 1, and far above underflow.
const negligible = 1e-40

// tridiagonalise applies Householder reflections, from the last row up, and leaves their vectors in A.
// beside[i] joins entries i and i+1 of the diagonal.
func tridiagonalise(a Matrix) (diagonal, beside []float64) {
	n := a.Rows
	diagonal, beside = make([]float64, n), make([]float64, n)
	// The update A − v·wᵀ − w·vᵀ for one reflection is made in the same sweep that multiplies A by the next.
	v, w, next := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := n - 1; i >= 0; i-- {
		row := a.Row(i)[:i+1]
		kernel.AddScaled(row, -v[i], w)
		kernel.AddScaled(row, -w[i], v)
		if diagonal[i], row = row[i], row[:i]; i == 0 {
			break
		}
		if length := kernel.Norm(row); length < negligible {
			clear(row)
		} else {
			beside[i-1] = -math.Copysign(length, row[i-1])
			row[i-1] -= beside[i-1]
			kernel.Scale(row, 1/math.Sqrt(length*math.Abs(row[i-1])), row)
		}
		clear(next)
		for j := range i {
			lower := a.Row(j)[:j+1]
			sum := kernel.UpdateSymmetric(lower, v, w, row, next)
			next[j] += sum - lower[j]*row[j]
		}
		kernel.AddScaled(next[:i], -kernel.Dot(row, next)/2, row)
		v, w, next = row, next, w
	}
	return diagonal, beside
}

// diagonalise runs implicit QR steps with Wilkinson's shift on a tridiagonal matrix, and records their rotations.
func (s *Spectrum) diagonalise(d, e []float64) {
	const rounding = 0x1p-53
	size := negligible
	for i := range d {
		size = max(size, math.Abs(d[i]), math.Abs(e[i]))
	}
	var room []float64
	for last := len(d) - 1; last > 0; {
		first := last
		for first > 0 && math.Abs(e[first-1]) > rounding*size {
			first--
		}
		if first == last {
			last--
			continue
		}
		if len(room) < 2*(last-first) {
			room = make([]float64, last*min(2*last, 64))
		}
		turns := room[:2*(last-first)]
		s.chains, room = append(s.chains, chain{first, turns}), room[len(turns):]

		half, corner := (d[last-1]-d[last])/2, e[last-1]*e[last-1]
		shift := d[last] - corner/(half+math.Copysign(math.Sqrt(half*half+corner), half))
		x, cos, sin, moved := d[first]-shift, 1.0, 1.0, 0.0
		for i := first; i < last; i++ {
			bulge, joint := sin*e[i], cos*e[i]
			length := math.Sqrt(x*x + bulge*bulge)
			if cos, sin = x/length, bulge/length; length < 1e-150 {
				cos, sin = 1, 0
			}
			if i > first {
				e[i-1] = length
			}
			here := d[i] - moved
			change := (d[i+1]-here)*sin + 2*cos*joint
			moved = sin * change
			d[i], x = here+moved, cos*change-joint
			turns[2*(i-first)], turns[2*(i-first)+1] = cos, sin
		}
		d[last], e[last-1] = d[last]-moved, x
	}
}

// Vectors returns the eigenvectors of the count largest eigenvalues, as the columns of a new matrix.
func (s *Spectrum) Vectors(count int) Matrix {
	n, vectors := len(s.Values), New(len(s.Values), count)
	for from := 0; from < count; from += kernel.RotationWidth {
		places := s.places[from:min(from+kernel.RotationWidth, count)]
		strip, reach := New(n, (len(places)+7)/8*8), n
		for j, place := range places {
			strip.Set(place, j, 1)
			reach = min(reach, place)
		}
		for _, c := range slices.Backward(s.chains) {
			if c.first+len(c.turns)/2 >= reach { // rows above reach are still zero
				kernel.UndoRotations(strip.Data[c.first*strip.Cols:], strip.Cols, c.turns)
				reach = min(reach, c.first)
			}
		}
		along := New(1, strip.Cols)
		for i := 1; i < n; i++ {
			v, top := From(1, i, s.mirrors.Row(i)), strip.RowRange(0, i)
			Mul(along, v, top)
			kernel.Scale(along.Data, -1, along.Data)
			MulAdd(top, v.T(), along)
		}
		vectors.ColRange(from, from+len(places)).Copy(strip.ColRange(0, len(places)))
	}
	return vectors
}
