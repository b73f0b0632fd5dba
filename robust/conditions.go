package robust

import (
	"math"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// spectrum returns the left singular vectors and the squared singular values of the unfolding along an axis of a model
// whose factors are orthonormal.
func spectrum(model *tucker.Model, axis int) (vectors tensor.Matrix, squares []float64, err error) {
	if squares, vectors, err = linalg.Eigen(coreGram(model, axis)); err != nil {
		return vectors, nil, err
	}
	return linalg.Product(model.Factors[axis], vectors), squares, nil
}

func orthonormal(model *tucker.Model) *tucker.Model {
	model = &tucker.Model{Core: model.Core, Factors: slices.Clone(model.Factors)}
	model.Orthonormalize()
	return model
}

// Incoherence returns the μ of Cai, Chao, Huang and Needell: the largest of (d/r)·‖Vᵀeᵢ‖² over the rows of an
// orthonormal basis V, d×r, of each unfolding. It is 1 where structure is spread evenly, and d/r where one slice has
// a direction to itself. Uncompressed axes are left out.
func Incoherence(model *tucker.Model) (float64, error) {
	model = orthonormal(model)
	worst := 1.0
	for k, factor := range model.Factors {
		if factor.IsZero() || factor.Rows < factor.Cols { // Project can give fewer samples than the rank
			continue
		}
		vectors, squares, err := spectrum(model, k)
		if err != nil {
			return 0, err
		}
		if used := len(slices.DeleteFunc(slices.Clone(squares), func(s float64) bool { return s <= 1e-14*squares[0] })); used > 0 {
			leverage := rowSquares(vectors.ColRange(0, used).Clone())
			worst = max(worst, slices.Max(leverage.Data)*float64(factor.Rows)/float64(used))
		}
	}
	return worst, nil
}

// novelties returns, for each slice, how much worse than a typical one the other slices would predict it, given noise
// of the level. That is 1/√(1 − leverage), and large where a slice has bent the model to itself.
func novelties(model *tucker.Model, level float64) (profile, error) {
	model = orthonormal(model)
	shape, novelty := model.Shape(), make(profile, len(model.Factors))
	for k, factor := range model.Factors {
		if factor.IsZero() {
			continue
		}
		vectors, squares, err := spectrum(model, k)
		if err != nil {
			return nil, err
		}
		noise := level * level * float64(tensor.Len(shape)/shape[k])
		novelty[k] = make([]float64, shape[k])
		for i := range novelty[k] {
			leverage := 0.0
			for j, value := range vectors.Row(i) {
				leverage += value * value * max(squares[j], 0) / (max(squares[j], 0) + noise)
			}
			novelty[k][i] = 1 / math.Sqrt(max(1-leverage, 1e-12))
		}
		typical := stats.Median(slices.Clone(novelty[k]))
		for i, value := range novelty[k] {
			novelty[k][i] = max(1, value/typical)
		}
	}
	return novelty, nil
}

// Sparsity returns the α of the same authors: the largest share of outliers in any slice.
func Sparsity(scores [][]SliceScore) float64 {
	worst := 0.0
	for _, score := range slices.Concat(scores...) {
		worst = max(worst, float64(score.Outliers)/float64(max(score.Observed, 1)))
	}
	return worst
}
