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
	return f.finish(ctx, model, s, cutWidth, 0)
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

// finish refines a model to the end, from a level no lower than first, and checks it.
func (f *fitter) finish(ctx context.Context, model *tucker.Model, s sample, cut, first float64) (*candidate, error) {
	attempt := func(model *tucker.Model, first float64) (*candidate, error) {
		return f.converge(ctx, refinement{data: f.data, sample: s, slack: 1, cut: cut, first: first}, model)
	}
	c, err := attempt(model, first)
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

// trial fits models to all but some held-out entries, and judges them on those.
type trial struct {
	*fitter
	refinement refinement
	held       sample
	judge      *judge
	curve      []RankPoint
}

func (f *fitter) newTrial(ctx context.Context, s sample) (*trial, error) {
	const judged = 1 << 19
	fresh, err := f.drawScattered(ctx, func(k int) int { return max(2, judged/len(f.shape)/f.shape[k]) })
	if err != nil {
		return nil, err
	}
	h := f.newHoldout(8)
	r := refinement{data: f.data, sample: f.keep(s, h, false), held: h, slack: loose}
	return &trial{fitter: f, refinement: r, held: f.keep(fresh, h, true)}, nil
}

// outcome is a fit at a cut, and its best truncation.
type outcome struct {
	choice
	fitted *tucker.Model
	noise  *noise
	cut    float64
	// falling is set where the fit was ended while its residual fell steeply.
	falling bool
}

// try grows a model to a rank and fits it, at a cut. Level is that of the model's residual.
func (t *trial) try(ctx context.Context, model *tucker.Model, level float64, rank []int, cut float64) (o outcome, err error) {
	if unattained(model, rank) {
		if model, err = t.grow(ctx, model, t.refinement.sample, cut/2*level, rank); err != nil {
			return o, err
		}
	}
	// Spare rank makes the last digits slow, and has time to take in outliers. A steep fall already shows the rank.
	t.refinement.cut, t.refinement.enough, o.cut = cut, steepFall*level, cut
	if o.fitted, o.noise, _, err = t.refinement.run(ctx, model, &t.journal); err != nil {
		return o, err
	}
	if t.judge == nil {
		t.judge = newJudge(t.held, o.noise.signal)
		t.judge.weigh(t.data, o.noise.trust())
	}
	slack := rankSlack * o.noise.common
	if o.falling = o.noise.common < t.refinement.enough; o.falling {
		slack = o.noise.common
	}
	o.choice, err = t.judge.prune(ctx, o.fitted, max(slack, t.tolerance*o.noise.signal))
	t.curve = append(t.curve, o.curve...)
	return o, err
}

// beats reports whether an outcome's held-out error is below another's by more than a share of its noise, and by more than chance.
func (o outcome) beats(other outcome, share float64) bool {
	return worse(other.errors, o.errors, share*o.noise.common)
}

// Differences of held-out error are in units of the noise. A lower rank may lose rankSlack, and a higher one must gain
// rankGain. Real signals have peaks that a narrow cut takes for outliers and then never fits, so a wider one is tried
// too. It must gain as much, since it also lets true outliers pull.
const (
	rankSlack, rankGain = 0.003, 0.01
	widening            = 4
	steepFall           = 3e-3
	widestCut           = cutWidth * widening * widening
)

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
	if start != nil && !start.exact && f.entries() < small { // its sample held many of the entries that are to be held out
		start = nil
	}
	model := f.startOrSeed(start, s)
	best, err := t.try(ctx, model, 0, model.Rank(), cutWidth)
	if err != nil {
		return nil, err
	}
	for from, misses := best.model, 0; misses < f.patience() && best.noise.common > f.tolerance*best.noise.signal && !f.spent(); {
		rank := f.wider(from.Rank())
		next, err := t.try(ctx, from, best.noise.common, rank, best.cut)
		if err != nil {
			return nil, err
		}
		if next.falling && unattained(next.model, rank) {
			if next, err = t.try(ctx, next.model, 0, next.model.Rank(), best.cut); err != nil {
				return nil, err
			}
		}
		gained := next.beats(best, rankGain)
		if next.noise.clumped && best.cut < widestCut && next.noise.common > 1e-3*next.noise.signal {
			wide, err := t.try(ctx, from, best.noise.common, rank, widening*best.cut)
			if err != nil {
				return nil, err
			}
			if wide.beats(best, rankGain) && wide.beats(next, rankGain) {
				next, gained = wide, true
			}
		}
		if from, misses = next.fitted, misses+1; gained {
			best, from, misses = next, next.model, 0
		} else if mean(best.errors) > 0.9*t.judge.zeroError() && slices.Max(rank) < 32 && unattained(from, f.wider(rank)) {
			misses = 0 // a part of a high rank with even directions explains little
		}
	}
	c, err := f.finish(ctx, best.model, s, best.cut, 0)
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
	const largestCore = 1 << 20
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
