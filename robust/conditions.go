package robust

import (
	"math"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Incoherence returns the μ of Cai, Chao, Huang and Needell: the largest of (d/r)·‖Vᵀeᵢ‖² over the rows of an
// orthonormal basis V, d×r, of each factor. It is 1 where structure is spread evenly, and d/r where one slice has
// a direction to itself. Columns that the core does not use are left out.
func Incoherence(model *tucker.Model) float64 {
	worst := 1.0
	for k, factor := range model.Factors {
		if factor.IsZero() || factor.Rows < factor.Cols { // Project can give fewer samples than the rank
			continue
		}
		gram := linalg.New(factor.Cols, factor.Cols)
		tensor.AddModeGram(gram, model.Core, model.Core, k)
		var q, r tensor.Matrix
		if factor.Rows < factor.Cols { // fewer new samples than the model's rank
			q, r = linalg.Identity(factor.Rows, factor.Rows), factor
		} else {
			q, r = linalg.QR(factor)
		}
		values, vectors, err := linalg.Eigen(linalg.Product(linalg.Product(r, gram), r.T()))
		if err != nil {
			return math.NaN()
		}
		if used := len(slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v <= 1e-14*values[0] })); used > 0 {
			leverage := rowSquares(linalg.Product(q, vectors.ColRange(0, used)))
			worst = max(worst, slices.Max(leverage.Data)*float64(factor.Rows)/float64(used))
		}
	}
	return worst
}

// Sparsity returns the α of the same authors: the largest share of outliers in any slice.
func Sparsity(scores [][]SliceScore) float64 {
	worst := 0.0
	for _, score := range slices.Concat(scores...) {
		worst = max(worst, float64(score.Outliers)/float64(max(score.Observed, 1)))
	}
	return worst
}
