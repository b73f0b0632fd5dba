package cur

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
)

// inverse cuts U to a rank and holds the pseudo-inverse of that, as U⁺ = weightsᵀ·basis.
//
// It uses subspace iteration in place of an SVD. Each RTCUR step starts from the last one's answer, so one round does.
type inverse struct {
	// cleaned is Uᵀ.
	cleaned tensor.Matrix
	// Rows of basis are orthonormal, but for those that are zero because U has run out of rank.
	basis, weights tensor.Matrix
	rank           int
	rng            *rand.Rand
}

const (
	// coldRounds are taken from a random start.
	coldRounds = 8
	// negligible is the size, beside the largest, of a direction that is only rounding.
	negligible = 1e-13
)

func newInverse(rank, indices, fibres int, seed uint64) inverse {
	return inverse{cleaned: linalg.New(fibres, indices), basis: linalg.New(rank, indices), weights: linalg.New(rank, fibres), rng: random.New(seed, 0)}
}

// invert starts from a guess at the basis, in which rows of zeros are unknown.
// It drops the components that are suspect.
func (u *inverse) invert(ctx context.Context, guess tensor.Matrix, suspect doubt, cold bool) error {
	u.basis.Copy(guess)
	for i := range u.basis.Rows {
		if row := u.basis.Row(i); kernel.Dot(row, row) == 0 {
			copy(row, linalg.Gaussian(u.rng, 1, len(row)).Data)
		}
	}
	rounds := 1
	if cold {
		rounds = coldRounds
	}
	for range rounds {
		if err := ctx.Err(); err != nil {
			return err
		}
		linalg.Mul(u.weights, u.basis, u.cleaned.T())
		orthonormalize(u.weights, tensor.Matrix{}, doubt{})
		linalg.Mul(u.basis, u.weights, u.cleaned)
		u.rank = orthonormalize(u.basis, u.weights, suspect)
	}
	return nil
}

// truncated returns Uᵀ cut to its rank, in the storage of cleaned.
func (u *inverse) truncated() tensor.Matrix {
	span := u.weights.Clone()
	orthonormalize(span, tensor.Matrix{}, doubt{})
	linalg.Mul(u.cleaned, span.T(), linalg.Product(span, u.cleaned))
	return u.cleaned
}

// orthonormalize applies Gram-Schmidt to the rows of a, and the same row operations to companion, if there is one.
// A row becomes zero if what it adds to the earlier ones is rounding, or is suspect.
// It returns the number of the others.
func orthonormalize(a, companion tensor.Matrix, suspect doubt) (rank int) {
	longest := 0.0
	for i := range a.Rows {
		longest = max(longest, kernel.Norm(a.Row(i)))
	}
	follower := func(i int) []float64 {
		if companion.IsZero() {
			return nil
		}
		return companion.Row(i)
	}
	for i := range a.Rows {
		row := a.Row(i)
		length := kernel.Norm(row)
		// A second pass is needed only after cancellation.
		for pass, before := 0, 0.0; pass == 0 || pass == 1 && length < before/2; pass++ {
			for j := range i {
				overlap := kernel.Dot(row, a.Row(j))
				kernel.AddScaled(row, -overlap, a.Row(j))
				kernel.AddScaled(follower(i), -overlap, follower(j))
			}
			before, length = length, kernel.Norm(row)
		}
		scale := 0.0
		if length > negligible*longest && !suspect.covers(row, length) {
			scale = 1 / length
			rank++
		}
		kernel.Scale(row, scale, row)
		kernel.Scale(follower(i), scale, follower(i))
	}
	return rank
}

// doubt says which components of U the outliers within the threshold could have made. Those are held back, since
// outliers that become part of L are never found.
type doubt struct {
	// scattered bounds a component that many outliers make, and spike one that a few make in one slice.
	scattered, spike float64
}

// doubtAt takes the threshold, and ‖X − L − S‖² over U.
func (u *inverse) doubtAt(limit, residual float64) doubt {
	rows, cols := math.Sqrt(float64(u.cleaned.Rows)), math.Sqrt(float64(u.cleaned.Cols))
	// Noise has a spectral norm of its deviation times rows + cols. In a small U, true components are no larger than
	// a few entries either.
	return doubt{scattered: min(2*math.Sqrt(residual)/(rows*cols), limit/5) * (rows + cols), spike: limit * min(5, rows*cols/12)}
}

func (d doubt) covers(component []float64, length float64) bool {
	dominates := func(value float64) bool { return value*value > 0.7*length*length }
	return length <= d.scattered || length <= d.spike && slices.ContainsFunc(component, dominates)
}
