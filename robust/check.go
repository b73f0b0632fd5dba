package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// matchWidth is how many tolerances a residual may be for its entry to count as matched.
const matchWidth = 20

// candidate is a model, with how it did on fresh entries.
type candidate struct {
	model *tucker.Model
	fresh sample
	// exact is set where a clear share of the entries, matched, equals the model to within the tolerance.
	exact   bool
	matched float64
	// level is the residuals' deviation, magnitude the same measure of the data, and signal the model's size.
	level, magnitude, signal float64
	// outliers and missing are shares of all the entries checked.
	outliers, missing float64
	// unmatched lists the slices in which an exact model does not fit, and unseen those in which nothing was observed.
	unmatched, unseen [][]int
	// complete is set where the fitted sample was the whole tensor, and converged where a refinement ended by itself.
	complete, converged bool
	// block lists the slices of a cluster of outliers that a higher rank would fit exactly.
	block [][]int
}

func (c *candidate) recovered() bool { return c.exact && len(slices.Concat(c.unmatched...)) == 0 }

// informative reports whether the model explains much of the data.
func (c *candidate) informative() bool { return c.exact || c.level < 0.5*c.magnitude }

// check draws fresh fibres through every slice, and compares the model with them at a quantile of the residuals.
func (d *data) check(ctx context.Context, model *tucker.Model, quantile float64) (*candidate, error) {
	quantile = min(max(quantile, 0.02), 0.4)
	fresh, err := d.drawGrouped(ctx, func(k int) int {
		return int(float64(max(12, 2048/d.shape[k])) * 0.4 / quantile / max(d.observed, 0.02))
	}, func(k int) int { return model.Core.Shape[k] + 1 })
	if err != nil {
		return nil, err
	}
	low, err := predict(ctx, model, fresh)
	if err != nil {
		return nil, err
	}
	c := &candidate{model: model, fresh: fresh}
	d.compare(c, low, quantile)
	return c, d.checkSlices(ctx, c, low)
}

func (d *data) compare(c *candidate, low sample, quantile float64) {
	probes := int(2048 * 0.4 / quantile / max(d.observed, 0.02))
	var size significance
	low.visit(probes, func(mode, at int) { size.add(low[mode].values.Data[at]) })
	c.signal = max(size.rms(), d.floor)
	limit, least := matchWidth*d.tolerance*c.signal, size.least()
	if size.rms() <= limit {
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
	fitted := freedom(c.model.Core.Shape, d.shape) / (float64(d.entries()) * (1 - c.missing))
	determined := c.matched >= max(0.02, 2*fitted) || c.matched == 1 && (c.missing == 0 || fitted < 0.8)
	rounding := d.integers && c.signal > finelyQuantised && c.matched < 0.95 && 4*offByOne > significant-matched
	c.exact = determined && 10*near <= matched && !rounding
}

// evidence counts what a slice's entries say of a model.
type evidence struct{ observed, matched, telling, tellingMatched int }

func (e *evidence) add(value, fit, limit float64) {
	if math.IsNaN(value) {
		return
	}
	match, tells := count(math.Abs(value-fit) <= limit), count(math.Abs(fit) > limit)
	e.observed, e.matched, e.telling, e.tellingMatched = e.observed+1, e.matched+match, e.telling+tells, e.tellingMatched+match*tells
}

// confirms reports whether a share of the entries match, and more than a number that could have been fitted.
// Entries where the model is zero count only if there are no others.
func (e evidence) confirms(share float64, fitted int) bool {
	if e.telling > 0 {
		e.observed, e.matched = e.telling, e.tellingMatched
	}
	return e.matched == e.observed && e.observed > 0 || e.matched > fitted && float64(e.matched) >= share*float64(e.observed)
}

// checkSlices looks closer at each slice of which the fresh fibres saw nothing or, for an exact model, matched little.
func (d *data) checkSlices(ctx context.Context, c *candidate, low sample) error {
	const budget = 1 << 20
	limit := matchWidth * d.tolerance * c.signal
	c.unmatched, c.unseen = make([][]int, len(d.shape)), make([][]int, len(d.shape))
	for k, f := range c.fresh {
		if !c.exact && !slices.ContainsFunc(f.values.Row(0), math.IsNaN) {
			continue
		}
		seen := make([]evidence, d.shape[k])
		for j := range f.starts {
			fits := low[k].values.Row(j)
			for i, value := range f.values.Row(j) {
				seen[i].add(value, fits[i], limit)
			}
		}
		// Where the fresh fibres are a good share of all, some were also fitted.
		fitted := c.model.Core.Shape[k] * count(8*len(f.starts) > d.fibreCount(k))
		var suspects, positions []int
		for i, e := range seen {
			if e.observed == 0 || c.exact && !e.confirms(c.matched/4, max(1, fitted)) {
				suspects = append(suspects, i)
			}
		}
		for _, i := range suspects {
			positions = append(positions, d.positionsIn(k, i, min(max(budget/len(suspects), 32), int(256/max(d.observed, 0.02))))...)
		}
		values, fits, err := d.entriesAt(ctx, c.model, positions)
		if err != nil {
			return err
		}
		closer := map[int]evidence{}
		for at, position := range positions {
			e := closer[d.index(position, k)]
			e.add(values[at], fits[at], limit)
			closer[d.index(position, k)] = e
		}
		for _, i := range suspects {
			if e := closer[i]; e.observed == 0 {
				c.unseen[k] = append(c.unseen[k], i)
			} else if c.exact && !e.confirms(c.matched/10, min(c.model.Core.Shape[k], e.observed/2)) {
				c.unmatched[k] = append(c.unmatched[k], i)
			}
		}
	}
	return nil
}

// entriesAt returns the data and the model at the given positions.
func (d *data) entriesAt(ctx context.Context, model *tucker.Model, positions []int) (values, fits []float64, err error) {
	if len(positions) == 0 {
		return nil, nil, nil
	}
	values, fits = make([]float64, len(positions)), make([]float64, len(positions))
	if err := d.x.Gather(ctx, tensor.Scattered(positions, values)); err != nil {
		return nil, nil, err
	}
	for i, position := range positions {
		values[i] /= d.across(d.units, position, -1)
	}
	return values, fits, model.Gather(ctx, tensor.Scattered(positions, fits))
}
