package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/tucker"
)

// matchWidth is how many tolerances a residual may be for its entry to count as matched.
const matchWidth = 20

// matchLimit returns the largest residual at which an entry matches a candidate.
func (d *data) matchLimit(c *candidate) float64 { return matchWidth * d.tolerance * c.signal }

// candidate is a model, with how it did on fresh entries.
type candidate struct {
	model *tucker.Model
	// low holds the model's values on the fresh sample.
	fresh, low sample
	// exact is set where a clear share of the entries, matched, equals the model to within the tolerance.
	exact   bool
	matched float64
	// zero is set where the model is zero on the fresh entries.
	zero bool
	// level is the residuals' deviation, magnitude the same measure of the data, and signal the model's size.
	level, magnitude, signal float64
	// outliers and missing are shares of all the entries checked.
	outliers, missing float64
	// unmatched lists the slices in which an exact model does not fit, and unseen those in which nothing was observed.
	unmatched, unseen [][]int
	// clumped is set where an exact model's outliers gather in some fibres, and converged where a refinement ended by itself.
	clumped, converged bool
	// tallies is set once every entry has been compared with an exact model.
	tallies *tallies
	// block lists the slices of a cluster of outliers that a higher rank would fit exactly.
	block [][]int
}

func (c *candidate) recovered() bool { return c.exact && len(slices.Concat(c.unmatched...)) == 0 }

// informative reports whether the model explains much of the data.
func (c *candidate) informative() bool { return c.exact || c.level < 0.5*c.magnitude }

// check draws fresh fibres through every slice, and compares the model with them at a quantile of the residuals.
func (d *data) check(ctx context.Context, model *tucker.Model, quantile float64) (*candidate, error) {
	quantile = min(max(quantile, 0.02), ladder[0].quantile)
	fresh, err := d.drawForCheck(ctx, model.Core.Shape, quantile)
	if err != nil {
		return nil, err
	}
	c, err := d.checkOn(ctx, model, fresh, quantile)
	if err != nil {
		return nil, err
	}
	return c, d.checkNarrow(ctx, c)
}

func (d *data) drawForCheck(ctx context.Context, rank []int, quantile float64) (sample, error) {
	return d.drawGrouped(ctx, func(k int) int {
		return int(float64(max(12, 2048/d.shape[k])) * ladder[0].quantile / quantile / max(d.observed, 0.02))
	}, func(k int) int { return min(rank[k], 4) })
}

// checkOn is check on given fibres, without checkNarrow, whose scattered reads only a final model is worth.
func (d *data) checkOn(ctx context.Context, model *tucker.Model, fresh sample, quantile float64) (*candidate, error) {
	low, err := predict(ctx, model, fresh)
	if err != nil {
		return nil, err
	}
	c := &candidate{model: model, fresh: fresh, low: low}
	if d.compare(c, quantile); c.exact {
		c.clumped = d.clumped(fresh, low, d.matchLimit(c), nil)
	}
	return c, d.checkSlices(ctx, c)
}

func (d *data) compare(c *candidate, quantile float64) {
	low, probes := c.low, int(2048*0.4/quantile/max(d.observed, 0.02))
	var size moments
	low.visit(probes, func(mode, at int) {
		if !math.IsNaN(c.fresh[mode].values.Data[at]) {
			size.add(low[mode].values.Data[at])
		}
	})
	c.signal = d.signal(size)
	limit, least := d.matchLimit(c), size.significant()
	if c.zero = size.rms() <= limit; c.zero {
		least = 0
	}
	var residuals, magnitudes []float64
	var visited, observed, matched, near, offByOne float64
	low.visit(probes, func(mode, at int) {
		value, fit := c.fresh[mode].values.Data[at], low[mode].values.Data[at]
		if visited++; math.IsNaN(value) {
			return
		}
		e := math.Abs(value - fit)
		observed, c.outliers = observed+1, c.outliers+float64(count(e > limit))
		if math.Abs(fit) >= least {
			residuals, magnitudes = append(residuals, e), append(magnitudes, math.Abs(value))
			matched, near = matched+float64(count(e <= limit)), near+float64(count(e > limit/4 && e <= 4*limit))
			offByOne += float64(count(e > limit && e < 1.5))
		}
	})
	significant := float64(max(len(residuals), 1))
	c.outliers, c.missing, c.matched = c.outliers/max(observed, 1), 1-observed/visited, matched/significant
	c.level, c.magnitude = min(deviation(residuals, quantile), huge), min(deviation(magnitudes, quantile), huge)

	// A model can match as many entries as it has parameters, whatever they hold.
	fitted := d.fittedShare(c.model)
	determined := c.matched >= max(0.02, 2*fitted) || c.matched == 1 && (c.missing == 0 || fitted < 0.8)
	rounding := d.integers && c.signal > finelyQuantised && c.matched < 0.95 && 4*offByOne > significant-matched
	c.exact = determined && (!c.zero || c.matched >= 0.5) && 10*near <= matched && !rounding
}
