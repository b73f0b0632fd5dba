package l1

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// bitState is a choice of signs, with one row for each component.
type bitState struct {
	signs   linalg.Matrix // Bᵀ
	sums    linalg.Matrix // Bᵀ·X, where there is no Gram matrix
	overlap linalg.Matrix // Bᵀ·X·Xᵀ
	small   linalg.Matrix // Bᵀ·X·Xᵀ·B
	norm    float64       // the nuclear norm of Xᵀ·B
	stop    tucker.Stop
	history []float64
}

// bitFlip is the flip of one sample's sign in one component, with a bound on what it gains.
type bitFlip struct {
	component, sample int
	bound             float64
}

func (s *samples) flipFromStarts(ctx context.Context, start linalg.Matrix, settings Settings) (*bitState, error) {
	best, err := s.flipAll(ctx, start, settings)
	if s.gram.IsZero() {
		return best, err
	}
	const mostStarts, budget = 8, 1 << 12
	for i := 1; i < min(mostStarts, budget/(start.Rows*len(start.Data))) && err == nil; i++ {
		signs := linalg.Gaussian(random.New(settings.Seed, uint64(i)), start.Rows, start.Cols)
		kernel.Signs(signs.Data, signs.Data)
		var other *bitState
		if other, err = s.flipAll(ctx, signs, settings); err == nil && other.norm > best.norm*(1+leastGain) {
			best = other
		}
	}
	return best, err
}

// flipAll flips the most promising bits together: more while that gains, fewer when it does not, and at last the best one.
func (s *samples) flipAll(ctx context.Context, signs linalg.Matrix, settings Settings) (*bitState, error) {
	state, err := s.flipped(ctx, &bitState{signs: signs}, nil)
	var history []float64
	stop, together := tucker.IterationLimit, len(signs.Data)
	for round := 0; round < 2*len(signs.Data)+64 && err == nil; round++ {
		var flips []bitFlip
		if flips, err = s.promising(state); together == 1 || len(flips) == 1 {
			flips = s.bestOf(ctx, state, flips)
			err = cmp.Or(err, ctx.Err())
		}
		if len(flips) == 0 {
			stop = tucker.Converged
			break
		}
		together = min(together, len(flips))
		var next *bitState
		if next, err = s.flipped(ctx, state, flips[:together]); err != nil {
			break
		}
		gain := next.norm/state.norm - 1
		if gain > leastGain {
			state, history = next, append(history, next.norm)
		}
		if together == 1 && !(gain > leastGain) || s.gram.IsZero() && gain > 0 && gain < settings.tolerance() {
			stop = tucker.Converged
			break
		}
		if together *= 2; !(gain > leastGain) {
			together = max(1, together/8)
		}
		progress.Report(ctx, "flipping bits", round+1, 0)
	}
	if err != nil {
		return nil, err
	}
	state.stop, state.history = stop, history
	return state, nil
}

// flipped returns the state after some flips.
func (s *samples) flipped(ctx context.Context, from *bitState, flips []bitFlip) (_ *bitState, err error) {
	to := &bitState{signs: from.signs.Clone()}
	for _, f := range flips {
		to.signs.Row(f.component)[f.sample] *= -1
	}
	switch {
	case s.gram.IsZero():
		return to, s.streamFlips(ctx, from, to, flips)
	case flips == nil:
		to.overlap = linalg.Product(to.signs, s.gram)
	default:
		to.overlap = from.overlap.Clone()
		for _, f := range flips {
			kernel.AddScaled(to.overlap.Row(f.component), 2*to.signs.At(f.component, f.sample), s.gram.Row(f.sample))
		}
	}
	to.small = linalg.Product(to.overlap, to.signs.T())
	to.norm = nuclearNorm(to.small.Clone())
	return to, ctx.Err()
}

// streamFlips completes a state without the Gram matrix. It reads only the flipped samples, if they are few, and
// leaves out the pass for the overlap where the flips lose.
func (s *samples) streamFlips(ctx context.Context, from, to *bitState, flips []bitFlip) (err error) {
	shape := s.x.Layout().Shape
	if length := shape[1-s.axis]; flips == nil || len(flips) > min(shape[s.axis]/32, 1+(1<<20)/length) {
		to.sums, err = s.times(ctx, to.signs, s.axis)
	} else {
		strides, rows, steps := tensor.Strides(shape), linalg.New(len(flips), length), linalg.New(to.signs.Rows, len(flips))
		pick := tensor.Pick{Dst: rows.Data}
		for j := range length {
			pick.Cols = append(pick.Cols, j*strides[1-s.axis])
		}
		for j, f := range flips {
			pick.Rows = append(pick.Rows, f.sample*strides[s.axis])
			steps.Set(f.component, j, 2*to.signs.At(f.component, f.sample))
		}
		to.sums, err = from.sums.Clone(), s.x.Gather(ctx, pick)
		linalg.MulAdd(to.sums, steps, rows)
	}
	if err != nil {
		return err
	}
	to.small = linalg.Product(to.sums, to.sums.T())
	if to.norm = nuclearNorm(to.small.Clone()); flips == nil || to.norm > from.norm {
		to.overlap, err = s.times(ctx, to.sums, 1-s.axis)
	}
	return err
}

// promising returns the flips that may gain, by falling bound. The nuclear norm is tr √M for the small Gram matrix M.
// That is concave in M, so its tangent bounds it.
func (s *samples) promising(state *bitState) ([]bitFlip, error) {
	values, vectors, err := linalg.Eigen(state.small)
	if err != nil {
		return nil, err
	}
	for k, value := range values {
		scale := 1 / math.Sqrt(math.Sqrt(max(value, noiseLevel*values[0], 1e-300)))
		for i := range vectors.Rows {
			vectors.Set(i, k, scale*vectors.At(i, k))
		}
	}
	inverseRoot := linalg.Product(vectors, vectors.T())
	scores := linalg.Product(inverseRoot, state.overlap)
	var flips []bitFlip
	for k := range scores.Rows {
		signs, own := state.signs.Row(k), inverseRoot.At(k, k)
		for i, score := range scores.Row(k) {
			if bound := 2 * (s.squares[i]*own - signs[i]*score); bound > leastGain*state.norm {
				flips = append(flips, bitFlip{k, i, bound})
			}
		}
	}
	slices.SortStableFunc(flips, func(a, b bitFlip) int { return cmp.Compare(b.bound, a.bound) })
	return flips, nil
}

// bestOf returns the one flip that gains most, or none.
func (s *samples) bestOf(ctx context.Context, state *bitState, flips []bitFlip) (best []bitFlip) {
	gain, m := leastGain*state.norm, state.small.Clone()
	for j := 0; j < len(flips) && flips[j].bound > gain && ctx.Err() == nil; j++ {
		k, i := flips[j].component, flips[j].sample
		copy(m.Data, state.small.Data)
		for l := range m.Rows {
			change := -2 * state.signs.At(k, i) * state.overlap.At(l, i)
			m.Row(k)[l] += change
			m.Row(l)[k] += change
		}
		m.Row(k)[k] += 4 * s.squares[i]
		if found := nuclearNorm(m) - state.norm; found > gain {
			gain, best = found, flips[j:j+1]
		}
	}
	return best
}
