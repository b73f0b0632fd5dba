package tensor

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
)

// strided reads entries of type T that lie at any strides in memory, which may be a mapped file.
type strided[T Real] struct {
	data           []T
	origin         int
	shape, strides []int
	dtype          DType
	decode         func(T) float64 // nil where a Go conversion does it
	pager          Pager
}

func (s *strided[T]) Layout() Layout { return Layout{Shape: s.shape, Type: s.dtype} }

func (s *strided[T]) Read(b Block, buf []float64) ([]float64, error) {
	values := buf[:b.Len()]
	err := fault.Guard(func() error {
		own, isFloat64 := any(s.data).([]float64)
		for run := range b.Runs(s.strides) {
			from, dst := s.origin+run.Offset, values[run.At:run.At+run.Len]
			switch {
			case run.Step != 1 || s.decode != nil:
				for i := range dst {
					dst[i] = s.at(from + i*run.Step)
				}
			case !isFloat64:
				kernel.Widen(dst, s.data[from:from+run.Len])
			case run.Len == len(values):
				values = own[from : from+run.Len]
			default:
				copy(dst, own[from:])
			}
		}
		return nil
	})
	return values, err
}

func (s *strided[T]) at(offset int) float64 {
	if s.decode != nil {
		return s.decode(s.data[offset])
	}
	return float64(s.data[offset])
}

// gatherTask is the number of entries that one thread gathers at a time.
const gatherTask = 1 << 12

func (s *strided[T]) Gather(ctx context.Context, picks ...Pick) error {
	if s.pager != nil {
		return s.pager.Gather(ctx, picks, s.offset, s.gather)
	}
	return s.gather(ctx, picks...)
}

func (s *strided[T]) gather(ctx context.Context, picks ...Pick) error {
	plain := s.decode == nil && slices.Equal(s.strides, Strides(s.shape))
	var tasks []Pick
	for _, p := range picks {
		width := len(p.Cols)
		for from, rows := 0, max(1, gatherTask/max(1, width)); from < len(p.Rows); from += rows {
			tasks = append(tasks, Pick{p.Rows[from:min(from+rows, len(p.Rows))], p.Cols, p.Dst[from*width:]})
		}
	}
	return parallel.For(ctx, len(tasks), func(_, t int) error {
		p := tasks[t]
		for i, row := range p.Rows {
			dst := p.Dst[i*len(p.Cols):][:len(p.Cols)]
			if plain {
				data := s.data[s.origin:]
				for j, col := range p.Cols {
					dst[j] = float64(data[row+col])
				}
				continue
			}
			for j, col := range p.Cols {
				dst[j] = s.at(s.origin + offsetOf(s.shape, s.strides, row+col))
			}
		}
		return nil
	})
}
