package tensor

import (
	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/kernel"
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
