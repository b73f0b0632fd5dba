package rpca

import (
	"cmp"
	"context"
	"math"

	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// ADMMSettings control ADMM. The zero value is the right default.
type ADMMSettings struct {
	// Convex keeps the weight of every singular value equal, as the sum of nuclear norms has it.
	Convex bool
	// Tolerance is the ‖X − L − S‖/‖L‖ at which to stop. 0 means 1e-7.
	Tolerance float64
	// MaxIterations of 0 means 500.
	MaxIterations int
	Seed          uint64
}

// ADMM minimises Σₖ wₖ‖L₍ₖ₎‖_* + ‖X − L‖₁ over the entries that are not missing (Goldfarb and Qin 2014), which for
// a matrix is principal component pursuit (Candès, Li, Ma and Wright 2011). It needs no rank, and holds one copy
// of the tensor for each nuclear norm. Fit.History holds ‖X − L − S‖/‖L‖.
//
// The convex problem misses small or heavily corrupted tensors whatever its weights, and gives noise a full rank.
// So unless ADMMSettings.Convex is set, the weight of a singular value falls as it grows past the threshold.
func ADMM(ctx context.Context, x tensor.Source, s ADMMSettings) (*tucker.Fit, error) {
	stored, order := tensor.Stored(x)
	split, err := newSplitting(ctx, stored, s)
	if err != nil {
		return nil, err
	}
	scale, observed, err := survey(ctx, split.x)
	if err != nil {
		return nil, err
	}
	pace, fit := schedule{limit: 4 * scale, decay: 1, observed: observed}, &tucker.Fit{Stop: tucker.IterationLimit}
	if err := split.start(ctx, pace.limit); err != nil {
		return nil, err
	}
	for fit.Stop != tucker.Converged && fit.Iterations < cmp.Or(s.MaxIterations, 500) {
		progress.Report(ctx, "iterations", fit.Iterations, 0)
		size, err := split.shrink(ctx, pace.deviation(s.Convex), s.Convex)
		if err != nil {
			return nil, err
		}
		pace.limit *= pace.decay
		moved, err := split.update(ctx, pace.limit, pace.decay)
		if err != nil {
			return nil, err
		}
		pace.adapt(split.sample.deviation(), moved.largest, size)
		fit.Iterations, fit.History = fit.Iterations+1, append(fit.History, share(moved.norm, size))
		if moved.norm <= cmp.Or(s.Tolerance, 1e-7)*size || pace.limit <= pace.noise/5 {
			fit.Stop = tucker.Converged
		}
	}
	if fit.Model, err = split.model(ctx); err != nil {
		return nil, err
	}
	fit.Model = fit.Model.Transposed(order)
	return fit, nil
}

// schedule lowers the soft threshold on residuals, which is to raise ADMM's penalty parameter.
type schedule struct {
	limit, decay    float64
	observed, noise float64
	waits           int
}

// deviation returns that of the noise whose singular values the shrinking removes. Clipped residuals are at most
// limit, so just above it no outliers can enter L. Half of it is the weight of principal component pursuit.
func (p *schedule) deviation(convex bool) float64 {
	if convex {
		return 0.5 * math.Sqrt(p.observed) * p.limit
	}
	return 1.1 * math.Sqrt(p.observed) * max(p.limit, p.noise)
}

// adapt chooses the next decay. An entry of L moves by about the limit in one step, so the limit waits while some
// still move that fast. It waits only so often, and never near the noise, where what moves L is outliers.
func (p *schedule) adapt(noise, largestMove, size float64) {
	const mostWaits, clearOfNoise = 25, 5
	p.noise, p.decay = noise, 1-0.3*p.observed
	switch needed := 1.3 * largestMove / p.limit; {
	case size == 0 && p.limit > farAbove*noise:
		p.decay = hurry
	case needed > p.decay && p.limit > clearOfNoise*noise && p.waits < mostWaits:
		p.decay, p.waits = min(needed, 1), p.waits+1
	}
}
