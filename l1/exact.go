package l1

import (
	"context"
	"fmt"
	"math"

	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Budgets, in the seconds of visitSeconds.
const (
	cheapSeconds    = 0.02
	hopelessSeconds = 3600
)

// maxSearched is the most slabs that the search takes, since its tables grow with their square.
const maxSearched = 512

// Exact solves L1-Tucker2 at rank 1 to optimality. It returns what the paper's Algorithm 1 does, by a branch and bound
// whose cost is at worst about 2ᴺ·min(D,M)³/12 and far less where the slabs share a signal.
//
// At the time limit, or when ctx ends, it returns its best solution and a valid bound, and no error.
// Without a time limit it refuses a problem that it expects to take a core more than an hour.
func Exact(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	for k, rank := range settings.Rank {
		if k != settings.SampleAxis && rank > 1 {
			return nil, fmt.Errorf("method l1-exact solves rank 1 only: use method l1 for rank %d", rank)
		}
	}
	limited, cancel := settings.limited(ctx)
	defer cancel()
	in, err := load(ctx, x, settings, "l1-exact", 2)
	if err != nil {
		return nil, err
	}
	found, err := in.exact(limited, settings)
	if err != nil {
		return nil, err
	}
	fit := tucker.Fit{Model: in.model(column(found.u), column(found.v)), Stop: found.stop, Iterations: found.visits}
	return in.result(fit, found.proof), nil
}

func (s slabs) exact(ctx context.Context, settings Settings) (rankOne, error) {
	start := s.quickStart(ctx, settings.Seed)
	// The sum of the slabs' norms is the optimum where they are multiples of one matrix of rank 1.
	if bound := s.rounded(magnitude(s.lengths())); bound <= start.value*(1+1e-10) {
		return rankOne{pair: start, stop: tucker.Converged, proof: &Proof{bound, true}}, nil
	}
	tree := newSearch(ctx, s, start, math.Inf(1))
	var err error
	if settings.TimeLimit == 0 && tree.enumerationSeconds() > hopelessSeconds {
		hopeless := tree.count() > maxSearched+tree.padding
		if !hopeless {
			hopeless, err = tree.hopeless(ctx, hopelessSeconds*settings.cores())
		}
		if hopeless {
			return rankOne{}, fmt.Errorf("an exact search of these %d slabs would take hours or more: use method l1, or set a time limit", s.count())
		}
	}
	ceilings := tree.prefixNorms()
	if err == nil && tree.enumerationSeconds() > 1 {
		// This search may be cut short, so its start and its bound have to be good.
		better, _ := s.manyStarts(ctx, settings.Seed) // it fails only when ctx ends, which the search notices too
		if better.value > start.value*(1+leastGain) {
			tree = newSearch(ctx, s, better.pair, math.Inf(1))
			ceilings = tree.prefixNorms()
		}
		tree.tighten(ctx, ceilings)
	}
	if err == nil {
		if err = ctx.Err(); tree.count() <= maxSearched+tree.padding {
			tree.workers = settings.Workers
			err = tree.run(ctx)
		}
	}
	found := rankOne{pair: tree.whole, visits: int(tree.visits.Load()), proof: &Proof{math.Inf(1), !math.IsInf(tree.optimum[0], 1)}}
	for k, optimum := range tree.optimum {
		found.proof.UpperBound = min(found.proof.UpperBound, ceilings[k]+optimum)
	}
	found.stop, err = stopFor(err)
	return found, err
}

// rounded raises a bound by the most that rounding can have lowered it.
func (s slabs) rounded(bound float64) float64 {
	return bound * (1 + epsilon*float64(s.count()+s.rows.Cols))
}

// prefixNorms returns, for each k, a bound on the objective of the slabs above level k.
func (s *search) prefixNorms() []float64 {
	ceilings, lengths := make([]float64, len(s.levels)+1), s.lengths()
	for k := range s.levels {
		ceilings[k+1] = ceilings[k] + s.rounded(magnitude(lengths[levelSlabs*k:][:levelSlabs]))
	}
	return ceilings
}

// tighten lowers the bounds of prefixNorms, as far as it gets before ctx ends.
func (s *search) tighten(ctx context.Context, ceilings []float64) {
	// ‖Σ bᵢXᵢ‖ is at most √N times the largest singular value of the matrix whose rows are the slabs.
	flat, last := s.rows, len(s.levels)
	if flat.Rows > flat.Cols {
		flat = flat.T()
	}
	if flat.Rows <= 1024 && flat.Rows*len(flat.Data) < 2e10 && ctx.Err() == nil {
		ceilings[last] = min(ceilings[last], s.rounded(math.Sqrt(float64(s.count()-s.padding))*new(spectrum).of(flat).bound(4)))
	}
	// The optima of groups of slabs add up to a bound too.
	const groupLevels = 4
	sum := 0.0
	for from := 0; from < last; from += groupLevels {
		to := min(from+groupLevels, last)
		group := s.part(levelSlabs*from, levelSlabs*to)
		tree := newSearch(ctx, group, group.quickStart(ctx, 0), math.Inf(1))
		if tree.run(progress.With(ctx, nil)) != nil {
			return
		}
		sum += tree.optimum[0]
		for k := from + 1; k <= to; k++ {
			ceilings[k] = min(ceilings[k], sum)
		}
		progress.Report(ctx, "bounding", to, last)
	}
}
