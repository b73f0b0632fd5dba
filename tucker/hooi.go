package tucker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// HOOI is the higher-order orthogonal iteration (De Lathauwer, De Moor and Vandewalle 2000): from a sequentially
// truncated HOSVD, it replaces each factor in turn by the best one given the others. It streams over x,
// at most twice a sweep where a partly projected tensor fits in 256 MB.
func HOOI(ctx context.Context, x tensor.Source, s Settings) (*Fit, error) {
	f, err := newFitting(x, s)
	if err != nil {
		return nil, err
	}
	if f.isMatrix() {
		return HOSVD(ctx, x, s)
	}
	accuracy := roughAccuracy
	if s.MaxError > 0 {
		accuracy = fullAccuracy
	}
	if err := f.truncate(ctx, true, accuracy); err != nil {
		return nil, err
	}
	if f.first.held != nil {
		// Begin with the modes that the first projection serves, which spares a pass.
		f.projection, f.first = f.first, projection{}
		served := func(mode int) bool { return !slices.Contains(f.projected, mode) }
		if i := slices.IndexFunc(f.modes, served); i > 0 {
			f.modes = slices.Concat(f.modes[i:], f.modes[:i])
		}
	}
	fit, tolerance := Fit{Stop: IterationLimit}, cmp.Or(s.Tolerance, 1e-5)
	for fit.Stop != Converged && fit.Iterations < cmp.Or(s.MaxIterations, 100) {
		progress.Report(ctx, "sweeps", fit.Iterations, 0)
		before := f.relativeError()
		for i := range f.modes {
			if err := f.update(ctx, i, tolerance/10); err != nil {
				return nil, err
			}
		}
		fit.Iterations, fit.History = fit.Iterations+1, append(fit.History, f.relativeError())
		if before-f.relativeError() <= tolerance {
			fit.Stop = Converged
		}
	}
	return f.finish(ctx, fit)
}

// GLRAM is the generalised low-rank approximation of matrices (Ye 2005): HOOI with the sample axis uncompressed,
// whatever Settings.Rank's entry for it.
func GLRAM(ctx context.Context, x tensor.Source, sampleAxis int, s Settings) (*Fit, error) {
	shape := x.Layout().Shape
	if s.Rank = slices.Clone(s.Rank); s.Rank == nil {
		s.Rank = make([]int, len(shape))
	}
	if sampleAxis < 0 || sampleAxis >= min(len(shape), len(s.Rank)) {
		return nil, fmt.Errorf("sample axis %d does not exist in shape %v and rank %v", sampleAxis, shape, s.Rank)
	}
	s.Rank[sampleAxis] = shape[sampleAxis]
	return HOOI(ctx, x, s)
}

// update replaces the factor of f.modes[i].
func (f *fitting) update(ctx context.Context, i int, accuracy float64) error {
	mode, others := f.modes[i], slices.Concat(f.modes[i+1:], f.modes[:i])
	if slices.Contains(f.projected, mode) {
		// Project along the modes that were updated last, since the result stays valid until their turn comes again.
		from, small := len(others), min(heldEntries, tensor.Len(f.shape)/3)
		for from > 0 && f.sizeAfter(others[from:]) > small {
			from--
		}
		f.projection = projection{held: f.x}
		if err := f.hold(ctx, others[from:]); err != nil {
			return err
		}
	}
	y, err := f.project(ctx, others)
	if err != nil {
		return err
	}
	found, err := search{rank: f.Rank[mode], accuracy: accuracy, start: f.factors[mode], seed: f.Seed}.leading(ctx, y, mode)
	f.factors[mode], f.kept = found.basis, found.kept
	return err
}
