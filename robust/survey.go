package robust

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// tallies holds, for each slice, its observed entries, its outliers, and the sum of its residuals' sizes in thresholds.
type tallies struct{ seen, beyond, size profile }

// inverseThresholds returns the profile of 1 over each entry's threshold.
func (n Noise) inverseThresholds() profile {
	inverse := make(profile, len(n.Scales))
	for k, scales := range n.Scales {
		inverse[k] = slices.Repeat([]float64{1}, len(scales))
		kernel.Divide(inverse[k], inverse[k], scales)
	}
	kernel.Scale(inverse[0], 1/(threshold*n.Level), inverse[0])
	return inverse
}

// largestResidual, in signals, bounds what one entry adds to a sum, so that an infinity leaves slices comparable.
const largestResidual = 1e3

// survey tallies the residual of every entry, in one pass.
func survey(ctx context.Context, x tensor.Source, model *tucker.Model, n Noise) (tallies, error) {
	limit := largestResidual * max(n.Signal/(threshold*n.Level), 1)
	t, err := (&Pass{Model: model, Inverse: n.inverseThresholds()}).Tally(ctx, x, limit)
	return tallies{t[0], t[1], t[2]}, err
}

// Tally counts the residuals of x, times the pass's Inverse, that are past 1, and sums their sizes up to a limit.
func (p *Pass) Tally(ctx context.Context, x tensor.Source, limit float64) (Tallies, error) {
	if summer, ok := x.(Summer); ok {
		return summer.Tally(ctx, p, limit)
	}
	type work struct{ low, inverse, sums tensor.Buffer }
	model, inverse := p.Model, p.Inverse
	total, scratch := NewTallies(x.Layout().Shape), parallel.NewScratch[work](ctx)
	tiling, done := tiles(x.Layout(), model), 0
	return total, tensor.Stream(ctx, x, tiling, func(worker int, b tensor.Block, values []float64) (Tallies, error) {
		w, g := scratch.Of(worker), newGrid(b)
		e, _ := model.Read(b, w.low.Take(b.Len()))
		kernel.Combine(e, 1, values, -1, e)
		rowInverse, columnInverse := g.spread(inverse, 1, times, &w.inverse)
		sums, length := w.sums.Take(3*(g.rows+g.cols)), g.rows+g.cols
		clear(sums)
		seen, beyond, size := sums[:length], sums[length:2*length], sums[2*length:]
		for i := range g.rows {
			seen[i], beyond[i], size[i] = kernel.Tally(e[i*g.cols:][:g.cols], columnInverse, seen[g.rows:], beyond[g.rows:], size[g.rows:], rowInverse[i], limit)
		}
		margins := func(sums []float64) profile { return g.margins(sums[:g.rows], sums[g.rows:]) }
		return Tallies{margins(seen), margins(beyond), margins(size)}, nil
	}, func(b tensor.Block, part Tallies) error {
		total.Add(b, part)
		done++
		progress.Report(ctx, "scoring", done, tiling.Len())
		return nil
	})
}

// where lists, for each axis, the slices that pass a test.
func (t tallies) where(test func(axis, i int) bool) [][]int {
	found := make([][]int, len(t.seen))
	for k, seen := range t.seen {
		for i := range seen {
			if test(k, i) {
				found[k] = append(found[k], i)
			}
		}
	}
	return found
}

// SliceScore says how badly one slice fits.
type SliceScore struct {
	// Score is the mean size of the slice's residuals over that of a typical slice of the fitted data. It rises
	// where the model fits the slice only by giving it directions of its own, and is NaN where nothing was observed.
	Score              float64
	Outliers, Observed int
}

// Scores returns a score for each slice of each axis, from one pass over x. Rows of the model that are NaN count as unobserved.
func Scores(ctx context.Context, x tensor.Source, model *tucker.Model, n Noise) ([][]SliceScore, error) {
	stored, order := tensor.Stored(x)
	n = n.Transposed(tensor.Inverse(order))
	t, err := survey(ctx, stored, model.Transposed(tensor.Inverse(order)), n)
	if err != nil {
		return nil, err
	}
	return tensor.Permute(t.scores(n), order), nil
}

func (t tallies) scores(n Noise) [][]SliceScore {
	scores := make([][]SliceScore, len(t.seen))
	for k, seen := range t.seen {
		for i, observed := range seen {
			deviations := threshold * t.size[k][i] / observed * n.Scales[k][i] / n.Baselines[k][i]
			scores[k] = append(scores[k], SliceScore{deviations, int(t.beyond[k][i]), int(observed)})
		}
	}
	return scores
}
