package robust

import (
	"context"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Project fits new samples, the slices of x along an axis, to a model whose other factors and core stay as they are.
// The result's factor along that axis holds their coefficients, or its core does if the axis is uncompressed.
// It streams over x, with the loss of Auto's refinement. The noise is that of the model's own data, and so is the
// result's Level, unless the new samples are noisier: then their Scales say so.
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
	measured := a.Noise
	measured.Scales = build(f.shape, func(k, i int) float64 { return a.Noise.Scales[k][i] * max(1, a.Noise.Level/n.Level) })
	for i, p := range n.Profiles() { // Transposed has copied these
		(*p)[axis] = (*measured.Profiles()[i])[axis]
	}
	a.Noise = n
	return f.result(scaled(c.model, f.units, 1), c, a, order), nil
}
