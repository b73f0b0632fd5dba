package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tucker"
)

var (
	// cutWidth is the residual, in deviations, at which an entry's weight has fallen to a quarter.
	cutWidth = tune("CUT", 6)
	// trustedScale is how many times noisier than most a slice may be before its entries count for less.
	trustedScale = tune("TRUST", 3)
)

// refinement fits a model to every entry, in streaming passes. It alternates between measuring the noise on a sample
// and descending the loss that the noise implies.
type refinement struct {
	*data
	sample sample
	// held, unless nil, is kept from the fit.
	held *holdout
	// only, unless negative, is the one axis whose coefficients may change.
	only int
	// first, unless zero, is the level from which to lower the cut step by step, however small the noise.
	first float64
	// slack multiplies the gain at which the descent ends.
	slack float64
	// known, unless nil, has the scales of the other axes, for a fit along only one.
	known profile
}

// run returns the refined model, its noise, and whether it converged.
func (r refinement) run(ctx context.Context, model *tucker.Model, run *journal) (*tucker.Model, *noise, bool, error) {
	const maxRounds, fastestForcedFall = 60, 0.3
	share := min(freedom(model.Rank(), r.shape)/(float64(r.entries())*r.observed), 1)
	if r.only >= 0 {
		share = min(float64(len(flat(model))-len(flat(withoutAxis(model, r.only))))/(float64(r.entries())*r.observed), 1)
	}
	// The statistical error of a fit is about share of the noise's energy, so far smaller gains change nothing.
	d := &descent{data: r.data, only: r.only, precision: r.slack * min(tune("P1", 0.01)*share, tune("P2", 3e-5))}
	level, steps, converged := r.first/fastestForcedFall, 3, false
	for round := 0; ; round++ {
		n, err := r.measureNoise(ctx, model, r.sample, share, r.known)
		if err != nil {
			return nil, nil, false, err
		}
		previous, exact := level, 0.1*r.tolerance*n.signal
		if level = max(n.level, exact, tiny); r.first > 0 {
			level = max(level, fastestForcedFall*previous)
		}
		settled := math.Abs(level-previous) < 0.1*level
		if settled && converged || round == maxRounds || run.spent() {
			return model, n, settled && converged, nil
		}
		if level > 0.7*previous && round > 0 {
			steps = min(3*steps, 60)
		} else {
			steps = 3
		}
		d.pass = r.passFor(n, level)
		if level <= exact { // at the floor the residuals are far below the level, and rows that lag get their last steps
			d.precision = max(d.precision, 0.01)
		}
		model, converged, err = d.descend(ctx, model, min(steps, run.left()), func() { run.record(ctx, "refining on all entries", n.level, n.signal) })
		if err != nil {
			return nil, nil, false, err
		}
		if r.only < 0 {
			if model, err = aligned(model); err != nil {
				return nil, nil, false, err
			}
		}
	}
}

// withoutAxis returns the parts of a model that a fit along one axis leaves alone.
func withoutAxis(model *tucker.Model, axis int) *tucker.Model {
	rest := model.Clone()
	if rest.Factors[axis].IsZero() {
		rest.Core.Data = nil
	}
	rest.Factors[axis].Data = nil
	return rest
}

// passFor returns the pass whose loss suits the noise, at the given level, in the tensor's original units.
func (r refinement) passFor(n *noise, level float64) Pass {
	trusted := make([]float64, len(r.shape))
	for k, scales := range n.scales {
		trusted[k] = trustedScale * stats.Quantile(slices.Clone(scales), 0.75)
	}
	p := Pass{
		Inverse: build(r.shape, func(k, i int) float64 { return 1 / (n.scales[k][i] * r.units.at(k, i)) }),
		Precision: build(r.shape, func(k, i int) float64 {
			spread := max(1, n.scales[k][i]/trusted[k]) * r.units.at(k, i)
			return 1 / (spread * spread)
		}),
	}
	for i := range p.Inverse[0] {
		p.Inverse[0][i] /= cutWidth * level
	}
	if r.held != nil {
		p.Codes, p.Folds = r.held.codes, r.held.folds
	}
	return p
}
