package robust

import (
	"cmp"
	"context"
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// loose is the slack of a fit that another will follow.
var loose = tune("LOOSE", 10)

// refineAt fits all entries at a given rank. Without a usable start it raises the rank in stages, since each stage
// unmasks outliers that would draw the next.
func (f *fitter) refineAt(ctx context.Context, start *candidate, rank []int) (*candidate, error) {
	s, err := f.drawForNoise(ctx)
	if err != nil {
		return nil, err
	}
	r := refinement{data: f.data, sample: s, only: -1, slack: loose}
	model := f.startOrSeed(start, s)
	for unattained(model, rank) {
		fitted, n, _, err := r.run(ctx, model, &f.journal)
		if err != nil {
			return nil, err
		}
		next := fitted.Rank()
		for k := range next {
			next[k] = min(int(tune("STAGE", 4))*next[k], rank[k])
		}
		if model, err = f.grow(ctx, fitted, s, 3*n.level, feasible(next, f.shape)); err != nil {
			return nil, err
		}
	}
	return f.finish(ctx, model, s)
}

// drawForNoise returns the sample on which a refinement measures its noise.
func (d *data) drawForNoise(ctx context.Context) (sample, error) {
	return d.drawScattered(ctx, d.noiseFibres)
}

func (f *fitter) startOrSeed(start *candidate, s sample) *tucker.Model {
	if start != nil && start.informative() && tune("COLD", 0) == 0 {
		return start.model
	}
	ones := slices.Repeat([]int{1}, len(f.shape))
	return f.seed(s.clipped(nil, f.chooseClip(s, ones)), ones)
}

// finish refines a model to the end, and checks it.
func (f *fitter) finish(ctx context.Context, model *tucker.Model, s sample) (*candidate, error) {
	attempt := func(model *tucker.Model) (*candidate, error) {
		return f.converge(ctx, refinement{data: f.data, sample: s, only: -1, slack: 1}, model)
	}
	c, err := attempt(model)
	if err != nil || !c.exact && c.level > 1e-3*c.signal {
		return c, err
	}
	lower, err := f.trim(ctx, c, attempt)
	if err == nil && !lower.exact {
		return c, nil
	}
	return lower, err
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
	const judged = 1 << 19
	s, err := f.drawForNoise(ctx)
	if err != nil {
		return nil, err
	}
	fresh, err := f.drawScattered(ctx, func(k int) int { return max(2, judged/len(f.shape)/f.shape[k]) })
	if err != nil {
		return nil, err
	}
	held := f.newHoldout(int(tune("FOLDS", 8)))
	r := refinement{data: f.data, sample: f.keep(s, held, false), held: held, only: -1, slack: loose}
	var j *judge
	var best choice
	var curve []RankPoint
	model := f.startOrSeed(start, s)
	for misses := 0; ; {
		fitted, n, _, err := r.run(ctx, model, &f.journal)
		if err != nil {
			return nil, err
		}
		if j == nil {
			j = newJudge(f.keep(fresh, held, true), n.signal)
		}
		slack := max(tune("SLACK", 1e-3)*n.level, f.tolerance*n.signal)
		next, err := j.prune(ctx, fitted, slack)
		if err != nil {
			return nil, err
		}
		debug("search", fitted.Rank(), "->", next.model.Rank(), mean(next.errors), "level", n.level, len(f.history))
		curve = append(curve, next.curve...)
		from := next.model
		if best.model == nil || worse(best.errors, next.errors, tune("GAIN", 5)*slack) {
			best, misses = next, 0
		} else if misses++; misses >= f.patience() {
			break
		} else {
			from = fitted
		}
		wider := f.wider(from.Rank())
		if n.level <= f.tolerance*n.signal || f.spent() || !unattained(from, wider) {
			break
		}
		if model, err = f.grow(ctx, from, r.sample, 3*n.level, wider); err != nil {
			return nil, err
		}
	}
	c, err := f.finish(ctx, best.model, s)
	f.curve = lowestErrors(curve, f.shape)
	return c, err
}

// patience returns how many rounds without a gain end the search. A small tensor's errors are noisy, and its rounds cheap.
func (d *data) patience() int { return 1 + count(d.entries() < 1<<20) }

// wider returns the next rank to try: half as much again, while the observed entries can determine it.
func (d *data) wider(rank []int) []int {
	const largestCore = 1 << 20
	budget, wider := tune("BUDGET", 0.4)*d.observed*float64(d.entries()), slices.Clone(rank)
	for range slices.Max(rank)/2 + 1 {
		next := slices.Clone(wider)
		for k, r := range rank {
			next[k] = min(next[k]+1, r+r/2+1)
		}
		if next = feasible(next, d.shape); freedom(next, d.shape) > budget || tensor.Len(next) > largestCore {
			break
		}
		wider = next
	}
	return wider
}

// lowestErrors returns the lowest error of each rank, in order of size.
func lowestErrors(curve []RankPoint, shape []int) []RankPoint {
	slices.SortFunc(curve, func(a, b RankPoint) int {
		return cmp.Or(cmp.Compare(freedom(a.Rank, shape), freedom(b.Rank, shape)), slices.Compare(a.Rank, b.Rank), cmp.Compare(a.Error, b.Error))
	})
	return slices.CompactFunc(curve, func(a, b RankPoint) bool { return slices.Equal(a.Rank, b.Rank) })
}
