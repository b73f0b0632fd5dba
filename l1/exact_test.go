package l1

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

func slabsOf(t testing.TB, x *dense) slabs {
	in, err := load(t.Context(), x, rankOf(1, 1), "", 1)
	if err != nil {
		t.Fatal(err)
	}
	return in.slabs
}

func TestExactAndTucker2MatchAlgorithm1(t *testing.T) {
	problems := awkward(t)
	for seed := range 36 {
		problems[fmt.Sprint("seed ", seed)] = noisy(t, 1+seed%12, 2+seed%7, 2+seed%5, float64(seed%4), seed)
	}
	for name, x := range problems {
		want := algorithm1(x)
		kernel.EachLevel(func(l kernel.Level) {
			for _, solve := range []method{Exact, Tucker2} {
				got := fit(t, solve, x, rankOf(1, 1))
				checkModel(t, name, x, got)
				if !near(got.Objective, want) || !got.Proof.Optimal || got.Proof.UpperBound < want || !near(got.Proof.UpperBound, want) {
					t.Errorf("%s, %v: got %v with %+v, want %v", name, l, got.Objective, got.Proof, want)
				}
			}
		})
	}
}

// A good start would hide a bound that prunes too much.
func TestSearchFindsTheOptimumFromAPoorStart(t *testing.T) {
	for seed := range 9 {
		x := noisy(t, 14+seed%3, 2, 3, float64(seed/3), seed)
		s := slabsOf(t, x)
		tree := newSearch(t.Context(), s, new(spectrum).leading(s.at(0)), 1e9)
		if err := tree.run(t.Context()); err != nil {
			t.Fatal(err)
		}
		if want := algorithm1(x); !near(tree.whole.value, want) || tree.optimum[0] < want {
			t.Errorf("seed %d: got %v below %v, want %v", seed, tree.whole.value, tree.optimum[0], want)
		}
	}
}

func TestExactPrunesWhereThereIsASignal(t *testing.T) {
	x := noisy(t, 36, 12, 12, 7, 1)
	got := fit(t, Exact, x, rankOf(1, 1))
	if !got.Proof.Optimal || got.Iterations > 1<<20 {
		t.Errorf("%+v after %d visits", got.Proof, got.Iterations)
	}
	for seed := range uint64(20) {
		if other := fit(t, BitFlip, x, Settings{Rank: []int{0, 1, 1}, Seed: seed}); other.Objective > got.Proof.UpperBound {
			t.Errorf("bit flipping reached %v, above the bound %v", other.Objective, got.Proof.UpperBound)
		}
	}
}

func TestAnInterruptedSearchBoundsTheOptimum(t *testing.T) {
	x := noisy(t, 22, 4, 4, 0, 1)
	optimum := fit(t, Exact, x, rankOf(1, 1)).Objective
	for _, stage := range []string{"proving 3 ", "proving 12 ", "proving 22 "} {
		ctx, cancel := context.WithCancel(t.Context())
		got, err := Exact(progress.With(ctx, func(now string, _, _ int64) {
			if strings.HasPrefix(now, stage) {
				cancel()
			}
		}), x, rankOf(1, 1))
		cancel()
		if err != nil || got.Stop != tucker.Interrupted || got.Proof.Optimal || got.Proof.UpperBound < optimum || got.Objective < 0.8*optimum {
			t.Errorf("%s: got %+v, %v; the optimum is %v", stage, got, err, optimum)
		}
	}
}

func TestTightenedBoundsHold(t *testing.T) {
	for seed := range 6 {
		s := slabsOf(t, noisy(t, 19+seed, 3, 4, float64(seed), seed))
		tree := newSearch(t.Context(), s, s.quickStart(t.Context(), 0), 1e9)
		ceilings := tree.prefixNorms()
		tree.tighten(t.Context(), ceilings)
		for k := 1; k < len(ceilings); k++ {
			if optimum := fit(t, Exact, tree.part(0, levelSlabs*k).tensor(), rankOf(1, 1)).Objective; ceilings[k] < optimum {
				t.Errorf("seed %d, level %d: bound %v, optimum %v", seed, k, ceilings[k], optimum)
			}
		}
	}
}

func TestHopelessSizesNeedATimeLimit(t *testing.T) {
	for _, count := range []int{60, 700} {
		x := noisy(t, count, 20, 20, 0, 1)
		if _, err := Exact(t.Context(), x, rankOf(1, 1)); err == nil || !strings.Contains(err.Error(), "method l1,") {
			t.Errorf("%d slabs: error %v", count, err)
		}
		got := fit(t, Exact, x, Settings{Rank: []int{0, 1, 1}, TimeLimit: 50 * time.Millisecond})
		if got.Proof.Optimal || got.Proof.UpperBound <= got.Objective || count == 60 && got.Stop != tucker.TimeLimit {
			t.Errorf("%d slabs: %s with %+v", count, got.Stop, got.Proof)
		}
	}
}

func TestZeroSlabsAndMultiplesCostNothing(t *testing.T) {
	few, padded := noisy(t, 8, 3, 3, 0, 1), tensor.New[float64](2000, 3, 3)
	copy(padded.Data[900:], few.Data)
	multiples := &dense{Shape: padded.Shape, Data: linalg.Product(column(noisy(t, 2000, 1, 1, 0, 1).Data), column(slices.Repeat([]float64{1, 2, 2}, 3)).T()).Data}
	if got := fit(t, Exact, padded, rankOf(1, 1)); !got.Proof.Optimal || !near(got.Objective, algorithm1(few)) {
		t.Errorf("zero slabs: %v with %+v", got.Objective, got.Proof)
	}
	if got := fit(t, Exact, multiples, rankOf(1, 1)); !got.Proof.Optimal {
		t.Errorf("multiples: %+v", got.Proof)
	}
}
