package l1

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tucker"
)

// flipper runs Algorithm 2. It makes the paper's flips, but finds the best one without the singular values of the
// others: three bounds, each dearer and tighter than the last, rule those out.
type flipper struct {
	slabs
	// reach[i] bounds the spectral norm of 2Xᵢ, by which flip i moves the sum.
	reach   []float64
	scratch parallel.Scratch[flipScratch]

	signs []float64
	total linalg.Matrix // Σ bᵢXᵢ
	top   pair          // its leading pair
	next  float64       // a bound on its second singular value
	// drift is how far u and v have moved in all. Slab i had uᵀXᵢv = seen[i] when that was seenAt[i].
	drift        float64
	seen, seenAt []float64
}

// fewSlabs is the count up to which one flip changes the sum so much that tight bounds on norms do not pay.
const fewSlabs = 16

type flipScratch struct {
	spectrum
	flipped, vectors, base, terms []float64
	test                          *kernel.EigenTest
}

// contender is a flip, with bounds on the singular value after it.
type contender struct {
	slab         int
	lower, upper float64
}

// newFlipper takes loose bounds where the slabs are few or, as it is told, the flips will be.
func newFlipper(ctx context.Context, s slabs, fewFlips bool) (*flipper, error) {
	f := &flipper{slabs: s, reach: make([]float64, s.count()), scratch: parallel.NewScratch[flipScratch](ctx)}
	if fewFlips || s.count() <= fewSlabs {
		kernel.Scale(f.reach, 2, s.lengths())
		return f, nil
	}
	return f, parallel.Ranges(ctx, s.count(), s.perTask()/4, func(worker, from, to int) error {
		for i := from; i < to; i++ {
			f.reach[i] = 2 * f.scratch.Of(worker).of(s.at(i)).bound(2)
		}
		return nil
	})
}

// run flips signs, in place, until no flip raises σ_max(Σ bᵢXᵢ). It passes each flip to observe, if that is not nil.
func (f *flipper) run(ctx context.Context, signs []float64, observe func(slab int)) (rankOne, error) {
	f.signs, f.total = signs, f.sum(signs)
	f.top = f.scratch.Of(0).leading(f.total)
	f.next, f.drift, f.seen, f.seenAt = math.Inf(1), 0, f.project(f.top), make([]float64, len(signs))
	found := rankOne{pair: f.top, stop: tucker.IterationLimit}
	for q := 1; q < 2*len(signs); q++ {
		k, top, err := f.bestFlip(ctx)
		if err != nil {
			return found, err
		}
		if k < 0 {
			found.stop = tucker.Converged
			break
		}
		f.flip(k, top)
		found.pair, found.history = f.top, append(found.history, top.value)
		if observe != nil {
			observe(k)
		}
		progress.Report(ctx, "flipping bits", q, 0)
	}
	return found, nil
}

func (f *flipper) flip(k int, top pair) {
	kernel.AddScaled(f.total.Data, -2*f.signs[k], f.rows.Row(k))
	f.signs[k], f.next = -f.signs[k], f.next+f.reach[k]
	side := math.Copysign(1, kernel.Dot(f.top.u, top.u)) // negating both vectors changes nothing
	kernel.AddScaled(f.top.u, -side, top.u)
	kernel.AddScaled(f.top.v, -side, top.v)
	f.drift += kernel.Norm(f.top.u) + kernel.Norm(f.top.v)
	f.top = pair{slices.Clone(top.u), slices.Clone(top.v), top.value}
}

// bestFlip solves equation (8). It returns -1 if no flip gains.
func (f *flipper) bestFlip(ctx context.Context) (best int, top pair, err error) {
	contenders, err := f.shortlist(ctx)
	best, top = -1, f.top
	try := func(i int) {
		own := f.scratch.Of(0)
		if p := own.leading(f.flippedSum(own, i)); p.value > top.value*(1+leastGain) {
			best, top = i, p
		}
	}
	for err == nil && len(contenders) > 0 {
		try(contenders[0].slab)
		limit := top.value * (1 + leastGain)
		contenders = slices.DeleteFunc(contenders[1:], func(c contender) bool { return c.upper <= limit })
		if len(contenders) > 1 {
			contenders, err = f.above(ctx, contenders, limit)
		}
	}
	return best, top, err
}

// shortlist returns the flips that the cheap bounds leave, the most promising first.
func (f *flipper) shortlist(ctx context.Context) ([]contender, error) {
	if f.next > f.top.value/2 && f.count() > fewSlabs {
		f.next = f.scratch.Of(0).second(f.total, f.top)
	}
	favourite, least := 0, math.Inf(1)
	for i, seen := range f.seen {
		if agreement := f.signs[i] * seen; agreement < least {
			favourite, least = i, agreement
		}
	}
	floor := f.top.value * (1 + leastGain)
	floor = max(floor, f.bracket(f.scratch.Of(0), favourite, floor).lower*(1-leastGain))
	var open []contender
	for i := range f.seen {
		if i == favourite || !f.ruledOut(i, floor, f.reach[i]) {
			open = append(open, contender{slab: i})
		}
	}
	err := parallel.Ranges(ctx, len(open), f.perTask()/2, func(worker, from, to int) error {
		for j, floor := from, floor; j < to; j++ {
			open[j] = f.bracket(f.scratch.Of(worker), open[j].slab, floor)
			floor = max(floor, open[j].lower)
		}
		return nil
	})
	open = slices.DeleteFunc(open, func(c contender) bool { return c.upper < floor })
	slices.SortFunc(open, func(a, b contender) int { return cmp.Or(cmp.Compare(b.lower, a.lower), a.slab-b.slab) })
	return open, err
}

// ruledOut bounds a flip without reading its slab. In a basis that starts with u and v, the flipped sum has four
// blocks, whose norms are at most corner, edge, reach and rest. So its norm is at most that of the 2×2 matrix of those.
func (f *flipper) ruledOut(i int, floor, edge float64) bool {
	reach := f.reach[i]
	corner := math.Abs(f.top.value-2*f.signs[i]*f.seen[i]) + reach*(f.drift-f.seenAt[i])
	rest := f.next + reach
	length := func(x, y float64) float64 { return math.Sqrt(x*x + y*y) }
	return corner < floor && length(corner+rest, edge-reach)+length(corner-rest, edge+reach) < 2*floor
}

// bracket takes a few power steps on the flipped sum B, from u. Temple's inequality turns their residual into an
// upper bound, where the second singular value of B is known to lie lower.
func (f *flipper) bracket(own *flipScratch, i int, floor float64) contender {
	if own.vectors == nil {
		own.vectors = make([]float64, 3*f.short+2*f.long)
	}
	n, m := f.short, f.long
	u, image, change := own.vectors[:n], own.vectors[n:2*n], own.vectors[2*n:3*n]
	v, along := own.vectors[3*n:3*n+m], own.vectors[3*n+m:]
	slab, step, second := f.at(i), -2*f.signs[i], f.next+f.reach[i]

	copy(u, f.top.u)
	kernel.MixRows(along, u, slab.Data)
	f.seen[i], f.seenAt[i] = kernel.Dot(along, f.top.v), f.drift
	if f.ruledOut(i, floor, 2*kernel.Norm(along)) {
		return contender{slab: i}
	}
	if n <= 16 && m >= 16*n { // the Gram matrix is so small that the value itself costs less than its bounds
		value := own.of(f.flippedSum(own, i)).bound(allSquarings)
		return contender{i, value * (1 - leastGain/4), value}
	}
	kernel.Combine(v, f.top.value, f.top.v, step, along)
	c := contender{slab: i, upper: f.top.value + f.reach[i]}
	for steps := 1; ; steps++ {
		mulVector(image, f.total, v)
		mulVector(change, slab, v)
		kernel.AddScaled(image, step, change) // B·Bᵀ·u
		quotient := kernel.Dot(v, v)
		kernel.Combine(change, 1, image, -quotient, u)
		residual := kernel.Dot(change, change)
		if quotient > 0 {
			c.lower = math.Sqrt(quotient + residual/quotient)
		}
		gap := quotient*(1-1e-8) - second*second
		if gap > 0 {
			c.upper = min(c.upper, math.Sqrt(quotient+residual/gap))
		}
		if c.upper < floor || gap <= 0 || steps == 4 {
			return c
		}
		kernel.Scale(u, 1/kernel.Norm(image), image)
		kernel.MixRows(v, u, f.total.Data)
		kernel.MixRows(along, u, slab.Data)
		kernel.AddScaled(v, step, along)
	}
}

// above returns the contenders whose singular value reaches the limit.
func (f *flipper) above(ctx context.Context, contenders []contender, limit float64) ([]contender, error) {
	err := parallel.Ranges(ctx, len(contenders), kernel.Batch*max(1, f.perTask()/64), func(worker, from, to int) error {
		own := f.scratch.Of(worker)
		if own.test == nil {
			own.test = kernel.NewEigenTest(f.short)
			own.base, own.terms = make([]float64, kernel.Batch*own.test.Packed()), make([]float64, 4*own.test.Packed())
		}
		for batch := range slices.Chunk(contenders[from:to], kernel.Batch) {
			for lane, c := range batch {
				own.test.Pack(own.base[lane:], kernel.Batch, own.of(f.flippedSum(own, c.slab)).gram.Data)
			}
			below := own.test.Below(limit*limit, own.base, own.terms)
			for lane := range batch {
				if below>>lane&1 == 1 {
					batch[lane].upper = limit
				}
			}
		}
		return nil
	})
	return slices.DeleteFunc(contenders, func(c contender) bool { return c.upper <= limit }), err
}

func (f *flipper) flippedSum(own *flipScratch, i int) linalg.Matrix {
	if own.flipped == nil {
		own.flipped = make([]float64, f.rows.Cols)
	}
	kernel.Combine(own.flipped, 1, f.total.Data, -2*f.signs[i], f.rows.Row(i))
	return linalg.From(f.short, f.long, own.flipped)
}
