package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestResiduals(t *testing.T) {
	x, low := []float64{1.5, 4, -4, math.NaN(), math.Inf(1), math.Inf(-1)}, slices.Repeat([]float64{1}, 6)
	for _, c := range []struct {
		run  func(dst, x, low []float64, limit float64) float64
		want []float64
	}{{ClipResidual, []float64{0.5, 2, -2, 0, 2, -2}}, {KeepResidual, []float64{0.5, 0, 0, 0, 0, 0}}} {
		EachLevel(func(l Level) {
			if got := make([]float64, 6); c.run(got, x, low, 2) != Dot(c.want, c.want) || !slices.Equal(got, c.want) {
				t.Errorf("%v: got %v, want %v", l, got, c.want)
			}
		})
		agree(t, func(rng *rand.Rand, n int) []float64 {
			dst := gaussian(rng, n+9)
			return append(dst, c.run(dst[:n], gaussian(rng, n), dst, 1))
		})
	}
}
