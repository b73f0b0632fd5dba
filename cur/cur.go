// Package cur decomposes a tensor through a few of its fibres, and recovers low-rank tensors from sparse outliers
// in the same way.
//
// For indices Iₖ along each axis k, and fibres Jₖ along it, let R = X(I₀, …, Iₙ₋₁), Cₖ = X₍ₖ₎(:, Jₖ) and Uₖ = Cₖ(Iₖ, :).
// Then X = R ×₀ C₀U₀⁺ ×₁ C₁U₁⁺ … exactly when each Uₖ has the rank of X₍ₖ₎ (Cai, Hamm, Huang and Needell 2021).
// On a matrix, Chidori sampling makes this the usual X = C·U⁺·R.
package cur

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Sampling says which fibres are read.
type Sampling int

const (
	// Fiber draws the fibres along each axis independently of the indices.
	Fiber Sampling = iota
	// Chidori takes every fibre that passes through R. It reads far more, and withstands more outliers.
	Chidori
)

// Settings describe the sample. Only Rank is required.
type Settings struct {
	// Rank has one entry for each axis.
	Rank     []int
	Sampling Sampling
	// Oversample is υ in |Iₖ| = υ·rₖ·ln(dₖ) and, for Fiber, |Jₖ| = υ·rₖ·ln(number of fibres).
	// With 0, Decompose takes 2, and the robust methods size the sample for reliability.
	Oversample float64
	Seed       uint64
}

// Result is a Tucker model with orthonormal factors, and the decomposition that it equals.
type Result struct {
	tucker.Fit
	Parts
}

const (
	plainOversample = 2
	// maxDraws bounds the redraws, which cannot succeed on data of a lower rank than was asked for.
	maxDraws = 5
	// redrawEntries is the largest sample that a redraw may grow to.
	redrawEntries = 1 << 23
)

// Decompose returns the CUR decomposition of x, whose entries must be finite, with each Uₖ cut to its rank.
// A sample in which some Uₖ falls short of that rank is redrawn at twice the size; Iterations counts the draws.
func Decompose(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	settings.Oversample = cmp.Or(settings.Oversample, plainOversample)
	var best *solver
	draws := 0
	for draws < maxDraws && (best == nil || !slices.Equal(best.found(), best.rank)) {
		s, err := decomposeOnce(ctx, x, settings)
		if err != nil {
			return nil, err
		}
		if draws++; best == nil || tensor.Len(s.found()) >= tensor.Len(best.found()) {
			best = s
		}
		if s.complete() {
			break
		}
		settings.Seed = s.rng.Uint64()
		if newDesign(s.shape, s.rank, s.sampling, 2*settings.Oversample).entries() <= redrawEntries {
			settings.Oversample *= 2
		}
	}
	return best.result(tucker.Fit{Stop: tucker.Direct, Iterations: draws})
}

// decomposeOnce takes one step in which nothing is an outlier.
func decomposeOnce(ctx context.Context, x tensor.Source, settings Settings) (*solver, error) {
	s, err := newSolver(ctx, x, settings)
	if err == nil {
		err = s.draw()
	}
	if err == nil {
		err = s.estimate()
	}
	if err == nil {
		_, err = s.step(math.Inf(1))
	}
	return s, err
}
