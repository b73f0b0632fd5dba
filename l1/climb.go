package l1

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/internal/random"
)

// team is the number of starts that share each pass over the slabs.
const team = 8

// climb runs a team of random starts through the fixed-point iteration bᵢ ← sign(uᵀXᵢv), (u, v) ← a power step on
// Σ bᵢXᵢ, and returns the best pair of each. It takes one step even if ctx has ended.
//
// The plain iteration stops at once on noisy data, because each slab pulls u and v towards its own sign. So the first
// steps take that pull off, as a bit flip does, and add noise that fades.
func (s slabs) climb(ctx context.Context, rng *rand.Rand, lengths []float64, hotSteps int) []pair {
	size, chunk := s.rows.Cols, max(s.perTask(), 16)
	signs, outers, sums := linalg.New(s.count(), team), linalg.New(team, size), linalg.New(team, size)
	projections := linalg.New(min(chunk, s.count()), team)
	u, v := linalg.Gaussian(rng, team, s.short), linalg.Gaussian(rng, team, s.long)
	best, sigma := make([]pair, team), make([]float64, team)
	for j := range team {
		normalize(u.Row(j))
		normalize(v.Row(j))
	}
	// A slab of length 1 projects to about spread, and pulls its own projection up by about pull/σ.
	spread, pull := 1/math.Sqrt(float64(size)), 0.75*(1/float64(s.short)+1/float64(s.long))
	const coldSteps = 8
	for step := 0; step < hotSteps+coldSteps && (step == 0 || ctx.Err() == nil); step++ {
		var values, heats, pulls [team]float64
		for j := range team {
			linalg.Mul(linalg.From(s.short, s.long, outers.Row(j)), column(u.Row(j)), column(v.Row(j)).T())
			if step < hotSteps && sigma[j] > 0 {
				heat := float64(j+2) / 5 * (1 - float64(step)/float64(hotSteps)) // each start has its own
				heats[j], pulls[j] = heat*spread/math.MaxInt8, pull/sigma[j]
			}
		}
		clear(sums.Data)
		for from := 0; from < s.count(); from += chunk {
			to := min(from+chunk, s.count())
			linalg.Mul(projections.RowRange(0, to-from), s.rows.RowRange(from, to), outers.T())
			for i := from; i < to; i++ {
				row, noise, length := signs.Row(i), rng.Uint64(), lengths[i]
				for j, p := range projections.Row(i - from) {
					values[j] += math.Abs(p)
					row[j] = p + length*(heats[j]*float64(int8(noise>>(8*j)))-length*pulls[j]*row[j])
				}
			}
			block := signs.Data[from*team : to*team]
			kernel.Signs(block, block)
			linalg.MulAdd(sums, signs.RowRange(from, to).T(), s.rows.RowRange(from, to))
		}
		for j := range team {
			if step == 0 || values[j] > best[j].value {
				best[j] = pair{append(best[j].u[:0], u.Row(j)...), append(best[j].v[:0], v.Row(j)...), values[j]}
			}
			sigma[j] = powerStep(linalg.From(s.short, s.long, sums.Row(j)), u.Row(j), v.Row(j), outers.Row(j))
		}
	}
	return best
}

// powerStep moves u and v towards the leading pair of A, and returns uᵀ·A·v. It leaves them where Aᵀ·u is zero.
func powerStep(a linalg.Matrix, u, v, scratch []float64) float64 {
	image := scratch[:len(v)]
	if kernel.MixRows(image, u, a.Data); normalize(image) == 0 {
		return 0
	}
	copy(v, image)
	mulVector(u, a, v)
	return normalize(u)
}

// signsAt returns the signs that are best for a pair.
func (s slabs) signsAt(p pair) []float64 {
	signs := s.project(p)
	kernel.Signs(signs, signs)
	return signs
}

func byValue(a, b pair) int { return cmp.Compare(b.value, a.value) }

// quickStart returns a good pair from one team of starts.
func (s slabs) quickStart(ctx context.Context, seed uint64) pair {
	best := slices.MinFunc(s.climb(ctx, random.New(seed, uint64(s.count())), s.lengths(), min(s.count()/2, 12)), byValue)
	return new(spectrum).leading(s.sum(s.signsAt(best)))
}

// manyStarts climbs from more and more starts until enough of them agree on the best, and finishes the best few by
// bit flipping. If ctx ends, it returns the best so far with the error.
func (s slabs) manyStarts(ctx context.Context, seed uint64) (rankOne, error) {
	const teams, agreeing, finalists = 4, 24, 3
	const budget = 1 << 28 // the entries that each team may read, over all its steps
	steps := max(32, budget/len(s.rows.Data))
	rounds, hotSteps := min(12, max(1, steps/80)), min(80, steps, 4*s.count())
	var found []pair
	lengths := s.lengths()
	for round := 0; round < rounds && (round == 0 || ctx.Err() == nil); round++ {
		var results [teams][]pair
		_ = parallel.For(context.WithoutCancel(ctx), teams, func(_, i int) error { // no task fails
			results[i] = s.climb(ctx, random.New(seed, uint64(1<<32+round*teams+i)), lengths, hotSteps)
			return nil
		})
		found = append(found, slices.Concat(results[:]...)...)
		slices.SortStableFunc(found, byValue)
		progress.Report(ctx, "trying starts", round+1, rounds)
		if found = found[:teams*team]; alike(found[0], found[agreeing-1]) {
			break
		}
	}
	best := rankOne{pair: found[0]}
	f, err := newFlipper(ctx, s)
	found = slices.CompactFunc(found, alike)
	for i := 0; i < min(finalists, len(found)) && err == nil; i++ {
		var polished rankOne
		if polished, err = f.run(ctx, s.signsAt(found[i]), nil); i == 0 || polished.value > best.value {
			best = polished
		}
	}
	return best, err
}

// alike reports whether two climbs seem to have reached the same summit.
func alike(a, b pair) bool { return math.Abs(a.value-b.value) <= 1e-5*a.value }
