package robust

import (
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// orthonormal returns the model with orthonormal factors. Most have them already, and a probe shows that at little cost.
func orthonormal(model *tucker.Model) *tucker.Model {
	model = &tucker.Model{Core: model.Core, Factors: slices.Clone(model.Factors)}
	for _, factor := range model.Factors {
		probe := linalg.Gaussian(random.New(0, 0), factor.Cols, 1)
		probe.AddScaled(-1, linalg.Product(factor.T(), linalg.Product(factor, probe)))
		if !(kernel.Norm(probe.Data) < 1e-12) {
			model.Orthonormalize()
			break
		}
	}
	return model
}

// leverages returns each slice's share of the directions of an orthonormal model's unfolding along an axis. A direction
// counts by weigh(its squared singular value, the largest).
func leverages(model *tucker.Model, axis int, weigh func(square, largest float64) float64) ([]float64, error) {
	const band = 256
	squares, directions, err := linalg.Eigen(coreGram(model, axis))
	if err != nil {
		return nil, err
	}
	factor, weights := model.Factors[axis], make([]float64, len(squares))
	for j, square := range squares {
		weights[j] = math.Sqrt(weigh(max(square, 0), squares[0]))
	}
	if slices.Min(weights) == 1 {
		return rowSquares(factor).Data, nil
	}
	turn := directions.T().Clone()
	scaleRows(turn, turn, weights)
	var shares []float64
	for from := 0; from < factor.Rows; from += band {
		shares = append(shares, rowSquares(linalg.Product(factor.RowRange(from, min(from+band, factor.Rows)), turn.T())).Data...)
	}
	return shares, nil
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
		shares, err := leverages(model, k, func(square, largest float64) float64 { return float64(count(square > 1e-14*largest)) })
		if err != nil {
			return 0, err
		}
		worst = max(worst, slices.Max(shares)/max(stats.Mean(shares), tiny))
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
		noise := level * level * float64(tensor.Len(shape)/shape[k])
		shares, err := leverages(model, k, func(square, _ float64) float64 { return square / (square + noise) })
		if err != nil {
			return nil, err
		}
		for _, share := range shares {
			novelty[k] = append(novelty[k], 1/math.Sqrt(max(1-share, 1e-12)))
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
