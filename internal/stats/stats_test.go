package stats

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestQuantileMatchesSorting(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		x, q := rapid.SliceOfN(value, 1, 200).Draw(t, "x"), rapid.Float64Range(0, 1).Draw(t, "q")
		want := slices.Sorted(slices.Values(x))[min(int(q*float64(len(x))), len(x)-1)]
		if got := Quantile(x, q); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
