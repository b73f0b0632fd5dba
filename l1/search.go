package l1

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
)

var errOverBudget = errors.New("the search ran over its budget")

const (
	epsilon = 0x1p-52
	// unsolvedLevels is the number of levels below the top whose suffixes are not worth solving: each costs about as
	// much as the whole problem, and its bound would save a few dozen visits.
	unsolvedLevels = 2
)

// search is a Russian-doll branch and bound over the signs. It solves the suffixes of the slabs from the shortest up,
// and each optimum bounds what the slabs below a node can add in the longer ones.
type search struct {
	// slabs are in falling order of their share in a good solution. Zero slabs in front make whole levels.
	slabs
	padding int
	whole   pair
	levels  []*level
	// optimum[k] bounds the objective of the slabs from level k on.
	optimum []float64
	walkers parallel.Scratch[walker]
	// workers, unless nil, search the longer suffixes.
	workers Workers

	// root is the first level of the suffix being solved, and start a good solution of it.
	root  int
	start pair
	// rounding bounds the error of a squared singular value in a test, and margin the error of the optimum.
	rounding, margin float64

	// budget is in the seconds of visitSeconds.
	budget      float64
	visits      atomic.Int64
	reportEvery int
	ended       func() error
}

// byShare returns the slabs that are not zero, in falling order of |uᵀXᵢv|, after as many zero slabs as make whole levels.
func (s slabs) byShare(p pair) (sorted slabs, padding int) {
	shares, lengths := s.project(p), s.lengths()
	order := slices.DeleteFunc(tensor.Count(s.count()), func(i int) bool { return lengths[i] == 0 })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(shares[b]), math.Abs(shares[a])) })
	padding = (levelSlabs - len(order)%levelSlabs) % levelSlabs
	sorted = slabs{linalg.New(padding+len(order), s.rows.Cols), s.short, s.long}
	for i, from := range order {
		copy(sorted.rows.Row(padding+i), s.rows.Row(from))
	}
	return sorted, padding
}

func newSearch(ctx context.Context, from slabs, start pair, budget float64) *search {
	s := &search{whole: start, budget: budget, walkers: parallel.NewScratch[walker](ctx), ended: ctx.Err}
	s.slabs, s.padding = from.byShare(start)
	s.levels, s.reportEvery = make([]*level, s.count()/levelSlabs), int(1e-4/visitSeconds(s.short))
	s.optimum = append(slices.Repeat([]float64{math.Inf(1)}, len(s.levels)), 0)
	return s
}

func (s *search) suffix() slabs { return s.part(levelSlabs*s.root, s.count()) }

// rootChoices fixes one sign, since −b is as good as b, and those of the padding.
func (s *search) rootChoices() uint8 {
	if s.root > 0 {
		return 0b1111
	}
	return [levelSlabs]uint8{0b1111, 0b0101, 0b0001}[s.padding]
}

// eachSuffix prepares the suffixes in turn, and enters the value that solve finds for each as its optimum.
func (s *search) eachSuffix(ctx context.Context, solve func() (pair, error)) error {
	for s.root = len(s.levels) - 1; s.root >= 0; s.root-- {
		if err := s.addLevel(ctx); err != nil {
			return err
		}
		if s.root > 0 && s.root <= unsolvedLevels {
			continue
		}
		switch suffix := s.suffix(); {
		case s.root == 0:
			s.start = s.whole
		case suffix.enumerationSeconds() < 2e-9*float64(len(suffix.rows.Data))*team: // cheaper than a climb
			s.start = suffix.settle(s.whole)
		default:
			s.start = suffix.quickStart(ctx, 0)
		}
		total, largest := magnitude(s.suffix().lengths()), max(s.start.value, slices.Max(s.suffix().lengths()))
		s.rounding = epsilon * (float64(s.long+2*s.count()+8)*total*total + 4*float64((s.short+2)*(s.short+2))*largest*largest)
		s.margin = s.rounding / max(s.start.value, largest/math.Sqrt(float64(s.short)))
		best, err := solve()
		if s.root == 0 && best.value > s.whole.value {
			s.whole = best
		}
		if err != nil {
			return err
		}
		s.optimum[s.root] = best.value + s.margin
	}
	return nil
}

func (s *search) addLevel(ctx context.Context) error {
	if s.levels[s.root] != nil {
		return ctx.Err()
	}
	count, side := float64(s.suffix().count()), float64(s.short+3)
	matrices := count*(count+12)/6*float64(4+parallel.Threads(ctx)) + 24*float64(parallel.Threads(ctx))
	if err := memory.Require(4*side*side*matrices, "exact search", "method l1"); err != nil {
		return err
	}
	s.levels[s.root] = newLevel(s.suffix())
	return ctx.Err()
}

// children returns the open children of nodes that lie above the last level.
func (s *search) children(nodes [][]uint8) (children [][]uint8) {
	w := s.walkers.Of(0)
	for _, choices := range nodes {
		for open := w.open(w.moveTo(s, choices)); open != 0; open &= open - 1 {
			children = append(children, append(slices.Clip(choices), uint8(bits.TrailingZeros8(open))))
		}
	}
	return children
}

// run finds the optimum, and leaves it, or the best so far, in s.whole.
func (s *search) run(ctx context.Context) error {
	return s.eachSuffix(ctx, func() (pair, error) {
		const enoughTasks = 256
		tasks, lowest := [][]uint8{nil}, len(s.levels)-4
		if visitSeconds(s.short) > 1e-5 {
			lowest = len(s.levels) - 1
		}
		for k := s.root; k < lowest && len(tasks) < enoughTasks && ctx.Err() == nil; k++ {
			tasks = s.children(tasks)
		}
		if s.workers != nil && s.suffix().enumerationSeconds() > turnSeconds {
			return s.spread(ctx, tasks)
		}
		found, done := append([]pair{s.start}, make([]pair, len(tasks))...), new(atomic.Int64)
		stage := fmt.Sprintf("proving %d of %d slabs", min(s.suffix().count(), s.count()-s.padding), s.count()-s.padding)
		err := parallel.For(ctx, len(tasks), func(worker, i int) error {
			w := s.walkers.Of(worker)
			err := w.visit(w.moveTo(s, tasks[i]))
			found[1+i] = w.best
			progress.Report(ctx, stage, int(done.Add(1)), len(tasks))
			return cmp.Or(err, w.report())
		})
		return slices.MinFunc(found, byValue), err
	})
}

// hopeless reports whether the search would take more than the given seconds. It follows a random sample of the
// nodes of each level, and takes each suffix's start for its optimum.
func (s *search) hopeless(ctx context.Context, seconds float64) (bool, error) {
	const sample = 24
	visits, rng := 0.0, random.New(0, 0)
	err := s.eachSuffix(ctx, func() (pair, error) {
		nodes, weight := [][]uint8{nil}, 1.0
		for k := s.root; k < len(s.levels)-1 && len(nodes) > 0 && ctx.Err() == nil; k++ {
			children := s.children(nodes)
			nodes = tensor.Permute(children, random.Subset(rng, len(children), sample))
			visits += weight * float64(len(children))
			weight *= max(1, float64(len(children))/sample)
		}
		if visits*visitSeconds(s.short) > seconds {
			return s.start, errOverBudget
		}
		return s.start, nil
	})
	for k := range s.levels {
		s.optimum[k] = math.Inf(1)
	}
	if errors.Is(err, errOverBudget) {
		return true, nil
	}
	return false, err
}

// enumerationSeconds is what the search costs if it prunes nothing.
func (s slabs) enumerationSeconds() float64 {
	return math.Ldexp(visitSeconds(s.short), s.count()-1) / (kernel.Batch - 1)
}
