package robust

import (
	"context"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// threshold is the number of deviations past which a residual is an outlier. Gaussian noise gets there once in 16,000.
const threshold = 4

// Noise describes the residuals of inliers. An entry's deviation is Level times the Scales of its slices.
type Noise struct {
	Level float64
	// Signal is the standard deviation of the low-rank part, in the unit of Level.
	Signal float64
	Scales [][]float64
	// Units holds the unit of each slice: 1, unless its values are on another scale than the rest.
	Units [][]float64
	// Baselines holds the scale at which each slice would score 1.
	Baselines [][]float64
}

// Profiles returns the fields that hold a number for each slice of each axis.
func (n *Noise) Profiles() []*[][]float64 { return []*[][]float64{&n.Scales, &n.Units, &n.Baselines} }

// Transposed returns the noise whose axis k is axis order[k] of n.
func (n Noise) Transposed(order []int) Noise {
	for _, p := range n.Profiles() {
		*p = tensor.Permute(*p, order)
	}
	return n
}

// Pick returns the noise of the slices with the given indices along an axis.
func (n Noise) Pick(axis int, indices []int) Noise {
	for _, p := range n.Profiles() {
		*p = pickSlices(*p, axis, indices)
	}
	return n
}

// Sparse returns x less the model where that is past the noise's threshold, and zero elsewhere and where x is missing.
// Its entries are computed as they are read.
func Sparse(x tensor.Source, model *tucker.Model, n Noise) tensor.Source {
	stored, order := tensor.Stored(x)
	back := tensor.Inverse(order)
	return tensor.Transpose(&sparse{stored, model.Transposed(back), n.Transposed(back).inverseThresholds()}, order)
}

type sparse struct {
	x       tensor.Source
	model   *tucker.Model
	inverse profile
}

func (s *sparse) Layout() tensor.Layout {
	layout := s.x.Layout()
	layout.Type = tensor.Float64
	return layout
}

func (s *sparse) Read(b tensor.Block, buf []float64) ([]float64, error) {
	scratch := tensor.Borrow()
	defer scratch.Return()
	values, err := s.x.Read(b, scratch.Take(b.Len()))
	if err != nil {
		return nil, err
	}
	e, _ := s.model.Read(b, buf)
	if err := fault.Guard(func() error { kernel.Combine(e, 1, values, -1, e); return nil }); err != nil {
		return nil, err
	}
	g := newGrid(b)
	rows, columns := g.spread(s.inverse, 1, times, scratch)
	for i, inverse := range rows {
		kernel.KeepBeyond(e[i*g.cols:][:g.cols], columns, inverse)
	}
	return e, nil
}

func (s *sparse) Gather(ctx context.Context, picks ...tensor.Pick) error {
	if err := s.x.Gather(ctx, picks...); err != nil {
		return err
	}
	d := newData(s.x, Settings{}, 0)
	for _, p := range picks {
		positions := p.Positions()
		e, other := p.Dst[:len(positions)], make([]float64, len(positions))
		if err := s.model.Gather(ctx, tensor.Scattered(positions, other)); err != nil {
			return err
		}
		kernel.AddScaled(e, -1, other)
		for i, position := range positions {
			other[i] = d.across(s.inverse, position, -1)
		}
		kernel.KeepBeyond(e, other, 1)
	}
	return nil
}
