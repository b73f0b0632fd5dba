package kernel

import "slices"

// Band is the number of float64 values in a cache line.
const Band = 8

// GatherBands sets dst[i·stride+j] to src[origin+rows[i]+cols[j]], for whole bands of columns that lie far apart.
// It writes one cache line at a time, and has many loads wait for memory at once.
func GatherBands[T number](dst []float64, stride int, src []T, origin int, rows, cols []int) {
	const lead = 16 // rows between a prefetch and its use
	if len(rows) == 0 || len(cols) == 0 {
		return
	}
	_, _ = src[origin+slices.Min(rows)+slices.Min(cols)], src[origin+slices.Max(rows)+slices.Max(cols)]
	_ = dst[(len(rows)-1)*stride+len(cols)-1]
	band, wrapped, tail := new([Band]int), new([lead]int), max(0, len(rows)-lead)
	for ; len(cols) > 0; cols, dst = cols[Band:], dst[Band:] {
		for j := range band {
			band[j] = origin + cols[j]
		}
		// The last rows prefetch the first ones of the next band.
		for i := range len(rows) - tail {
			wrapped[i] = rows[i] + cols[min(Band, len(cols)-1)] - cols[0]
		}
		gatherBand(dst, stride, src, band, rows[:tail], rows[len(rows)-tail:])
		gatherBand(dst[tail*stride:], stride, src, band, rows[tail:], wrapped[:])
	}
}

func gatherBand[T number](dst []float64, stride int, src []T, c *[Band]int, rows, ahead []int) {
	if level != Portable && len(rows) > 0 {
		switch src := any(&src[0]).(type) {
		case *float64:
			bandFloat64Versions[level](&dst[0], stride, src, c, rows, ahead)
			return
		case *float32:
			bandFloat32Versions[level](&dst[0], stride, src, c, rows, ahead)
			return
		}
	}
	for i, row := range rows {
		d := (*[Band]float64)(dst[i*stride:])
		d[0], d[1], d[2], d[3] = float64(src[row+c[0]]), float64(src[row+c[1]]), float64(src[row+c[2]]), float64(src[row+c[3]])
		d[4], d[5], d[6], d[7] = float64(src[row+c[4]]), float64(src[row+c[5]]), float64(src[row+c[6]]), float64(src[row+c[7]])
	}
}

// Beside each row, these prefetch the band at the matching entry of ahead.
var (
	bandFloat64Versions versions[func(dst *float64, stride int, src *float64, cols *[Band]int, rows, ahead []int)]
	bandFloat32Versions versions[func(dst *float64, stride int, src *float32, cols *[Band]int, rows, ahead []int)]
)
