package robust

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// data is a tensor in its storage order, with each slice divided by its unit.
type data struct {
	x              tensor.Source
	shape, strides []int
	// learnt is set once the first sample has given the units, but for axes that had them, and the next four fields.
	learnt bool
	units  profile
	// integers is set where the first sample held only whole numbers.
	integers bool
	// centre is the data's median, and floor stands in for the signal where the low-rank part is constant.
	centre, floor float64
	// observed is the share of entries that are not missing.
	observed  float64
	tolerance float64
	// only, unless negative, is the one axis whose coefficients are fitted. Then known has the other axes' noise scales.
	only  int
	known profile
	rng   *rand.Rand
}

func newData(x tensor.Source, s Settings, stream uint64) *data {
	shape := x.Layout().Shape
	d := &data{observed: 1, only: -1, x: x, shape: shape, strides: tensor.Strides(shape), tolerance: s.Tolerance, rng: random.New(s.Seed, stream)}
	d.units = make(profile, len(shape))
	if d.tolerance == 0 {
		d.tolerance = defaultTolerance
	}
	return d
}

func (d *data) entries() int { return tensor.Len(d.shape) }

// fits reports whether the slices of an axis have parameters in the fit.
func (d *data) fits(axis int) bool { return d.only < 0 || d.only == axis }

// fittedShare returns the fit's free parameters for each observed entry, up to 1.
func (d *data) fittedShare(model *tucker.Model) float64 {
	parameters := freedom(model.Core.Shape, d.shape)
	if d.only >= 0 {
		if parameters = float64(len(model.Factors[d.only].Data)); parameters == 0 {
			parameters = float64(len(model.Core.Data))
		}
	}
	return min(parameters/(float64(d.entries())*d.observed), 1)
}

func (d *data) index(position, axis int) int { return position / d.strides[axis] % d.shape[axis] }

// profile holds a number for each slice of each axis. An entry's number is the product of its slices'.
// A nil axis stands for ones.
type profile [][]float64

func (p profile) at(axis, i int) float64 {
	if p == nil || p[axis] == nil {
		return 1
	}
	return p[axis][i]
}

func (p profile) allOnes() bool {
	return !slices.ContainsFunc(p, func(numbers []float64) bool { return numbers != nil })
}

// build returns the profile of a shape that has the given number for each slice.
func build(shape []int, number func(axis, i int) float64) profile {
	p := make(profile, len(shape))
	for k, size := range shape {
		p[k] = make([]float64, size)
		for i := range size {
			p[k][i] = number(k, i)
		}
	}
	return p
}

// across returns the product of the profile over every axis but one, at a position.
func (d *data) across(p profile, position, except int) float64 {
	product := 1.0
	for k, numbers := range p {
		if k != except && numbers != nil {
			product *= numbers[d.index(position, k)]
		}
	}
	return product
}

// scaled returns the model with each slice multiplied by its number to the power 1 or -1.
func scaled(model *tucker.Model, p profile, power float64) *tucker.Model {
	if p.allOnes() {
		return model
	}
	model = model.Clone()
	for k, numbers := range p {
		if numbers != nil {
			model.ScaleSlices(k, func(i int) float64 { return math.Pow(numbers[i], power) })
		}
	}
	return model
}

// fibres are some of the tensor's fibres along one mode, one in each row.
type fibres struct {
	mode   int
	starts []int
	values tensor.Matrix
}

// position returns where the fibres' entry number at lies in the tensor.
func (d *data) position(f *fibres, at int) int {
	return f.starts[at/f.values.Cols] + at%f.values.Cols*d.strides[f.mode]
}

// sample has fibres along every mode, so it has entries from every slice.
type sample []fibres

func (s sample) entries() int {
	total := 0
	for _, f := range s {
		total += len(f.values.Data)
	}
	return total
}

// gather reads the fibres with the given starts, in one batch.
func (d *data) gather(ctx context.Context, starts [][]int) (sample, error) {
	s, picks := make(sample, len(starts)), make([]tensor.Pick, len(starts))
	for k, size := range d.shape {
		s[k] = fibres{k, starts[k], linalg.New(len(starts[k]), size)}
		picks[k] = tensor.Pick{Rows: starts[k], Cols: tensor.Count(size), Dst: s[k].values.Data}
		for i := range size {
			picks[k].Cols[i] *= d.strides[k]
		}
	}
	if err := d.x.Gather(ctx, picks...); err != nil {
		return nil, err
	}
	if !d.learnt {
		d.learn(s)
		return s, nil
	}
	for k := range d.shape {
		d.divide(s, k)
	}
	return s, nil
}

// divide puts a sample in the units of one axis.
func (d *data) divide(s sample, axis int) {
	units := d.units[axis]
	if units == nil {
		return
	}
	for _, f := range s {
		for i, start := range f.starts {
			if row := f.values.Row(i); f.mode == axis {
				kernel.Divide(row, row, units)
			} else {
				kernel.Scale(row, 1/units[d.index(start, axis)], row)
			}
		}
	}
}

// predict returns the model's values on a sample's fibres.
func predict(ctx context.Context, model *tucker.Model, s sample) (sample, error) {
	low := slices.Clone(s)
	for k, f := range s {
		low[k].values = model.Coefficients(k, f.starts)
		if factor := model.Factors[k]; !factor.IsZero() {
			coefficients := low[k].values
			low[k].values = linalg.New(len(f.starts), factor.Rows)
			if err := linalg.ParallelMul(ctx, low[k].values, coefficients, factor.T()); err != nil {
				return nil, err
			}
		}
	}
	return low, nil
}

// thin returns a step that visits about count of n entries, laid out in rows of a given length, and all columns alike.
func thin(n, count, length int) int { return ints.NextCoprime(max(1, n/count), length) }

// visit calls f on about count entries of the sample, equally many from each mode.
func (s sample) visit(count int, f func(mode, at int)) {
	for k, fibres := range s {
		n := len(fibres.values.Data)
		for at, step := 0, thin(n, count/len(s)+1, fibres.values.Cols); at < n; at += step {
			f(k, at)
		}
	}
}
