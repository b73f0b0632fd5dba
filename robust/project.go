package robust

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Project fits new samples, the slices of x along an axis, to a model whose other factors and core stay as they are.
// The result's factor along that axis holds their coefficients, or its core does if the axis is uncompressed.
// It streams over x, with the loss of Auto's refinement. Outliers and scores are judged by the noise of the model's own data.
func Project(ctx context.Context, x tensor.Source, model *tucker.Model, n Noise, axis int, s Settings) (*Result, error) {
	stored, order := tensor.Stored(x)
	back := tensor.Inverse(order)
	model, n, axis = model.Transposed(back).Clone(), n.Transposed(back), order[axis]
	f := &fitter{data: newData(stored, s, 3), journal: journal{limit: s.MaxIterations}}
	if rank := model.Rank(); model.Factors[axis].IsZero() {
		rank[axis] = f.shape[axis]
		model.Core = tensor.New[float64](rank...)
	} else {
		model.Factors[axis] = linalg.New(f.shape[axis], rank[axis])
	}
	known := make(profile, len(f.shape))
	f.only, f.known = axis, known
	for k := range known {
		if k != axis {
			known[k], f.units[k] = make([]float64, f.shape[k]), n.Units[k]
			for i, scale := range n.Scales[k] {
				known[k][i] = scale / n.Units[k][i]
			}
		}
	}
	sample, err := f.drawForNoise(ctx)
	if err != nil {
		return nil, err
	}
	r := refinement{data: f.data, sample: sample, slack: 1, cut: cutWidth}
	c, err := f.converge(ctx, r, scaled(model, f.units, -1))
	if err != nil {
		return nil, err
	}
	a, err := f.assess(ctx, c)
	if err != nil {
		return nil, err
	}
	a.Noise = n.withSamples(axis, a.Noise)
	return f.result(scaled(c.model, f.units, 1), c, a, order), nil
}

// withSamples returns the noise with new slices along an axis, in which some noise was measured. A sample's threshold
// and score must not depend on its batch, so it is judged as a typical one of the model's, allowing for its not having
// been fitted. Only where the model's own slices had different units can nothing but the batch tell theirs.
func (n Noise) withSamples(axis int, measured Noise) Noise {
	const unfitted = 3
	mixed, typical := slices.Max(n.Units[axis]) > 100*slices.Min(n.Units[axis]), stats.Median(slices.Clone(n.Baselines[axis]))
	scales, units, baselines := slices.Clone(measured.Scales[axis]), measured.Units[axis], slices.Clone(measured.Baselines[axis])
	for i := range scales {
		scales[i], baselines[i] = scales[i]*measured.Level/n.Level, baselines[i]*measured.Level/n.Level
		if !mixed {
			scales[i], baselines[i] = min(max(scales[i], 1), unfitted), typical
		}
	}
	for i, p := range n.Profiles() {
		*p = slices.Clone(*p)
		(*p)[axis] = [][]float64{scales, units, baselines}[i]
	}
	return n
}
