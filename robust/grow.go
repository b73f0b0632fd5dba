package robust

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// clipped returns the sample less low, which may be nil, with sizes softly cut near limit. Missing entries become zero,
// and those far past the limit next to zero, lest outliers of one sign pass for a constant.
func (s sample) clipped(low sample, limit float64) sample {
	result := slices.Clone(s)
	for k, f := range s {
		values, length := linalg.New(f.values.Rows, f.values.Cols), f.values.Cols
		if low != nil {
			values.Copy(low[k].values)
		}
		weights, inverse := make([]float64, length), slices.Repeat([]float64{0.5 / max(limit, tiny)}, length)
		for i := range f.starts {
			kernel.Cauchy(weights, values.Row(i), f.values.Row(i), inverse)
		}
		result[k].values = values
	}
	return result
}

// leading returns rank orthonormal columns near the leading right singular vectors of a, by subspace iteration.
func (d *data) leading(a tensor.Matrix, rank, steps int) tensor.Matrix {
	basis := linalg.Product(a.T(), linalg.Gaussian(d.rng, a.Rows, rank))
	for range steps {
		basis, _ = linalg.QR(basis)
		linalg.Mul(basis, a.T(), linalg.Product(a, basis))
	}
	basis, _ = linalg.QR(basis)
	return basis
}

// chooseClip returns the size at which to clip a sample for a first fit. Where magnitudes spread widely, the large ones
// may be outliers or the peaks of the signal, so it takes the largest size at which half of the fibres predict the rest.
func (d *data) chooseClip(s sample, rank []int) float64 {
	sizes := stats.AppendMagnitudes(nil, slices.DeleteFunc(s.finite(), func(value float64) bool { return value == 0 }), 1)
	median := stats.Median(sizes)
	if stats.Quantile(sizes, 0.98) <= 20*median && stats.Quantile(sizes, 0.05) >= median/100 {
		return 2 * median
	}
	var limits, scores []float64
	for _, q := range []float64{0.04, 0.12, 0.5, 0.85, 0.97} {
		limit, score := 2*stats.Quantile(sizes, q), 0.0
		for k, f := range s.clipped(nil, limit) {
			score += d.predictability(f.values, rank[k])
		}
		limits, scores = append(limits, limit), append(scores, score)
	}
	for i, score := range slices.Backward(scores) {
		if score >= 0.8*slices.Max(scores) {
			return limits[i]
		}
	}
	return 2 * median
}

// predictability returns the share of the odd rows' energy, beyond chance, that lies in the even rows' leading subspace.
func (d *data) predictability(a tensor.Matrix, rank int) float64 {
	if a.Rows < 2 {
		return 0
	}
	even := tensor.Matrix{Rows: a.Rows / 2, Cols: a.Cols, RowStride: 2 * a.Cols, ColStride: 1, Data: a.Data}
	odd := even
	odd.Data = a.Data[a.Cols:]
	captured, energy := linalg.Product(odd, d.leading(even, rank, 2)).Data, kernel.Dot(a.Data, a.Data)/2
	if energy == 0 {
		return 0
	}
	return kernel.Dot(captured, captured)/energy - float64(rank)/float64(a.Cols)
}

// seed returns a model with a zero core, whose factors lead in a clipped sample.
func (d *data) seed(clipped sample, rank []int) *tucker.Model {
	model := &tucker.Model{Core: tensor.New[float64](rank...)}
	for k, f := range clipped {
		model.Factors = append(model.Factors, d.leading(f.values, rank[k], 3))
	}
	return model
}

// grow returns an orthonormal model of the same tensor at a higher rank. Its new directions lead in the sample's
// residual, clipped at limit.
func (d *data) grow(ctx context.Context, model *tucker.Model, s sample, limit float64, rank []int) (*tucker.Model, error) {
	low, err := predict(ctx, model, s)
	if err != nil {
		return nil, err
	}
	grown := padded(model, rank)
	for k, f := range s.clipped(low, limit) {
		if known := model.Factors[k]; rank[k] > known.Cols {
			along := linalg.Product(f.values, known)
			kernel.Scale(along.Data, -1, along.Data)
			linalg.MulAdd(f.values, along, known.T())
			grown.Factors[k].ColRange(known.Cols, rank[k]).Copy(d.leading(f.values, rank[k]-known.Cols, 3))
		}
	}
	grown.Orthonormalize()
	return grown, nil
}

// padded returns the model at a rank no lower, with zeros in the new parts of its core and factors.
func padded(model *tucker.Model, rank []int) *tucker.Model {
	result := &tucker.Model{Core: tensor.New[float64](rank...)}
	result.Core.Write(tensor.Whole(model.Core.Shape), model.Core.Data)
	for k, factor := range model.Factors {
		if result.Factors = append(result.Factors, factor); !factor.IsZero() {
			result.Factors[k] = linalg.New(factor.Rows, rank[k])
			result.Factors[k].ColRange(0, factor.Cols).Copy(factor)
		}
	}
	return result
}

// feasible lowers each rank to its axis's length and to the product of the others, which no tensor can exceed.
func feasible(rank, shape []int) []int {
	rank = slices.Clone(rank)
	for k, size := range shape {
		rank[k] = min(rank[k], size)
	}
	for k := range rank {
		rank[k] = min(rank[k], tensor.Len(rank)/rank[k])
	}
	return rank
}

// freedom returns the number of free parameters of a Tucker model.
func freedom(rank, shape []int) float64 {
	total := float64(tensor.Len(rank))
	for k, r := range rank {
		total += float64(r) * float64(shape[k]-r)
	}
	return total
}
