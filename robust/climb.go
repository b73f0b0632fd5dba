package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// rung is one effort of sampled fitting. More outliers need a lower quantile, and that needs more entries.
type rung struct{ oversample, quantile float64 }

var ladder = []rung{{2, 0.4}, {8, 0.2}, {32, 0.1}, {128, 0.05}}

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
	for i, r := range ladder {
		if i < from {
			continue
		}
		if !f.affordable(rank, r) || best != nil && f.spent() {
			break
		}
		next, _, err := f.fitSample(ctx, best, rank, r)
		if err != nil {
			return nil, err
		}
		noisy := i >= 2 && best != nil && !next.exact && next.informative() && next.level > 0.7*best.level
		if best = next; best.recovered() || noisy || best.complete {
			break
		}
	}
	return best, nil
}

// fitSample fits one sample and checks the result. Spare rank clings to outliers, so where a lower rank does as well it
// fits that too, and returns it second; it is also the first if it is exact.
func (f *fitter) fitSample(ctx context.Context, start *candidate, rank []int, r rung) (full, lower *candidate, err error) {
	draw := func() (sample, error) {
		return f.drawGrouped(ctx, func(k int) int { return f.fibresFor(rank, r, k) },
			func(k int) int { return int(r.oversample / 2 * float64(3*rank[k]+2)) })
	}
	first := !f.learnt
	s, err := draw()
	if err == nil && first && f.observed < 0.8 {
		s, err = draw()
	}
	if err != nil {
		return nil, nil, err
	}
	attempt := func(model *tucker.Model) (*candidate, error) {
		if err := f.sweep(ctx, model, s, r.quantile, &f.journal); err != nil {
			return nil, err
		}
		c, err := f.check(ctx, model, r.quantile)
		if err == nil {
			c.complete = s.entries() == len(s)*f.entries()
			debug("rung", r, model.Rank(), "exact", c.exact, "level", c.level, "of", c.magnitude, "matched", c.matched, "unmatched", len(slices.Concat(c.unmatched...)))
		}
		return c, err
	}
	var model *tucker.Model
	if start != nil && start.informative() && !unattained(start.model, rank) {
		model = start.model.Clone()
	} else {
		model = f.startFrom(ctx, s, rank)
	}
	if full, err = attempt(model); err != nil {
		return nil, nil, err
	}
	if lower, err = f.trim(ctx, full, attempt); err != nil || !lower.exact {
		return full, lower, err
	}
	return lower, lower, nil
}

// trim returns the candidate at the lowest rank that fits its fresh entries as well, refitted by attempt.
func (f *fitter) trim(ctx context.Context, c *candidate, attempt func(*tucker.Model) (*candidate, error)) (*candidate, error) {
	for tensor.Len(c.model.Core.Shape) > 1 && !(c.recovered() && balanced(c.model)) {
		pruned, err := newJudge(c.fresh, c.signal).prune(ctx, c.model, max(0.02*c.level, f.tolerance*c.signal))
		if err != nil {
			return nil, err
		}
		if f.curve = pruned.curve; !unattained(pruned.model, c.model.Core.Shape) {
			break
		}
		lower, err := attempt(pruned.model)
		if err != nil || c.recovered() && !lower.recovered() {
			return c, err
		}
		c = lower
	}
	return c, nil
}

// explore looks for an exact rank on samples: it fits too high a rank, and doubles it along the axes that use it all.
// It returns nil where samples would cost as much as all the entries.
func (f *fitter) explore(ctx context.Context) (*candidate, error) {
	rank := feasible(slices.Repeat([]int{5}, len(f.shape)), f.shape)
	// A rank with as many parameters as there are entries would be exact for any data.
	usable := func(rank []int) bool {
		return f.affordable(rank, ladder[0]) && (tensor.Len(rank) == 1 || freedom(rank, f.shape) <= f.mostParameters())
	}
	for !usable(rank) && slices.Max(rank) > 1 {
		rank = feasible(slices.Repeat([]int{slices.Max(rank) - 1}, len(f.shape)), f.shape)
	}
	var best *candidate
	for usable(rank) && (best == nil || !f.spent()) {
		_, next, err := f.fitSample(ctx, nil, rank, ladder[0])
		if err != nil || next.recovered() {
			return next, err
		}
		if best != nil && best.informative() && next.level > 0.7*best.level {
			break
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
