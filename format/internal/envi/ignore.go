package envi

import (
	"context"
	"math"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/tensor"
)

// ignoring shows the header's "data ignore value" as a missing entry.
type ignoring struct {
	base  tensor.Source
	value float64
}

func ignore(src tensor.Source, value float64) tensor.Source {
	stored, order := tensor.Stored(src)
	return tensor.Transpose(ignoring{stored, src.Layout().Type.Round(value)}, order)
}

// Layout gives a type that can hold NaN as well as every stored value.
func (s ignoring) Layout() tensor.Layout {
	layout := s.base.Layout()
	if layout.Type == tensor.Float32 || layout.Type.Size() <= 2 {
		layout.Type = tensor.Float32
	} else {
		layout.Type = tensor.Float64
	}
	return layout
}

func (s ignoring) mark(dst, values []float64) {
	for i, value := range values {
		if dst[i] = value; value == s.value {
			dst[i] = math.NaN()
		}
	}
}

func (s ignoring) Read(b tensor.Block, buf []float64) ([]float64, error) {
	values, err := s.base.Read(b, buf)
	if err != nil {
		return nil, err
	}
	return buf[:len(values)], fault.Guard(func() error { s.mark(buf, values); return nil })
}

func (s ignoring) Gather(ctx context.Context, picks ...tensor.Pick) error {
	err := s.base.Gather(ctx, picks...)
	for _, p := range picks {
		s.mark(p.Dst, p.Dst[:len(p.Rows)*len(p.Cols)])
	}
	return err
}
