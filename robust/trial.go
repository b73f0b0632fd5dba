package robust

import (
	"context"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tucker"
)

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
	r := refinement{data: f.data, sample: f.keep(s, h, false), held: h, shrunk: true, slack: loose}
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
		t.judge = t.newJudge(t.held, o.noise.signal)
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

// improves reports whether an outcome beats another, or does as well and has much less squared error. That is a few peaks
// fitted: true outliers would swamp the squares of both alike.
func (o outcome) improves(other outcome, share float64) bool {
	return o.beats(other, share) || !other.beats(o, rankGain) && kernel.Norm(o.errors) < 0.95*kernel.Norm(other.errors)
}

// advance tries the next rank after a model's, at the best cut so far and perhaps a wider one, and returns the better.
func (t *trial) advance(ctx context.Context, from *tucker.Model, best outcome) (outcome, error) {
	rank := t.wider(from.Rank())
	next, err := t.try(ctx, from, best.noise.common, rank, best.cut)
	switch {
	case err != nil:
		return next, err
	case next.falling && unattained(next.model, rank):
		return t.try(ctx, next.model, 0, next.model.Rank(), best.cut)
	case !next.noise.clumped || best.cut >= widestCut || next.noise.common < 1e-3*next.noise.signal:
		return next, nil
	case t.entries() >= small && next.beats(best, 0.15): // where passes are dear, wait until rank alone gains little
		return next, nil
	}
	for cut := widening * best.cut; cut <= widestCut; cut *= widening {
		wide, err := t.try(ctx, from, best.noise.common, rank, cut)
		if err != nil {
			return next, err
		}
		if wide.improves(best, rankGain) && wide.improves(next, 0) {
			next = wide
		} else if t.entries() >= small || next.beats(wide, 0.15) {
			break
		}
	}
	return next, nil
}

func (t *trial) explainsLittle(o outcome) bool { return stats.Mean(o.errors) > 0.9*t.judge.zeroError() }
