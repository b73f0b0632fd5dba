package cur

import (
	"cmp"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
)

// schedule is the threshold ζ as it falls.
//
// An entry of L whose error exceeds ζ is taken for an outlier and no longer corrected. So ζ must stay above both the
// noise and the largest error that is left.
type schedule struct {
	value, first float64
	// scale is the root mean square of the entries within the first threshold.
	scale float64
	// decay is γ, or 0 to follow the fit.
	decay float64
	// held counts the iterations since ζ was at mark, while the noise kept it from falling much further.
	held int
	mark float64

	magnitudes []float64
	moved      tensor.Buffer
}

const (
	// peakMargin is the first threshold over the estimate of L's large entries.
	peakMargin                 = 4
	fastestDecay, slowestDecay = 0.7, 0.95
	// motionMargin times the last step's largest change bounds the error that is left, if steps shrink by a quarter.
	motionMargin = 3
	// noiseQuantile is low enough to lie among the inliers.
	noiseQuantile = 0.35
	// ζ dips to one multiple of the noise's deviation, then rests at another.
	dipMargin, dipIterations   = 1, 6
	restMargin, restIterations = 4, 8
)

func newSchedule(s *solver, settings RobustSettings) *schedule {
	t := &schedule{value: settings.Threshold, decay: settings.Decay}
	if t.value == 0 {
		t.value = peakMargin * s.peak()
	}
	// Squares of anything larger could overflow.
	t.value = min(t.value, 1e140)
	t.first = t.value
	kept := slices.DeleteFunc(t.residuals(s), func(size float64) bool { return size > t.value })
	t.scale, t.mark = cmp.Or(kernel.Norm(kept)/math.Sqrt(float64(max(len(kept), 1))), t.value, 1), t.value
	return t
}

// lower moves to the next iteration's threshold.
//
// A dense residual may be noise, or the work of outliers that are still within ζ. So ζ first dips into it, which
// clears the second kind away. If the residual stays, ζ rises clear of it for the last iterations.
func (t *schedule) lower(s *solver) {
	noise := stats.Quantile(t.residuals(s), noiseQuantile) / stats.GaussianMagnitude(noiseQuantile)
	if t.held++; t.held > dipIterations {
		t.value = min(t.first, restMargin*noise)
		return
	}
	next := t.decay * t.value
	if t.decay == 0 {
		next = min(max(fastestDecay*t.value, motionMargin*t.motion(s)), slowestDecay*t.value)
	}
	t.value = min(t.value, max(next, dipMargin*noise))
	if t.value > 2*dipMargin*noise || t.value < 0.8*t.mark {
		t.held, t.mark = 0, t.value
	}
}

// atNoise reports whether ζ has come to rest on a dense residual.
func (t *schedule) atNoise() bool { return t.held >= dipIterations+restIterations }

// residuals returns |X − L| at a few hundred entries spread over the fibres. It leaves out missing entries, and exact
// zeros, which come from empty slices and say nothing of the rest.
func (t *schedule) residuals(s *solver) []float64 {
	const count, golden = 512, 0x9e3779b97f4a7c15
	t.magnitudes = t.magnitudes[:0]
	for k := range s.modes {
		p, each := s.modes[k].fibres, count/len(s.modes)
		for i := range each {
			column := (uint64(i+1) * golden >> 40) * uint64(p.seen.Cols) >> 24
			if size := math.Abs(p.residual(i*p.seen.Rows/each, int(column))); size > 0 {
				t.magnitudes = append(t.magnitudes, size)
			}
		}
	}
	return t.magnitudes
}

// motion returns the largest change that the last step made to L, on the fibres where L is largest.
func (t *schedule) motion(s *solver) (largest float64) {
	for k := range s.modes {
		coefficients, starts := s.modes[k].fibres.coefficients, []int(nil)
		for c := range min(coefficients.Cols, 8) {
			strongest := 0
			for j := range coefficients.Rows {
				if math.Abs(coefficients.At(j, c)) > math.Abs(coefficients.At(strongest, c)) {
					strongest = j
				}
			}
			starts = append(starts, s.axes[k].starts[strongest])
		}
		moved, earlier := linalg.From(len(starts), s.shape[k], t.moved.Take(len(starts)*s.shape[k])), s.before.Coefficients(k, starts)
		kernel.Scale(earlier.Data, -1, earlier.Data)
		linalg.Mul(moved, s.model.Coefficients(k, starts), s.modes[k].factor)
		linalg.MulAdd(moved, earlier, s.before.Factors[k].T())
		for _, change := range moved.Data {
			if math.Abs(change) > largest {
				largest = math.Abs(change)
			}
		}
	}
	return largest
}

// peak estimates the size of L's large entries from medians alone, which outliers cannot move: the typical magnitude,
// times the factor by which large slices exceed typical ones along each axis.
func (s *sample) peak() float64 {
	const mostSlices, mostFibres, large = 128, 32, 0.95
	const scatter = 3 // for the tail within a slice
	var typical, medians, slice, all []float64
	spread := 1.0
	for _, a := range s.axes {
		medians = medians[:0]
		for i := 0; i < a.fibres.Cols; i += (a.fibres.Cols-1)/mostSlices + 1 {
			slice = stats.AppendMagnitudes(slice[:0], a.fibres.Data[i:], a.fibres.Cols*((a.fibres.Rows-1)/mostFibres+1))
			if median := stats.Median(slice); median > 0 && median <= math.MaxFloat64 {
				medians = append(medians, median)
			}
		}
		if len(medians) > 0 {
			typical = append(typical, stats.Median(medians))
			spread *= stats.Quantile(medians, large) / stats.Median(medians)
		}
	}
	if len(typical) == len(s.axes) {
		return stats.Median(typical) * (spread + scatter)
	}
	// Most of every slice is zero, so judge from what is not.
	for _, a := range s.axes {
		for _, value := range a.fibres.Data {
			if size := math.Abs(value); size > 0 && size <= math.MaxFloat64 {
				all = append(all, size)
			}
		}
	}
	return stats.Median(all) * math.Exp2(float64(len(s.axes)))
}
