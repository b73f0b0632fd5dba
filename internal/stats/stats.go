// Package stats finds sums and means, and quantiles by selection.
package stats

import "math"

// Sum adds x from first to last, so its rounding does not depend on where x lies in memory, as that of gonum's does.
func Sum(x []float64) (total float64) {
	for _, value := range x {
		total += value
	}
	return total
}

// Mean returns the mean of x, or 0 if x is empty.
func Mean(x []float64) float64 { return Sum(x) / float64(max(1, len(x))) }

// Quantile returns the value below which a share q of x lies, or 0 if x is empty. It reorders x, which must hold no NaN.
func Quantile(x []float64, q float64) float64 {
	if len(x) == 0 {
		return 0
	}
	k := min(int(q*float64(len(x))), len(x)-1)
	for len(x) > 1 {
		a, b, c := x[len(x)/4], x[len(x)/2], x[len(x)*3/4]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(x, pivot)
		if k < below {
			x = x[:below]
			continue
		}
		if below == 0 { // split off the values equal to the pivot, or ties would never end
			if below = partition(x, math.Nextafter(pivot, math.Inf(1))); k < below || below == 0 {
				return pivot
			}
		}
		x, k = x[below:], k-below
	}
	return x[0]
}

// partition moves the values below pivot to the front, without a branch on the data, and returns their number.
func partition(x []float64, pivot float64) int {
	below := 0
	for i, value := range x {
		x[i], x[below] = x[below], value
		step := 0
		if value < pivot {
			step = 1
		}
		below += step
	}
	return below
}

// Median is Quantile at one half.
func Median(x []float64) float64 { return Quantile(x, 0.5) }

// AppendMagnitudes appends |x[0]|, |x[step]|, |x[2·step]|, … to dst, leaving out NaN.
func AppendMagnitudes(dst, x []float64, step int) []float64 {
	for i := 0; i < len(x); i += step {
		if !math.IsNaN(x[i]) {
			dst = append(dst, math.Abs(x[i]))
		}
	}
	return dst
}

// GaussianMagnitude returns the q-quantile of |z| for a standard normal z. Dividing the same quantile of
// absolute residuals by it estimates their deviation.
func GaussianMagnitude(q float64) float64 { return math.Sqrt2 * math.Erfinv(q) }
