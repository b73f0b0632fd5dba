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
	"github.com/tensift/tensift/tensor"
)

// team is the number of starts that share each pass over the slabs.
const team = 8

// climbers are a team of starts, with one row for each.
type climbers struct {
	slabs
	lengths []float64
	u, v    linalg.Matrix
	outers  linalg.Matrix // u·vᵀ
	signs   linalg.Matrix // one row for each slab
	// heats and pulls scale the noise that a start adds to uᵀXᵢv, and the part of it that it takes off.
	heats, pulls [team]float64
}

// climb runs a team of random starts through the fixed-point iteration bᵢ ← sign(uᵀXᵢv), (u, v) ← a power step on
// Σ bᵢXᵢ, and returns the best pair of each. It takes one step even if ctx has ended.
//
// The plain iteration stops at once on noisy data, because each slab pulls u and v towards its own sign. So the hot
// steps take that pull off, as a bit flip does, and add noise that fades. They end early if all starts come together.
func (s slabs) climb(ctx context.Context, rng *rand.Rand, lengths []float64, hotSteps int) []pair {
	c := climbers{slabs: s, lengths: lengths, outers: linalg.New(team, s.rows.Cols), signs: linalg.New(s.count(), team),
		u: linalg.Gaussian(rng, team, s.short), v: linalg.Gaussian(rng, team, s.long)}
	for j := range team {
		normalize(c.u.Row(j))
		normalize(c.v.Row(j))
	}
	// A slab of length 1 projects to about spread, and pulls its own projection up by about pull/σ.
	spread, pull := 1/math.Sqrt(float64(s.rows.Cols)), 0.75*(1/float64(s.short)+1/float64(s.long))
	const coldSteps = 30
	best, sums := make([]pair, team), linalg.New(team, s.rows.Cols)
	for step, rising := 0, true; step < hotSteps+coldSteps && rising && (step == 0 || ctx.Err() == nil); step++ {
		values := c.pass(ctx, sums, rng.Uint64())
		if rising = step <= hotSteps; c.together() {
			hotSteps = min(hotSteps, step)
		}
		for j, value := range values {
			if rising = rising || value > best[j].value*(1+1e-5); step == 0 || value > best[j].value {
				best[j] = pair{append(best[j].u[:0], c.u.Row(j)...), append(best[j].v[:0], c.v.Row(j)...), value}
			}
			sigma := powerStep(linalg.From(s.short, s.long, sums.Row(j)), c.u.Row(j), c.v.Row(j), c.outers.Row(j))
			if c.heats[j], c.pulls[j] = 0, 0; step+1 < hotSteps && sigma > 0 {
				heat := float64(j+2) / 5 * (1 - float64(step+1)/float64(hotSteps)) // each start has its own
				c.heats[j], c.pulls[j] = heat*spread/math.MaxInt8, pull/sigma
			}
		}
	}
	return best
}

func (c *climbers) together() bool {
	for j := 1; j < team; j++ {
		if math.Abs(kernel.Dot(c.u.Row(0), c.u.Row(j))*kernel.Dot(c.v.Row(0), c.v.Row(j))) < 0.99 {
			return false
		}
	}
	return true
}

// pass gives each start new signs, and sets its row of sums to Σ bᵢXᵢ. It returns the objectives at u and v.
func (c *climbers) pass(ctx context.Context, sums linalg.Matrix, seed uint64) (values [team]float64) {
	for j := range team {
		linalg.Mul(linalg.From(c.short, c.long, c.outers.Row(j)), column(c.u.Row(j)), column(c.v.Row(j)).T())
	}
	clear(sums.Data)
	perTask := max(8*c.perTask(), 16*team)
	if c.count() <= perTask {
		return c.passOver(0, c.count(), sums, seed)
	}
	type part struct {
		sums   *tensor.Buffer
		values [team]float64
	}
	_ = parallel.Ordered(context.WithoutCancel(ctx), (c.count()-1)/perTask+1, func(_, i int) (part, error) { // no task fails
		held := tensor.Borrow()
		clear(held.Take(len(sums.Data)))
		return part{held, c.passOver(i*perTask, min(c.count(), (i+1)*perTask), linalg.From(team, sums.Cols, *held), seed)}, nil
	}, func(_ int, p part) error {
		kernel.AddScaled(sums.Data, 1, *p.sums)
		kernel.AddScaled(values[:], 1, p.values[:])
		p.sums.Return()
		return nil
	})
	return values
}

func (c *climbers) passOver(first, last int, sums linalg.Matrix, seed uint64) (values [team]float64) {
	held, chunk, rng := tensor.Borrow(), max(c.perTask(), 16), rand.NewPCG(seed, uint64(first))
	defer held.Return()
	for from := first; from < last; from += chunk {
		to := min(from+chunk, last)
		projections, rows := linalg.From(to-from, team, held.Take((to-from)*team)), c.rows.RowRange(from, to)
		linalg.Mul(projections, rows, c.outers.T())
		signs := c.signs.Data[from*team : to*team]
		for i, length := range c.lengths[from:to] {
			row, noise := signs[i*team:][:team], rng.Uint64()
			for j, p := range projections.Data[i*team:][:team] {
				values[j] += math.Abs(p)
				row[j] = p + length*(c.heats[j]*float64(int8(noise>>(8*j)))-length*c.pulls[j]*row[j])
			}
		}
		kernel.Signs(signs, signs)
		linalg.MulAdd(sums, c.signs.RowRange(from, to).T(), rows)
	}
	return values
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
	return s.settle(best)
}

// settle takes one exact fixed-point step, after which the value is a singular value of a signed sum.
func (s slabs) settle(p pair) pair { return new(spectrum).leading(s.sum(s.signsAt(p))) }

// manyStarts climbs from more and more starts until enough of them agree on the best, and finishes the best few by
// bit flipping. If ctx ends, it returns the best so far with the error.
func (s slabs) manyStarts(ctx context.Context, seed uint64) (rankOne, error) {
	const budget = 1 << 28 // the entries that each team may read, over all its steps
	steps := max(32, budget/len(s.rows.Data))
	rounds, hotSteps := min(12, steps/80), min(80, steps, 4*s.count())
	teams, agreeing, finalists := 4, 3*team, 3
	if rounds < 2 && s.count() > 32*team { // each pass is long, and has threads of its own
		rounds, hotSteps = 4, 16
		teams, agreeing, finalists = 1, 2, 1
	}
	var found []pair
	lengths := s.lengths()
	for round := 0; round == 0 || round < rounds && ctx.Err() == nil; round++ {
		results := make([][]pair, teams)
		_ = parallel.For(context.WithoutCancel(ctx), teams, func(_, i int) error { // no task fails
			results[i] = s.climb(ctx, random.New(seed, uint64(1<<32+round*teams+i)), lengths, hotSteps)
			return nil
		})
		found = append(found, slices.Concat(results...)...)
		slices.SortStableFunc(found, byValue)
		progress.Report(ctx, "trying starts", round+1, max(rounds, 1))
		if found = found[:teams*team]; alike(found[0], found[agreeing-1]) {
			break
		}
	}
	best := rankOne{pair: found[0]}
	f, err := newFlipper(ctx, s, finalists == 1 && found[0].value > 100*slices.Max(lengths))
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
