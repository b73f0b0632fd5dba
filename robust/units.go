package robust

import (
	"math"
	"slices"

	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
)

// A slice is in a unit of its own where its magnitudes hardly overlap a typical slice's: its median is several times
// the typical slice's upper decile, or its own upper decile is far below the typical median. Slices of one unit are
// often small, where a signal fades out, so the second margin is the wider.
const (
	largerUnit  = 4
	smallerUnit = 30
	// Where a typical slice itself spans more than this, as with peaks that fade to nothing, sizes say nothing of units.
	widestSlice = 1e4
)

// learn takes what the solvers need to know of the data from their first sample, and puts it in its units.
func (d *data) learn(s sample) {
	var visited, observed int
	d.integers = true
	s.visit(2048, func(mode, at int) {
		visited++
		if value := s[mode].values.Data[at]; !math.IsNaN(value) {
			observed++
			d.integers = d.integers && value == math.Trunc(value)
		}
	})
	d.observed = float64(max(observed, 1)) / float64(visited)
	d.learnt = true
	for k, f := range s {
		if d.units[k] == nil {
			d.units[k] = f.units()
		}
		d.divide(s, k)
	}
	values := s.finite()
	d.centre = stats.Median(values)
	for i, value := range values {
		values[i] = math.Abs(value - d.centre)
	}
	d.floor = math.Abs(d.centre)
	if values = slices.DeleteFunc(values, func(size float64) bool { return size <= 1e-14*d.floor }); len(values) > 0 {
		d.floor = stats.Quantile(values, 0.05)
	}
}

func informative(value float64) bool { return value != 0 && math.Abs(value) <= math.MaxFloat64 }

// finite returns some of the sample's finite entries.
func (s sample) finite() []float64 {
	values := make([]float64, 0, 2200)
	s.visit(2048, func(mode, at int) {
		if value := s[mode].values.Data[at]; math.Abs(value) <= math.MaxFloat64 {
			values = append(values, value)
		}
	})
	return values
}

// units returns the unit of each slice that the fibres cross, or nil if all share one.
func (f fibres) units() []float64 {
	const probes, depth, enough = 15, 256, 8
	sizes, size := make([]float64, 0, depth), f.values.Cols
	sizesOf := func(i int) []float64 {
		sizes = sizes[:0]
		for row := 0; row < f.values.Rows; row += 1 + f.values.Rows/depth {
			if value := f.values.Data[row*size+i]; informative(value) {
				sizes = append(sizes, math.Abs(value))
			}
		}
		return sizes
	}
	var medians, deciles []float64
	for i := 0; i < size; i += 1 + size/(probes+1) {
		if sizes := sizesOf(i); len(sizes) >= enough {
			medians, deciles = append(medians, stats.Median(sizes)), append(deciles, stats.Quantile(sizes, 0.9))
		}
	}
	typical := stats.Median(medians)
	if typical == 0 || stats.Median(deciles) > widestSlice*typical {
		return nil
	}
	high, low := largerUnit*stats.Median(deciles), typical/smallerUnit

	var apart []int
	for i := range size {
		// Two ordinary entries are enough to clear most slices.
		if a, b := math.Abs(f.values.Data[i]), math.Abs(f.values.Data[len(f.values.Data)-size+i]); min(a, b) > 4*low && max(a, b) < high/8 {
			continue
		}
		above, below := 0, 0
		for _, value := range sizesOf(i) {
			above, below = above+count(value > high), below+count(value < low)
		}
		if len(sizes) >= enough && (2*above > len(sizes) || 10*below > 9*len(sizes)) {
			apart = append(apart, i)
		}
	}
	if len(apart) == 0 {
		return nil
	}
	if 4*len(apart) >= size { // with so many units about, the nearer slices have their own too
		apart = tensor.Count(size)
	}
	units := slices.Repeat([]float64{1}, size)
	for _, i := range apart {
		if sizes := sizesOf(i); len(sizes) >= enough {
			// The bounds keep a tail that fades to nothing from being blown up, and products of units in range.
			units[i] = min(max(max(stats.Median(sizes), stats.Quantile(sizes, 0.9)/8)/typical, 1e-15), 1e15)
		}
	}
	return units
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
