package cur

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
)

// sample holds the entries of one draw, as they were read.
type sample struct {
	design
	axes []axisSample
	// core is R, with one row for each index of the first axis.
	core tensor.Matrix
}

// axisSample is the part of a sample that belongs to one axis.
type axisSample struct {
	// indices is Iₖ. starts is Jₖ, as the position of each fibre's first entry.
	indices, starts []int
	// where holds the index of each of Fiber's starts, one after another.
	where []int
	// along lists how far each entry of a fibre lies from its first.
	along []int
	// fibres is Cₖᵀ and cross is Uₖᵀ: each has one row for each fibre.
	fibres, cross tensor.Matrix
}

func newSample(d design) *sample {
	s := &sample{design: d, axes: make([]axisSample, len(d.shape))}
	s.core = linalg.New(d.indices[0], tensor.Len(d.indices[1:]))
	for k, stride := range tensor.Strides(d.shape) {
		s.axes[k] = axisSample{
			along:  grid([]int{0}, tensor.Count(d.shape[k]), stride),
			fibres: linalg.New(d.fibres[k], d.shape[k]),
			cross:  linalg.New(d.fibres[k], d.indices[k]),
		}
	}
	return s
}

// grid returns each of the positions moved to each of the indices of a further axis, in C order.
func grid(positions, indices []int, stride int) []int {
	moved := make([]int, 0, len(positions)*len(indices))
	for _, position := range positions {
		for _, i := range indices {
			moved = append(moved, position+i*stride)
		}
	}
	return moved
}

// through returns the starts of the fibres along an axis that pass through R.
func (s *sample) through(axis int) []int {
	starts := []int{0}
	for k, stride := range tensor.Strides(s.shape) {
		if k != axis {
			starts = grid(starts, s.axes[k].indices, stride)
		}
	}
	return starts
}

// draw chooses new indices and fibres, and reads them in one batch.
func (s *sample) draw(ctx context.Context, x tensor.Source, rng *rand.Rand) error {
	for k, size := range s.shape {
		s.axes[k].indices = random.Subset(rng, size, s.indices[k])
	}
	var picks []tensor.Pick
	strides := tensor.Strides(s.shape)
	for k, size := range s.shape {
		a := &s.axes[k]
		if s.sampling == Chidori {
			a.starts = s.through(k)
		} else {
			a.starts = random.Subset(rng, tensor.Len(s.shape)/size, s.fibres[k])
			a.where = a.where[:0]
			for j, column := range a.starts {
				a.starts[j] = column/strides[k]*size*strides[k] + column%strides[k]
				a.where = append(a.where, tensor.Index(s.shape, a.starts[j])...)
			}
		}
		picks = append(picks, tensor.Pick{Rows: a.starts, Cols: a.along, Dst: a.fibres.Data})
	}
	if s.sampling == Fiber {
		picks = append(picks, tensor.Pick{Rows: grid([]int{0}, s.axes[0].indices, strides[0]), Cols: s.through(0), Dst: s.core.Data})
	}
	if err := x.Gather(ctx, picks...); err != nil {
		return err
	}
	if last := s.axes[len(s.axes)-1]; s.sampling == Chidori {
		core := linalg.From(last.cross.Rows, last.cross.Cols, s.core.Data)
		err := parallel.Ranges(ctx, core.Rows, tensor.BlockEntries/last.fibres.Cols, func(_, from, to int) error {
			pickColumns(core.RowRange(from, to), last.fibres.RowRange(from, to), last.indices)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return parallel.For(ctx, len(s.axes), func(_, k int) error {
		s.setCross(k)
		return nil
	})
}

// setCross sets Uₖᵀ. With Chidori sampling that is an unfolding of R, which is far less to read than the fibres.
func (s *sample) setCross(axis int) {
	a := s.axes[axis]
	if s.sampling == Fiber {
		pickColumns(a.cross, a.fibres, a.indices)
		return
	}
	inner := tensor.Len(s.indices[axis+1:])
	if inner == 1 {
		copy(a.cross.Data, s.core.Data)
		return
	}
	for from := 0; from < a.cross.Rows; from += inner {
		a.cross.RowRange(from, from+inner).Copy(linalg.From(a.cross.Cols, inner, s.core.Data[from*a.cross.Cols:]).T())
	}
}

// columns returns Jₖ as columns of the unfolding X₍ₖ₎.
func (s *sample) columns(axis int) []int {
	stride, columns := tensor.Strides(s.shape)[axis], slices.Clone(s.axes[axis].starts)
	for j, start := range columns {
		columns[j] = start/(s.shape[axis]*stride)*stride + start%stride
	}
	return columns
}

func pickColumns(dst, src tensor.Matrix, columns []int) {
	for i := range src.Rows {
		to, from := dst.Row(i)[:len(columns)], src.Row(i)
		for j, column := range columns {
			to[j] = from[column]
		}
	}
}
