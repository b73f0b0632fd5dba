package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// rung is one effort of sampled fitting. More outliers need a lower quantile and narrower weights, and those need more
// entries. Structure that a first fit took for outliers needs a slower fall of the scale.
type rung struct {
	oversample float64
	// quantile of the absolute residuals sets the scale. It must be below the share of inliers.
	quantile float64
	// width is that of the weights, in scales, and fall the least share of the scale that a sweep leaves.
	width, fall float64
}

var ladder = []rung{{2, 0.4, 2, 0.1}, {8, 0.2, 1.2, 0.5}, {32, 0.1, 0.6, 0.5}, {128, 0.05, 0.5, 0.5}}

// fibresFor returns the number of fibres along a mode: the papers' υ·r·ln(their total), and for the last mode, which
// determines the core, enough for that too.
func (d *data) fibresFor(rank []int, r rung, mode int) int {
	count := r.oversample * float64(max(rank[mode], 2)) * max(math.Log(float64(d.fibreCount(mode))), 8)
	if core := float64(tensor.Len(rank)); mode == len(rank)-1 && len(rank) > 2 {
		count = max(count, r.oversample*core*max(1.5/float64(rank[mode]), 20/float64(d.shape[mode])))
	}
	return int(min(count/max(d.observed, 0.02), float64(d.fibreCount(mode))))
}

// affordable reports whether a sweep at a rung costs little, or less than a pass over all entries.
func (d *data) affordable(rank []int, r rung) bool {
	const little, mostEntries = 3e7, 1 << 25
	var cost, entries float64
	for k, size := range d.shape {
		count, unknowns := float64(d.fibresFor(rank, r, k)), float64(rank[k])
		entries += count * float64(size)
		cost += count*(float64(size)*(unknowns*(unknowns+5)/2+12)+float64(tensor.Len(rank))) + float64(size)*unknowns*unknowns*unknowns
		if products := float64(tensor.Len(rank) / rank[k]); k == len(rank)-1 && k > 1 {
			cost += products * products * (count + 2*products)
		}
	}
	pass := float64(d.entries()) * float64(3*slices.Min(rank)+12)
	return (cost < little || cost < pass) && (entries < mostEntries || r == ladder[0] && entries < float64(d.entries())/4)
}

// climb fits ever larger samples, from the given rung, until fresh entries confirm the model or more entries stop
// helping. It returns start, which may be nil, if no rung is affordable.
func (f *fitter) climb(ctx context.Context, start *candidate, rank []int, from int) (*candidate, error) {
	best := start
	for i := from; i < len(ladder) && f.affordable(rank, ladder[i]) && (best == nil || !f.spent()); i++ {
		next, _, err := f.fitSample(ctx, best, rank, ladder[i])
		if err != nil {
			return nil, err
		}
		// Outliers that clump may be structure, until a wider and slower fit has left as many.
		if best != nil && best.recovered() && (!next.exact || next.outliers > 0.9*best.outliers) {
			return best, nil
		}
		// Where more entries changed little, the residual is most likely noise. A small tensor can afford to make sure.
		noisy := (i >= 2 || f.entries() > 4*small) && best != nil && !next.exact && next.informative() && next.level > 0.7*best.level
		if best = next; best.recovered() && !best.clumped || noisy {
			break
		}
	}
	return best, nil
}

// overshoot tries a rank higher by some extra, on a wide sample, where a large residual remains. It keeps the result if
// that is far better and trims down to within a limit. Outliers of one sign, or drop-outs, can bias a fit of low rank and hide in it.
func (f *fitter) overshoot(ctx context.Context, c *candidate, rank []int, extra int, limit []int) (*candidate, error) {
	higher, r := slices.Clone(rank), ladder[2]
	for k := range higher {
		higher[k] += extra
	}
	higher = feasible(higher, f.shape)
	if c.exact || c.level < 0.1*c.magnitude || !f.affordable(higher, r) || freedom(higher, f.shape) > f.mostParameters() || f.spent() {
		return c, nil
	}
	_, lower, err := f.fitSample(ctx, nil, higher, r)
	if err != nil || !lower.exact && lower.level > 0.6*c.level || unattained(lower.model, feasible(lower.model.Rank(), limit)) {
		return c, err
	}
	return lower, nil
}

// fitSample fits one sample and checks the result. Spare rank clings to outliers, so where a lower rank does as well it
// fits that too, and returns it second; it is also the first if it is exact.
func (f *fitter) fitSample(ctx context.Context, start *candidate, rank []int, r rung) (full, lower *candidate, err error) {
	draw := func() (sample, error) {
		return f.drawGrouped(ctx, func(k int) int { return f.fibresFor(rank, r, k) },
			func(k int) int { return int(r.oversample / 2 * max(8, 1.6*float64(rank[k]))) })
	}
	first := !f.learnt
	s, err := draw()
	if err == nil && first && f.observed < 0.8 {
		s, err = draw()
	}
	if err != nil {
		return nil, nil, err
	}
	fresh, err := f.drawForCheck(ctx, rank, r.quantile)
	if err != nil {
		return nil, nil, err
	}
	attempt := func(model *tucker.Model, r rung, scale float64) (*candidate, error) {
		if err := f.sweep(ctx, model, s, r, scale, &f.journal); err != nil {
			return nil, err
		}
		return f.checkOn(ctx, model, fresh, r.quantile)
	}
	switch {
	case start == nil || !start.informative() || unattained(start.model, rank):
		full, err = attempt(f.startFrom(ctx, s, rank), r, 0)
	case start.exact:
		full, err = attempt(start.model.Clone(), r, start.signal)
	default:
		full, err = attempt(start.model.Clone(), r, 0)
	}
	if err != nil {
		return nil, nil, err
	}
	r.fall = ladder[1].fall
	lower, err = f.trim(ctx, full, func(model *tucker.Model, first float64) (*candidate, error) {
		c, err := attempt(model, r, first)
		if err == nil && first > 0 && !c.recovered() { // a direction that held large outliers may have outweighed a true one
			return attempt(f.startFrom(ctx, s, model.Rank()), r, 0)
		}
		return c, err
	})
	if err != nil || !lower.exact {
		return full, lower, err
	}
	return lower, lower, f.checkNarrow(ctx, lower)
}

// explore looks for an exact rank on samples: it fits too high a rank, and doubles it along the axes that use it all.
// It returns nil where samples would cost as much as all the entries.
func (f *fitter) explore(ctx context.Context) (*candidate, error) {
	usable := func(rank []int) bool {
		return f.affordable(rank, ladder[0]) && (tensor.Len(rank) == 1 || freedom(rank, f.shape) <= f.mostParameters())
	}
	rank := feasible(slices.Repeat([]int{5}, len(f.shape)), f.shape)
	for !usable(rank) && slices.Max(rank) > 1 {
		rank = feasible(slices.Repeat([]int{slices.Max(rank) - 1}, len(f.shape)), f.shape)
	}
	var best *candidate
	for usable(rank) && (best == nil || !f.spent()) {
		_, next, err := f.fitSample(ctx, nil, rank, ladder[0])
		switch {
		case err != nil || next.recovered() && !next.clumped:
			return next, err
		case next.exact:
			return f.climb(ctx, next, rank, 1)
		case best != nil && best.informative() && next.level > 0.7*best.level:
			return best, nil
		}
		best = next
		wider := slices.Clone(rank)
		for k, r := range best.model.Rank() {
			if r == rank[k] {
				wider[k] *= 2
			}
		}
		if wider = feasible(wider, f.shape); slices.Equal(wider, rank) {
			return f.climb(ctx, best, best.model.Rank(), 1)
		}
		rank = wider
	}
	return best, nil
}
