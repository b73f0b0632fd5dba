package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHardThreshold(t *testing.T) {
	low := []float64{1, 1, 1, 1, 1}
	if sum := HardThreshold(low, []float64{3, -2, math.NaN(), math.Inf(-1), 0}, 2); sum != 5 || !slices.Equal(low, []float64{3, 1, 1, 1, 0}) {
		t.Errorf("got %v and the sum %v", low, sum)
	}
	agree(t, func(rng *rand.Rand, n int) []float64 {
		low, x := gaussian(rng, n+9), gaussian(rng, n+9)
		x[rng.IntN(n+1)], x[rng.IntN(n+1)], x[rng.IntN(n+1)] = math.NaN(), math.Inf(1), -1e300
		return append(low, HardThreshold(low[:n], x, 1))
	})
}

func TestInlierProduct(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		rows, cols, rank := 1+rng.IntN(60), n+1, 1+n%11
		p := InlierProduct{Rows: rows, Cols: cols, Rank: rank, LdG: cols + 1, LdB: cols + 2, LdX: cols + 3, Limit: 2,
			G: gaussian(rng, rank*(cols+1)), B: gaussian(rng, rank*(cols+2)), X: gaussian(rng, rows*(cols+3)), Pairs: gaussian(rng, 2*rank*rows)}
		for _, bad := range []float64{math.NaN(), math.Inf(1), -1e300} {
			p.X[rng.IntN(len(p.X))] = bad
		}
		return append(p.G, p.Run())
	})
}
