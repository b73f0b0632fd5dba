// Package rpca splits a matrix or tensor into a low-rank part and sparse outliers, from every entry.
// NaN is missing, and an infinity is one more outlier.
package rpca

import (
	"context"
	"math"
	"sync"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
)

// sample collects evenly spaced residuals of one pass over a tensor, from which thresholds take their scale.
type sample struct {
	shape []int
	step  int

	mu             sync.Mutex
	magnitudes     []float64
	taken, missing int
}

func newSample(shape []int) *sample {
	size := min(max(tensor.Len(shape)/32, 1024), 8192)
	return &sample{shape: shape, step: ints.NextCoprime(tensor.Len(shape)/size+1, tensor.Len(shape))}
}

// first returns the first of a block's entries that the sample takes.
func (s *sample) first(b tensor.Block) int { return (s.step - b.Position(s.shape, 0)%s.step) % s.step }

// add takes residuals from one block; a nil low is zero. It leaves out zeros that are fitted to within rounding,
// since a blank border says nothing of the noise.
func (s *sample) add(b tensor.Block, x, low []float64, rounding float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := s.first(b); i < len(x); i += s.step {
		size := math.Abs(x[i])
		if low != nil {
			size = math.Abs(x[i] - low[i])
		}
		if s.taken++; math.IsNaN(size) {
			s.missing++
		} else if size <= math.MaxFloat64 && (x[i] != 0 || size > rounding) {
			s.magnitudes = append(s.magnitudes, size)
		}
	}
}

// deviation returns that of Gaussian noise with the residuals' median magnitude, and empties the sample.
func (s *sample) deviation() float64 {
	median := stats.Median(s.magnitudes)
	s.magnitudes = s.magnitudes[:0]
	return median / stats.GaussianMagnitude(0.5)
}

// While a threshold is farAbove the residuals and L is still zero, it falls by the factor hurry.
const farAbove, hurry = 1000, 0.2

// survey returns the scale of x's nonzero entries, which is 0 if it has none, and the share that is not missing.
// The scale follows the larger entries, which in data with peaks are the signal. Where they are outliers,
// they are many enough to look like noise, and cost a few iterations.
func survey(ctx context.Context, x tensor.Source) (scale, observed float64, err error) {
	const enough = 32
	layout := x.Layout()
	s := newSample(layout.Shape)
	for {
		err := tensor.Stream(ctx, x, layout.Tiles(tensor.BlockEntries), func(_ int, b tensor.Block, values []float64) (any, error) {
			s.add(b, values, nil, 0)
			return nil, nil
		}, func(tensor.Block, any) error { return nil })
		if err != nil || len(s.magnitudes) >= enough || s.step == 1 {
			large := stats.Quantile(s.magnitudes, 0.95) / stats.GaussianMagnitude(0.95)
			return min(large, 1e6*s.deviation()), float64(max(1, s.taken-s.missing)) / float64(s.taken), err
		}
		s = &sample{shape: layout.Shape, step: (s.step + 63) / 64}
	}
}
