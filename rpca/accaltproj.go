package rpca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// AccAltProjSettings control AccAltProj. Only Rank is needed.
type AccAltProjSettings struct {
	Rank int
	// Threshold is the first threshold on residuals. 0 means a bound on the entries of a first estimate.
	Threshold float64
	// Decay is the factor by which the threshold falls in each iteration. 0 means 0.65, or more with missing values
	// or with a side shorter than 30 times the rank.
	Decay float64
	// Tolerance is the ‖X − L − S‖/‖L‖ at which to stop. 0 means 1e-7.
	Tolerance float64
	// MaxIterations of 0 means 500.
	MaxIterations int
	Seed          uint64
}

// AccAltProj is accelerated alternating projections (Cai, Cai and Wei 2019) for the matrix X = L + S. It takes as S
// the residuals above a falling threshold, and as L the best fit of the given rank to X − S within the tangent space at
// the last L. Each iteration streams over x once, at 3·rank multiply-adds an entry. Fit.History holds ‖X − L − S‖/‖L‖.
//
// The paper's thresholds need the incoherence of L. Here they come from the data, and stop falling at the noise.
func AccAltProj(ctx context.Context, x tensor.Source, s AccAltProjSettings) (*tucker.Fit, error) {
	m, err := newManifold(x, s.Rank, s.Seed)
	if err != nil {
		return nil, err
	}
	scale, observed, err := survey(ctx, m.x.Source)
	if err != nil {
		return nil, err
	}
	m.stride = min(1/observed, 1.8) // below 2, a step is safe wherever the missing entries lie
	threshold, err := m.start(ctx, scale)
	if err != nil {
		return nil, err
	}
	if s.Rank == slices.Min(x.Layout().Shape) { // every matrix has this rank, so no finite entry is an outlier
		threshold, m.cautious = 1e100, false
	}
	threshold = cmp.Or(s.Threshold, threshold)
	// A short row converges slowly, and once its error passes the threshold it is never corrected.
	fall := 0.35
	if slices.Min(x.Layout().Shape) < 30*s.Rank {
		fall = 0.2
	}
	decay, tolerance := cmp.Or(s.Decay, 1-fall*observed*m.stride*math.Sqrt(observed)), cmp.Or(s.Tolerance, 1e-7)

	fit := &tucker.Fit{Stop: tucker.IterationLimit}
	for fit.Stop != tucker.Converged && fit.Iterations < cmp.Or(s.MaxIterations, 500) {
		progress.Report(ctx, "iterations", fit.Iterations, 0)
		residual, change, err := m.step(ctx, kernel.KeepResidual, threshold)
		if err != nil {
			return nil, err
		}
		size, floor := kernel.Norm(m.values), noiseThreshold*m.sample.deviation()
		fit.Iterations, fit.History = fit.Iterations+1, append(fit.History, share(residual, size))
		atNoise := floor >= 0.97*threshold && change <= settled*residual
		if residual <= tolerance*size || atNoise && !m.cautious {
			fit.Stop = tucker.Converged
		}
		if atNoise {
			m.cautious = false
		}
		if size == 0 && threshold > farAbove*floor {
			threshold *= hurry
		}
		threshold = max(decay*threshold, floor)
	}
	fit.Model = m.model()
	return fit, nil
}

const (
	// noiseThreshold is the number of deviations below which a residual is noise.
	noiseThreshold = 4
	// settled is the change in L, as a share of the noise, that is too small to matter.
	settled = 0.02
)

// share returns part/whole, and stays finite where whole is 0.
func share(part, whole float64) float64 {
	if whole == 0 {
		return min(part/math.SmallestNonzeroFloat64, 1)
	}
	return part / whole
}
