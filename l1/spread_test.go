package l1

import (
	"context"
	"math"
	"testing"
)

// hasty workers end each turn after a few visits, so that nearly every subtree is handed back in pieces.
type hasty struct{ turns int }

func (*hasty) Threads() int { return 3 }

func (h *hasty) Search(ctx context.Context, shares []*Subtrees) (all []*Findings, err error) {
	h.turns++
	for _, share := range shares {
		found, err := share.search(ctx, 5*visitSeconds(share.Short), 1)
		if err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}

func TestTurnsLoseNoSubtree(t *testing.T) {
	for seed := range 6 {
		x := noisy(t, 12+seed%3, 3, 4, 0, seed)
		s, workers := slabsOf(t, x), new(hasty)
		tree := newSearch(t.Context(), s, s.quickStart(t.Context(), 0), math.Inf(1))
		tree.workers = workers
		var best pair
		err := tree.eachSuffix(t.Context(), func() (_ pair, err error) {
			tree.start.value = 0 // so that the search itself must find the optimum
			best, err = tree.spread(t.Context(), [][]uint8{nil})
			return best, err
		})
		if want := algorithm1(x); err != nil || !near(best.value, want) || workers.turns < 2*len(tree.levels) {
			t.Errorf("seed %d: %d turns found %v, %v; want %v", seed, workers.turns, best.value, err, want)
		}
	}
}
