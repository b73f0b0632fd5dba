package robust

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
)

// loneSlices returns the few rows of an orthonormal factor without which it would lose a direction, if there are such.
func loneSlices(factor tensor.Matrix) []int {
	const alone, few = 0.999, 3
	var removed []int
	for range min(few, max(1, factor.Rows/factor.Cols/4)) {
		leverage := rowSquares(factor).Data
		most := slices.Max(leverage)
		if removed = append(removed, slices.Index(leverage, most)); most > alone {
			return removed
		}
		if most < 1.0/few {
			break
		}
		factor = factor.Clone()
		clear(factor.Row(removed[len(removed)-1]))
		factor, _ = linalg.QR(factor)
	}
	return nil
}

// doubtLoneSlices counts as unmatched the slices that have a direction to themselves, where that could fit whatever
// they hold: in what is in effect a matrix, where they cross other such slices, or where they are small.
// It reports whether there were any.
func (c *candidate) doubtLoneSlices() (doubted bool) {
	const ample = 20
	if c.zero || c.outliers == 0 {
		return false
	}
	lone, spread := make([][]int, len(c.unmatched)), 0
	for k, factor := range orthonormal(c.model).Factors {
		if factor.Cols < factor.Rows {
			lone[k] = loneSlices(factor)
			spread += count(lone[k] == nil)
		}
	}
	shape, rank := c.model.Shape(), c.model.Rank()
	for k, indices := range lone {
		if indices != nil && (spread <= 1 || tensor.Len(shape)/shape[k] < ample*tensor.Len(rank)/rank[k]) {
			c.unmatched[k], doubted = slices.Compact(slices.Sorted(slices.Values(append(c.unmatched[k], indices...)))), true
		}
	}
	return doubted
}

// secondOpinion replaces a fit whose chosen rank is in doubt by one that grows its rank from 1, if that is beyond doubt.
func (f *fitter) secondOpinion(ctx context.Context, c *candidate) (*candidate, error) {
	other, err := f.search(ctx, nil)
	if err != nil || !other.recovered() || other.doubtLoneSlices() {
		return c, err
	}
	return other, nil
}
