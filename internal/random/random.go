// Package random makes the seeded generators and index samples that solvers draw from.
package random

import (
	"math/rand/v2"
	"slices"
)

// New returns the generator for a seed. Each stream of one seed is independent of the others.
func New(seed, stream uint64) *rand.Rand {
	// PCG's first outputs are alike for nearby seeds, so they seed a second generator.
	mixer := rand.NewPCG(seed+0x9e3779b97f4a7c15, stream*0xbf58476d1ce4e5b9+1)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

// Subset returns min(count, n) distinct integers below n, uniformly, in rising order.
func Subset(rng *rand.Rand, n, count int) []int {
	count = min(count, n)
	picked := make([]int, 0, count)
	if 4*count > n {
		for i := 0; len(picked) < count; i++ {
			if rng.IntN(n-i) < count-len(picked) {
				picked = append(picked, i)
			}
		}
	}
	for len(picked) < count {
		for len(picked) < count {
			picked = append(picked, rng.IntN(n))
		}
		slices.Sort(picked)
		picked = slices.Compact(picked)
	}
	return picked
}
