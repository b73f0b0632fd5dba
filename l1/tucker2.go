package l1

import (
	"context"
	"errors"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// rankOne is a solution at rank 1.
type rankOne struct {
	pair
	stop    tucker.Stop
	history []float64 // the value after each flip
	visits  int       // the nodes that a search expanded
	proof   *Proof
}

// solver finds a solution at rank 1.
type solver func(s slabs, ctx context.Context, seed uint64) (rankOne, error)

// BitFlip is the paper's BF-TUCKER2: Algorithm 2 from random signs, and Algorithm 3's deflation for higher ranks.
// Iterations counts the flips, at most 2N−1 for each rank, and History holds σ_max after each.
// A flip costs O(N·D·M) once the sum has a leading singular value that stands out, and O(N·D·M·min(D,M)) before.
func BitFlip(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	in, err := load(ctx, x, settings, "l1-bitflip", settings.copies())
	if err != nil {
		return nil, err
	}
	fit, _, err := in.deflate(ctx, slabs.bitFlip, settings.Seed)
	if err != nil {
		return nil, err
	}
	return in.result(fit, nil), nil
}

// copies returns how many copies of the slabs deflation holds.
func (s Settings) copies() float64 {
	for k, rank := range s.Rank {
		if k != s.SampleAxis && rank > 1 {
			return 2
		}
	}
	return 1
}

func (s slabs) bitFlip(ctx context.Context, seed uint64) (rankOne, error) {
	f, err := newFlipper(ctx, s, false)
	if err != nil {
		return rankOne{}, err
	}
	signs := linalg.Gaussian(random.New(seed, 0xb17), 1, s.count()).Data
	kernel.Signs(signs, signs)
	return f.run(ctx, signs, nil)
}

// Tucker2 is the best L1-Tucker2 solver for general use. At rank 1 it searches exactly where that takes milliseconds,
// and otherwise climbs from many starts. At higher ranks it deflates, and then refines U and V together by HOOI's
// sweeps, which never lower the objective.
func Tucker2(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	in, err := load(ctx, x, settings, "l1", settings.copies())
	if err != nil {
		return nil, err
	}
	fit, proof, err := in.deflate(ctx, slabs.bestEffort, settings.Seed)
	if err == nil && max(in.rankU, in.rankV) > 1 {
		proof = nil
		fit, err = in.refine(ctx, fit.Model, settings)
	}
	if err != nil {
		return nil, err
	}
	return in.result(fit, proof), nil
}

// bestEffort searches exactly if that turns out to be cheap.
func (s slabs) bestEffort(ctx context.Context, seed uint64) (found rankOne, err error) {
	const mostTried = 64
	if s.enumerationSeconds() < cheapSeconds/4 {
		found.pair = s.quickStart(ctx, seed)
	} else if found, err = s.manyStarts(ctx, seed); err != nil || s.count() > mostTried || visitSeconds(s.short) > cheapSeconds/100 {
		return found, err
	}
	tree := newSearch(ctx, s, found.pair, cheapSeconds)
	if err = tree.run(ctx); errors.Is(err, errOverBudget) {
		return found, nil
	}
	return rankOne{pair: tree.whole, stop: tucker.Converged, visits: int(tree.visits.Load()), proof: &Proof{tree.optimum[0], true}}, err
}

// refine returns the best joint refinement of several starts, the given one among them.
func (in *input) refine(ctx context.Context, deflated *tucker.Model, settings Settings) (best tucker.Fit, err error) {
	starts := [][]linalg.Matrix{deflated.Factors}
	// Bit flipping is quadratic in the number of slabs, so where they are many the HOSVD takes its place.
	if in.count()*len(in.rows.Data) < 2e8 {
		flipped, _, err := in.deflate(ctx, slabs.bitFlip, settings.Seed)
		if err != nil {
			return best, err
		}
		starts = append(starts, flipped.Model.Factors)
	} else {
		factors, err := leastSquares(ctx, in.tensor(), Settings{Rank: deflated.Rank(), Seed: settings.Seed}, 0)
		if err != nil {
			return best, err
		}
		starts = append(starts, factors)
	}
	for _, factors := range starts {
		fit, err := alternate(ctx, in.tensor(), factors, settings, jointly)
		if err != nil {
			return best, err
		}
		if best.Model == nil || magnitude(fit.Model.Core.Data) > magnitude(best.Model.Core.Data) {
			best = fit
		}
	}
	return best, nil
}

// deflate is Algorithm 3. Once the side with the lower rank is complete, the other side's further columns come from
// the slabs within that side's span. The proof is that of the last step.
func (in *input) deflate(ctx context.Context, solve solver, seed uint64) (fit tucker.Fit, proof *Proof, err error) {
	u, v, left := linalg.New(in.short, in.rankU), linalg.New(in.long, in.rankV), in.slabs
	steps, shared := max(in.rankU, in.rankV), min(in.rankU, in.rankV)
	fit.Stop = tucker.Converged
	for j := range steps {
		if j == 1 {
			left.rows = linalg.New(in.count(), in.rows.Cols)
		}
		if j > 0 {
			if err := in.remainder(ctx, left, u.ColRange(0, min(j, in.rankU)), v.ColRange(0, min(j, in.rankV)), j >= shared); err != nil {
				return fit, nil, err
			}
		}
		found, err := solve(left, ctx, seed+uint64(j)<<32)
		if err != nil {
			return fit, nil, err
		}
		appendColumn(u, j, found.u)
		appendColumn(v, j, found.v)
		fit.Iterations += len(found.history) + found.visits
		fit.History, proof = append(fit.History, found.history...), found.proof
		if found.stop != tucker.Converged {
			fit.Stop = found.stop
		}
		progress.Report(ctx, "deflating", j+1, steps)
	}
	fit.Model = in.model(u, v)
	return fit, proof, nil
}

// appendColumn makes x column j of an orthonormal basis, if there is room. Where the data have run out of rank, x is
// arbitrary and may lie in the span of the earlier columns, so QR finds another.
func appendColumn(basis linalg.Matrix, j int, x []float64) {
	if j < basis.Cols {
		basis.ColRange(j, j+1).Copy(column(x))
		q, _ := linalg.QR(basis.ColRange(0, j+1))
		basis.ColRange(j, j+1).Copy(q.ColRange(j, j+1))
	}
}

// remainder sets dst to the slabs without their parts along U and V. With unequal set, the complete one of those two
// keeps the part along it instead.
func (in *input) remainder(ctx context.Context, dst slabs, u, v linalg.Matrix, unequal bool) error {
	buffers := parallel.NewScratch[tensor.Buffer](ctx)
	return parallel.Ranges(ctx, in.count(), in.perTask(), func(worker, from, to int) error {
		apply := func(slab, basis linalg.Matrix, keep bool) {
			along := linalg.From(slab.Rows, basis.Cols, buffers.Of(worker).Take(slab.Rows*basis.Cols))
			if linalg.Mul(along, slab, basis); keep {
				linalg.Mul(slab, along, basis.T())
				return
			}
			kernel.Scale(along.Data, -1, along.Data)
			linalg.MulAdd(slab, along, basis.T())
		}
		copy(dst.part(from, to).rows.Data, in.part(from, to).rows.Data)
		apply(linalg.From((to-from)*in.short, in.long, dst.part(from, to).rows.Data), v, unequal && in.rankV < in.rankU)
		for i := from; i < to; i++ {
			apply(dst.at(i).T(), u, unequal && in.rankU < in.rankV)
		}
		return nil
	})
}
