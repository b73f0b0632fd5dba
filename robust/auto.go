// Package robust fits Tucker models to data with outliers and holes, with no parameter to tune, and judges the fit of
// any method on fresh entries. docs/auto.md explains how.
//
// Typical magnitudes must lie within 1e±30; outliers may be of any size. NaN is missing.
package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// defaultTolerance is the relative accuracy at which a fit counts as exact.
const defaultTolerance = 1e-6

// Settings control Auto. The zero value is the default.
type Settings struct {
	// Rank has one entry for each axis, none above its length. Nil has it chosen.
	Rank      []int
	Tolerance float64
	// MaxIterations limits the sweeps over samples and the passes over all entries, together.
	MaxIterations int
	Seed          uint64
}

// Result is a fit with its assessment. Its History is the inliers' residual relative to the signal.
type Result struct {
	tucker.Fit
	Assessment
	// Curve is the held-out error of the ranks that were tried, if the rank was chosen.
	Curve []RankPoint
}

// Auto finds the low-rank L in X = L + sparse outliers + noise.
//
// It fits sampled fibres by reweighted least squares, checks the model on fresh ones, and widens the sample while
// that helps. Where a dense residual remains it refines the model on all entries, in streaming passes. Exact data
// cost O(r³·d·log d) for a rank r and a side d; each pass costs about 6r operations an entry.
func Auto(ctx context.Context, x tensor.Source, s Settings) (*Result, error) {
	stored, order := tensor.Stored(x)
	f := &fitter{data: newData(stored, s, 1), journal: journal{limit: s.MaxIterations}}
	rank := tensor.Permute(s.Rank, tensor.Inverse(order))
	best, err := f.fit(ctx, rank)
	if err == nil {
		best, err = f.withoutDropouts(ctx, best, rank)
	}
	if err != nil {
		return nil, err
	}
	assessment, err := f.assess(ctx, best)
	if err != nil {
		return nil, err
	}
	if rank == nil {
		rank, f.curve = best.model.Rank(), lowestErrors(f.curve, f.shape)
	} else {
		f.curve = nil
	}
	model, err := aligned(scaled(best.model, f.units, 1))
	if err != nil {
		return nil, err
	}
	for k, size := range f.shape {
		if s.Rank != nil && rank[k] == size {
			model.Absorb(k)
		}
	}
	if unattained(model, rank) {
		model = padded(model, rank)
		model.Orthonormalize()
	}
	return f.result(model, best, assessment, order), nil
}

// result returns a fit in the caller's axis order.
func (f *fitter) result(model *tucker.Model, c *candidate, a Assessment, order []int) *Result {
	fit := tucker.Fit{Model: model.Transposed(order), Stop: tucker.Stalled, Iterations: len(f.history), History: f.history}
	if c.exact || c.converged {
		fit.Stop = tucker.Converged
	} else if f.spent() {
		fit.Stop = tucker.IterationLimit
	}
	for i, point := range f.curve {
		f.curve[i].Rank = tensor.Permute(point.Rank, order)
	}
	return &Result{fit, a.transposed(order), f.curve}
}

// fitter is the state of one call of Auto.
type fitter struct {
	*data
	journal
	curve []RankPoint
	// focus, once set, holds fibres through crowded slices, which a lower rank must also fit.
	focus sample
}

// fit is the whole method: samples, then all entries if need be, then a look for structure among the outliers.
func (f *fitter) fit(ctx context.Context, rank []int) (best *candidate, err error) {
	if rank == nil {
		best, err = f.fitChoosingRank(ctx)
	} else {
		rank = feasible(rank, f.shape)
		best, err = f.fitAtRank(ctx, rank)
	}
	if err == nil && !best.exact && best.magnitude == 0 {
		best, err = f.orZero(ctx, best)
	}
	if err != nil || !best.exact {
		return best, err
	}
	if best, err = f.widen(ctx, best, rank); err != nil || !best.doubtLoneSlices() || rank != nil {
		return best, err
	}
	return f.secondOpinion(ctx, best)
}

func (f *fitter) fitAtRank(ctx context.Context, rank []int) (*candidate, error) {
	best, err := f.climb(ctx, nil, rank, 0)
	if err == nil && best != nil {
		best, err = f.overshoot(ctx, best, rank, 1, rank)
	}
	if err != nil || best != nil && best.recovered() {
		return best, err
	}
	return f.refineAt(ctx, best, rank)
}

func (f *fitter) fitChoosingRank(ctx context.Context) (*candidate, error) {
	best, err := f.explore(ctx)
	if err == nil && best != nil {
		best, err = f.overshoot(ctx, best, best.model.Rank(), 3, f.shape)
	}
	if err != nil || best != nil && best.recovered() {
		return best, err
	}
	return f.search(ctx, best)
}

// journal counts iterations against their limit, and keeps the residual after each.
type journal struct {
	limit   int
	history []float64
}

func (j *journal) record(ctx context.Context, stage string, level, signal float64) {
	j.history = append(j.history, level/max(signal, tiny))
	progress.Report(ctx, stage, len(j.history), 0)
}

func (j *journal) left() int {
	if j.limit == 0 {
		return math.MaxInt
	}
	return j.limit - len(j.history)
}

func (j *journal) spent() bool { return j.left() <= 0 }

// unattained reports whether a model leaves some of a rank unused.
func unattained(model *tucker.Model, rank []int) bool { return !slices.Equal(model.Rank(), rank) }
