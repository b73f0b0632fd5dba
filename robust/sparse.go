package robust

import (
	"context"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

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
