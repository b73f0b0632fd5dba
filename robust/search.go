package robust

import (
	"cmp"
	"context"
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// loose is the slack of a fit that another will follow.
const loose = 100

// refineAt fits all entries at a given rank. Without a usable start it raises the rank in stages, since each stage
// unmasks outliers that would draw the next.
func (f *fitter) refineAt(ctx context.Context, start *candidate, rank []int) (*candidate, error) {
	s, err := f.drawForNoise(ctx)
	if err != nil {
		return nil, err
	}
	r := refinement{data: f.data, sample: s, slack: loose, cut: cutWidth}
	model := f.startOrSeed(start, s)
	for unattained(model, rank) {
		fitted, n, _, err := r.run(ctx, model, &f.journal)
		if err != nil {
			return nil, err
		}
		next := fitted.Rank()
		for k := range next {
			next[k] = min(4*next[k], rank[k])
		}
		if model, err = f.grow(ctx, fitted, s, 3*n.common, feasible(next, f.shape)); err != nil {
			return nil, err
		}
	}
	r.slack = 1
	return f.finish(ctx, r, model)
}

// drawForNoise returns the sample on which a refinement measures its noise.
func (d *data) drawForNoise(ctx context.Context) (sample, error) {
	return d.drawScattered(ctx, d.noiseFibres)
}

func (f *fitter) startOrSeed(start *candidate, s sample) *tucker.Model {
	if start != nil && start.informative() {
		return start.model
	}
	ones := slices.Repeat([]int{1}, len(f.shape))
	return f.seed(s.clipped(nil, f.chooseClip(s, ones)), ones)
}

// finish refines a model to the end, and checks it.
func (f *fitter) finish(ctx context.Context, r refinement, model *tucker.Model) (*candidate, error) {
	c, err := f.converge(ctx, r, model)
	if err != nil || !c.exact && c.level > 1e-3*c.signal {
		return c, err
	}
	lower, err := f.trim(ctx, c, f.refitter(ctx, r))
	if err == nil && !lower.exact {
		return c, nil
	}
	return lower, err
}

// refitter returns the refit with which trim refines on all entries.
func (f *fitter) refitter(ctx context.Context, r refinement) refit {
	return func(model *tucker.Model, first float64) (*candidate, error) {
		r.first = first
		return f.converge(ctx, r, model)
	}
}

func (f *fitter) converge(ctx context.Context, r refinement, model *tucker.Model) (*candidate, error) {
	model, n, converged, err := r.run(ctx, model, &f.journal)
	if err != nil {
		return nil, err
	}
	c, err := f.check(ctx, model, n.inliers/2)
	if err == nil {
		c.converged = converged
	}
	return c, err
}

// search chooses the rank by the error on held-out entries: it fits a higher rank to the rest, prunes that, and goes
// on while the error falls. Then it fits the chosen rank to all entries.
func (f *fitter) search(ctx context.Context, start *candidate) (*candidate, error) {
	s, err := f.drawForNoise(ctx)
	if err != nil {
		return nil, err
	}
	t, err := f.newTrial(ctx, s)
	if err != nil {
		return nil, err
	}
	if start != nil && !start.exact && f.fittedShare(start.model) > 0.02 { // it has learnt some of the entries that are to be held out
		start = nil
	}
	model := f.startOrSeed(start, s)
	best, err := t.try(ctx, model, 0, model.Rank(), cutWidth)
	if err != nil {
		return nil, err
	}
	first := best
	for from, misses := best.model, 0; misses < f.patience() && best.noise.common > f.tolerance*best.noise.signal && !f.spent(); {
		next, err := t.advance(ctx, from, best)
		if err != nil {
			return nil, err
		}
		switch {
		case next.improves(best, rankGain):
			best, from, misses = next, next.model, 0
		case t.explainsLittle(best) && slices.Max(next.fitted.Rank()) < 32 && unattained(from, next.fitted.Rank()):
			from = next.fitted // a part of a high rank whose directions are even explains little
		default:
			from, misses = next.fitted, misses+1
		}
	}
	if t.explainsLittle(best) && !best.beats(first, 0.1) { // among many tries, one gains by chance
		best = first
	}
	c, err := f.finish(ctx, refinement{data: f.data, sample: s, slack: 10, cut: best.cut, shrunk: true}, best.model)
	f.curve = t.curve
	return c, err
}

// small is a number of entries for which passes cost next to nothing.
const small = 1 << 20

// patience returns how many rounds without a gain end the search. A small tensor's errors are noisy, and its rounds cheap.
func (d *data) patience() int { return 1 + count(d.entries() < small) }

// mostParameters limits a chosen rank to what the observed entries can determine and then confirm.
func (d *data) mostParameters() float64 { return 0.4 * d.observed * float64(d.entries()) }

// wider returns the next rank to try: half as much again, while the observed entries can determine it.
func (d *data) wider(rank []int) []int {
	const largestCore = 1 << 18
	wider := slices.Clone(rank)
	for range slices.Max(rank)/2 + 1 {
		next := slices.Clone(wider)
		for k, r := range rank {
			next[k] = min(next[k]+1, r+r/2+1)
		}
		if next = feasible(next, d.shape); freedom(next, d.shape) > d.mostParameters() || tensor.Len(next) > largestCore {
			break
		}
		wider = next
	}
	return wider
}

// lowestErrors returns the lower outline of the points, in order of size: falling to the lowest error, and rising after it.
func lowestErrors(points []RankPoint, shape []int) []RankPoint {
	slices.SortFunc(points, func(a, b RankPoint) int {
		return cmp.Or(cmp.Compare(freedom(a.Rank, shape), freedom(b.Rank, shape)), slices.Compare(a.Rank, b.Rank), cmp.Compare(a.Error, b.Error))
	})
	points = slices.CompactFunc(points, func(a, b RankPoint) bool { return slices.Equal(a.Rank, b.Rank) })
	var outline []RankPoint
	for i, point := range points {
		lower := func(other RankPoint) bool { return other.Error < point.Error }
		if !slices.ContainsFunc(points[:i], lower) || !slices.ContainsFunc(points[i+1:], lower) {
			outline = append(outline, point)
		}
	}
	return outline
}
