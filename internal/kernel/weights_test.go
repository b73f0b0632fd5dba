package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// spoiled returns Gaussian numbers among which are NaN, infinities and huge values.
func spoiled(rng *rand.Rand, n int) []float64 {
	x := gaussian(rng, n)
	for i := range x {
		if kind := rng.IntN(16); kind < 4 {
			x[i] = []float64{math.NaN(), math.Inf(-1), 1e300, 1e60}[kind]
		}
	}
	return x
}

func positive(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(1 + rng.IntN(3))
	}
	return x
}

func TestCauchy(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		weights, low := gaussian(rng, n+9), gaussian(rng, n+9)
		Cauchy(weights, low[:n], spoiled(rng, n), positive(rng, n))
		return slices.Concat(weights, low)
	})
}

func TestBounded(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		low, c := gaussian(rng, n+9), Columns{positive(rng, n), positive(rng, n), positive(rng, n), gaussian(rng, n+9)}
		loss, weight := Bounded(low[:n], spoiled(rng, n), &c, 0.5, 3, 2, 0.25)
		return slices.Concat(low, c.Weights, []float64{loss, weight})
	})
}

func TestSubtractProductAndDivide(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		dst := gaussian(rng, n+9)
		SubtractProduct(dst[:n], gaussian(rng, n), gaussian(rng, n))
		Divide(dst[:n], dst, positive(rng, n))
		return dst
	})
}

func TestTallyAndKeepBeyond(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		e, inverse := spoiled(rng, n+9), positive(rng, n)
		seen, beyond, size := gaussian(rng, n+9), gaussian(rng, n+9), gaussian(rng, n+9)
		a, b, c := Tally(e[:n], inverse, seen, beyond, size, 0.5, 7)
		KeepBeyond(e[:n], inverse, 0.5)
		return slices.Concat(e, seen, beyond, size, []float64{a, b, c})
	})
}
