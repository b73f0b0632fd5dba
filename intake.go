package tensift

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
)

// intake is the input as methods read it: counted, with NaN for each missing entry, and in a safe unit.
type intake struct {
	tensor.Source
	mask    tensor.Source
	missing *float64
	unit    float64
	// refuse, if set, makes the error for a value at a position that is not finite.
	refuse  func(value float64, position int) error
	entries atomic.Int64
}

// newIntake returns x in the arrangement's storage order.
func newIntake(x tensor.Source, a arrangement, o *Options) (*intake, error) {
	stored, err := a.stored(x)
	if err != nil {
		return nil, err
	}
	in := &intake{Source: stored, missing: o.Missing, unit: 1}
	if o.Mask != nil {
		in.mask, err = a.stored(o.Mask)
	}
	return in, err
}

// refusal explains why a method that is not robust stopped at an entry.
func refusal(name string, a arrangement) func(value float64, position int) error {
	return func(value float64, position int) error {
		if math.IsNaN(value) {
			return fmt.Errorf("entry %v is missing, and method %s cannot take missing values: method auto can", a.inputIndex(position), name)
		}
		return fmt.Errorf("entry %v is infinite, which method %s cannot take: method auto treats it as an outlier", a.inputIndex(position), name)
	}
}

func (in *intake) changes() bool { return in.mask != nil || in.missing != nil || in.unit != 1 }

func (in *intake) convert(dst, values, mask []float64) {
	for i, value := range values {
		if mask != nil && mask[i] != 0 || in.missing != nil && value == *in.missing {
			value = math.NaN()
		}
		dst[i] = value / in.unit
	}
}

// firstRefused returns the index of the first value that the method cannot take, or -1.
func (in *intake) firstRefused(values []float64) int {
	if in.refuse == nil || kernel.Dot(values, values) <= math.MaxFloat64 {
		return -1
	}
	return slices.IndexFunc(values, func(value float64) bool { return math.IsNaN(value - value) })
}

func (in *intake) Read(b tensor.Block, buf []float64) ([]float64, error) {
	in.entries.Add(int64(b.Len()))
	values, err := in.Source.Read(b, buf)
	if err != nil {
		return nil, err
	}
	var mask []float64
	if in.mask != nil {
		scratch := tensor.Borrow()
		defer scratch.Return()
		if mask, err = in.mask.Read(b, scratch.Take(b.Len())); err != nil {
			return nil, err
		}
	}
	err = fault.Guard(func() error {
		if in.changes() {
			in.convert(buf, values, mask)
			values = buf[:len(values)]
		}
		if i := in.firstRefused(values); i >= 0 {
			return in.refuse(values[i], b.Position(in.Layout().Shape, i))
		}
		return nil
	})
	return values, err
}

func (in *intake) Gather(ctx context.Context, picks ...tensor.Pick) error {
	if err := in.Source.Gather(ctx, picks...); err != nil {
		return err
	}
	for _, p := range picks {
		values := p.Dst[:len(p.Rows)*len(p.Cols)]
		in.entries.Add(int64(len(values)))
		var mask []float64
		if in.mask != nil {
			mask = make([]float64, len(values))
			if err := in.mask.Gather(ctx, tensor.Pick{Rows: p.Rows, Cols: p.Cols, Dst: mask}); err != nil {
				return err
			}
		}
		if in.changes() {
			in.convert(values, values, mask)
		}
		if i := in.firstRefused(values); i >= 0 {
			return in.refuse(values[i], p.Positions()[i])
		}
	}
	return nil
}

// chooseUnit rescales data so large or small that their squares would leave the range of float64.
func (in *intake) chooseUnit(ctx context.Context) error {
	layout := in.Layout()
	if layout.Type != tensor.Float64 {
		return nil
	}
	const probes, length, safeExponent = 8, 16, 100
	tiling := tensor.Consecutive(layout.Shape, length)
	var magnitudes []float64
	// Further rounds look between the earlier probes, for data that are mostly zero or missing.
	for count := probes; len(magnitudes) < length && count <= 1<<15 && count < 16*probes*tiling.Len(); count *= 16 {
		var positions []int
		for i := range min(count, tiling.Len()) {
			block := tiling.At(int((float64(i) + 0.37) / float64(min(count, tiling.Len())) * float64(tiling.Len())))
			positions = append(positions, block.Positions(layout.Shape)...)
		}
		values := make([]float64, len(positions))
		if err := in.Gather(ctx, tensor.Scattered(positions, values)); err != nil {
			return err
		}
		for _, value := range values {
			if size := math.Abs(value); size > 0 && size <= math.MaxFloat64 {
				magnitudes = append(magnitudes, size)
			}
		}
	}
	if len(magnitudes) > 0 {
		if _, exponent := math.Frexp(stats.Median(magnitudes)); max(exponent, -exponent) > safeExponent {
			in.unit = math.Ldexp(0.5, exponent)
		}
	}
	return nil
}
