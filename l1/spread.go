package l1

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
)

// turnSeconds is about how long a worker searches before it hands back what is left. Short turns balance the load,
// share the best value, and leave no worker busy long after a search is stopped.
const turnSeconds = 0.5

// Workers search on other machines.
type Workers interface {
	// Threads is the number of searches that can run at once.
	Threads() int
	// Search returns what Subtrees.Search makes of each share.
	Search(ctx context.Context, shares []*Subtrees) ([]*Findings, error)
}

// Subtrees is a share of an exact search, with all that another machine needs. Its fields are for encoding only.
type Subtrees struct {
	Slabs                linalg.Matrix
	Short, Padding, Root int
	Optimum              []float64
	// Best is the value to beat.
	Best, Rounding, Margin float64
	// Nodes holds the choices that lead to each subtree.
	Nodes [][]uint8
}

// Findings is the outcome of one turn. Its fields are for encoding only.
type Findings struct {
	U, V   []float64
	Value  float64
	Visits int64
	// Left lists the subtrees that remain.
	Left [][]uint8
}

// Search works through the subtrees on one thread, for one turn.
func (t *Subtrees) Search(ctx context.Context) (*Findings, error) {
	return t.search(ctx, max(turnSeconds, 8*visitSeconds(t.Short)), int(1e-4/visitSeconds(t.Short)))
}

func (t *Subtrees) search(ctx context.Context, seconds float64, reportEvery int) (*Findings, error) {
	s := &search{
		slabs: slabs{t.Slabs, t.Short, t.Slabs.Cols / t.Short}, padding: t.Padding, optimum: t.Optimum,
		start: pair{value: t.Best}, rounding: t.Rounding, margin: t.Margin,
		budget: seconds, reportEvery: reportEvery, ended: ctx.Err,
	}
	s.levels = make([]*level, s.count()/levelSlabs)
	for s.root = len(s.levels) - 1; s.root >= t.Root; s.root-- {
		if err := s.addLevel(parallel.WithThreads(ctx, 1)); err != nil {
			return nil, err
		}
	}
	s.root = t.Root
	var w walker
	for i, node := range t.Nodes {
		err := w.visit(w.moveTo(s, node))
		if s.start = w.best; errors.Is(err, errOverBudget) {
			w.left = append(w.left, t.Nodes[i+1:]...)
			break
		} else if err != nil {
			return nil, err
		}
	}
	return &Findings{s.start.u, s.start.v, s.start.value, s.visits.Load() + int64(w.unreported), w.left}, nil
}

// leave notes the choices at level k that a stopped visit did not reach.
func (w *walker) leave(k int, choices uint8) {
	for c := range uint8(8) {
		if choices>>c&1 != 0 {
			w.left = append(w.left, append(slices.Clone(w.path[w.root:k]), c))
		}
	}
}

// spread has the workers search below the nodes, in turns, and returns the best solution of the suffix.
func (s *search) spread(ctx context.Context, nodes [][]uint8) (pair, error) {
	best, stage := s.start, fmt.Sprintf("proving %d of %d slabs on workers", min(s.suffix().count(), s.count()-s.padding), s.count()-s.padding)
	for turn := 1; len(nodes) > 0; turn++ {
		if err := ctx.Err(); err != nil {
			return best, err
		}
		// Dealing the nodes by depth gives each worker large and small subtrees.
		slices.SortStableFunc(nodes, func(a, b []uint8) int { return cmp.Compare(len(a), len(b)) })
		shares := make([]*Subtrees, min(len(nodes), s.workers.Threads()))
		for i := range shares {
			shares[i] = &Subtrees{s.rows, s.short, s.padding, s.root, s.optimum, best.value, s.rounding, s.margin, nil}
			for at := i; at < len(nodes); at += len(shares) {
				shares[i].Nodes = append(shares[i].Nodes, nodes[at])
			}
		}
		findings, err := s.workers.Search(ctx, shares)
		if err != nil {
			return best, err
		}
		nodes = nil
		for _, found := range findings {
			if found.Value > best.value {
				best = pair{found.U, found.V, found.Value}
			}
			nodes = append(nodes, found.Left...)
			s.visits.Add(found.Visits)
		}
		progress.Report(ctx, stage, turn, 0)
	}
	return best, nil
}

// cores returns the number of cores by which the budget of a search without a time limit is multiplied.
func (s Settings) cores() float64 {
	if s.Workers == nil {
		return 1
	}
	return float64(s.Workers.Threads())
}
