package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tucker"
)

// refit fits and checks a model again, from a scale no lower than first.
type refit func(model *tucker.Model, first float64) (*candidate, error)

// trim returns the candidate at the lowest rank that does as well, refitted by refit. Spare rank is either next to
// empty, or fits the outliers of a few slices.
func (f *fitter) trim(ctx context.Context, c *candidate, refit refit) (*candidate, error) {
	if c.exact && c.zero { // whatever it holds where no sample looked is no part of the data
		c.model = zeroLike(c.model)
		return c, nil
	}
	for lowered := true; lowered; {
		empty, err := f.withoutEmpty(ctx, c)
		if err != nil {
			return nil, err
		}
		narrow, err := withoutNarrow(c)
		if err != nil {
			return nil, err
		}
		lowered = false
		for i, model := range append(empty, narrow...) {
			// The slices that lose a direction of their own must be fitted anew, from a wide scale.
			lower, err := refit(model, 0.1*c.signal*float64(count(i >= len(empty))))
			if err != nil {
				return nil, err
			}
			loses, err := f.loses(ctx, c, lower)
			if err != nil {
				return nil, err
			}
			if !loses {
				c, lowered = lower, true
				break
			}
		}
	}
	return c, nil
}

func zeroLike(model *tucker.Model) *tucker.Model {
	zero := truncated(model, slices.Repeat([]int{1}, len(model.Factors)))
	zero.Core.Data[0] = 0
	return zero
}

// orZero returns the zero model in place of c where the data are zero but for scattered entries.
func (f *fitter) orZero(ctx context.Context, c *candidate) (*candidate, error) {
	zero, err := f.check(ctx, zeroLike(c.model), ladder[0].quantile)
	if err != nil || !zero.recovered() || zero.clumped {
		return c, err
	}
	return zero, nil
}

// withoutEmpty proposes the lowest truncation that fits the fresh entries as well, if the model has weak directions.
func (f *fitter) withoutEmpty(ctx context.Context, c *candidate) ([]*tucker.Model, error) {
	const weak = 1e-3
	anyWeak := !c.exact
	for k := range c.model.Factors {
		squares, _, err := linalg.Eigen(coreGram(c.model, k))
		if err != nil {
			return nil, err
		}
		anyWeak = anyWeak || slices.Min(squares) <= weak*squares[0]
	}
	if !anyWeak || len(c.model.Core.Data) == 1 {
		return nil, nil
	}
	pruned, err := f.newJudge(joined(c.fresh, f.focus), c.signal).prune(ctx, c.model, max(0.02*c.level, f.matchLimit(c)))
	if f.curve = append(f.curve, pruned.curve...); err != nil || !unattained(pruned.model, c.model.Core.Shape) {
		return nil, err
	}
	return []*tucker.Model{pruned.model}, nil
}

// narrowSlices lists, for each axis on which a few slices have a direction almost to themselves, those slices.
func narrowSlices(model *tucker.Model) [][]int {
	const excess = 0.25
	narrow := make([][]int, len(model.Factors))
	for k, factor := range orthonormal(model).Factors {
		even, leverage := float64(factor.Cols)/float64(factor.Rows), rowSquares(factor).Data
		for i, share := range leverage {
			if share >= even+excess {
				narrow[k] = append(narrow[k], i)
			}
		}
	}
	return narrow
}

// withoutNarrow proposes an exact model less one direction, for each axis where a few slices have one to themselves.
func withoutNarrow(c *candidate) (proposals []*tucker.Model, err error) {
	if !c.exact {
		return nil, nil
	}
	for k, indices := range narrowSlices(c.model) {
		if len(indices) == 0 || c.model.Core.Shape[k] == 1 {
			continue
		}
		// With those slices made small, their direction is the weakest.
		model := c.model.Clone()
		model.ScaleSlices(k, func(i int) float64 { return math.Pow(1e-3, float64(count(slices.Contains(indices, i)))) })
		if model, err = aligned(model); err != nil {
			return nil, err
		}
		rank := model.Rank()
		rank[k]--
		proposals = append(proposals, truncated(model, feasible(rank, model.Shape())))
	}
	return proposals, nil
}

// loses reports whether a lower rank gives up more of an exact fit than the parameters that it saves could have matched
// in any data.
func (f *fitter) loses(ctx context.Context, higher, lower *candidate) (bool, error) {
	if !higher.exact || !lower.exact {
		return higher.exact, nil
	}
	if higher.recovered() && !lower.recovered() {
		return true, nil
	}
	j, limit := f.newJudge(joined(lower.fresh, f.focus), lower.signal), f.matchLimit(lower)
	before, err := j.errors(ctx, higher.model)
	if err != nil {
		return false, err
	}
	after, err := j.errors(ctx, lower.model)
	lost := 0
	for i := range after {
		lost += count(after[i] > 10*limit && before[i] <= limit)
	}
	saved := (freedom(higher.model.Core.Shape, f.shape) - freedom(lower.model.Core.Shape, f.shape)) / (f.observed * float64(f.entries()))
	return float64(lost) > 3*saved*float64(len(after))+8, err
}
