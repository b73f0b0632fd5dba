package l1

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

func flipsFrom(t *testing.T, x *dense, signs []float64) (flips []int) {
	f, err := newFlipper(t.Context(), slabsOf(t, x), false)
	if err == nil {
		_, err = f.run(t.Context(), signs, func(slab int) { flips = append(flips, slab) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return flips
}

func randomSigns(seed, count int) []float64 {
	signs := linalg.Gaussian(random.New(uint64(seed), 0), 1, count).Data
	kernel.Signs(signs, signs)
	return signs
}

func TestFlipsAreThoseOfAlgorithm2(t *testing.T) {
	for seed, shape := range slices.Repeat([][3]int{{5, 4, 4}, {10, 20, 20}, {40, 9, 13}, {60, 7, 2}, {30, 1, 9}, {120, 4, 5}, {25, 3, 60}}, 4) {
		x := noisy(t, shape[0], shape[1], shape[2], float64(seed/7*2), seed)
		want := algorithm2(x, randomSigns(seed, shape[0]))
		kernel.EachLevel(func(l kernel.Level) {
			if got := flipsFrom(t, x, randomSigns(seed, shape[0])); !slices.Equal(got, want) {
				t.Errorf("%v, seed %d, %v: flips %v, want %v", shape, seed, l, got, want)
			}
		})
	}
}

// The bounds are tightest on many small slabs, so a wrong one shows there first.
func TestFlipsOnManySmallSlabs(t *testing.T) {
	for seed := range 150 {
		count := 20 + seed%50
		x := noisy(t, count, 1+seed%3, 2+seed%4, float64(seed%5)/2, seed)
		if got, want := flipsFrom(t, x, randomSigns(seed, count)), algorithm2(x, randomSigns(seed, count)); !slices.Equal(got, want) {
			t.Errorf("seed %d: flips %v, want %v", seed, got, want)
		}
	}
}

func TestFlippingEndsWhereNoFlipGains(t *testing.T) {
	for name, x := range awkward(t) {
		for seed := range 10 {
			signs := randomSigns(seed, x.Shape[0])
			flipsFrom(t, x, signs)
			reached := sigmaMax(x, signs)
			if algorithm2(x, signs); !near(sigmaMax(x, signs), reached) {
				t.Errorf("%s, seed %d: stopped at %v, but flips lead on to %v", name, seed, reached, sigmaMax(x, signs))
			}
		}
	}
}

func TestDeflationIsAlgorithm3(t *testing.T) {
	x := generate(t, synth.Slabs{Count: 9, Rows: 6, Cols: 8, Rank: 3, SignalVariance: 16})
	got, left := fit(t, BitFlip, x, rankOf(3, 3)).Model, x
	for j := range 3 {
		step := fit(t, BitFlip, left, Settings{Rank: []int{0, 1, 1}, Seed: uint64(j) << 32}).Model
		for k := 1; k <= 2; k++ {
			w := step.Factors[k]
			if along := linalg.Product(w.T(), got.Factors[k].ColRange(j, j+1)).Data[0]; !near(math.Abs(along), 1) {
				t.Errorf("column %d of factor %d has cosine %v with Algorithm 3's", j, k, along)
			}
			away := linalg.Identity(w.Rows, w.Rows)
			away.AddScaled(-1, linalg.Product(w, w.T()))
			left = tensor.ModeProduct(nil, left, away, k)
		}
	}
}

func TestEveryRankGivesOrthonormalFactors(t *testing.T) {
	for name, x := range awkward(t) {
		rows, cols := x.Shape[1], x.Shape[2]
		for _, rank := range [][2]int{{1, 1}, {min(2, rows), min(3, cols)}, {rows, 1}, {rows, cols}} {
			settings := rankOf(rank[0], rank[1])
			flipped, refined := fit(t, BitFlip, x, settings), fit(t, Tucker2, x, settings)
			checkModel(t, name, x, flipped)
			checkModel(t, name, x, refined)
			if !slices.Equal(refined.Model.Rank()[1:], rank[:]) || refined.Objective < flipped.Objective*(1-1e-12) {
				t.Errorf("%s: rank %v for %v, objective %v against deflation's %v", name, refined.Model.Rank(), rank, refined.Objective, flipped.Objective)
			}
		}
	}
}

func TestManySlabsDoAsWellAsHOOI(t *testing.T) {
	x := generate(t, synth.Slabs{Count: 3000, Rows: 5, Cols: 6, Rank: 2, SignalVariance: 16})
	got, hooi := fit(t, Tucker2, x, rankOf(2, 2)), fit(t, HOOI, x, Settings{Rank: []int{3000, 2, 2}})
	if checkModel(t, "many", x, got); got.Objective < 0.999*hooi.Objective {
		t.Errorf("objective %v, and L1-HOOI's %v", got.Objective, hooi.Objective)
	}
}

func TestManyStartsFindTheOptimum(t *testing.T) {
	for seed := range 10 {
		x := noisy(t, 21, 8, 8, 0, seed)
		got, err := slabsOf(t, x).manyStarts(t.Context(), 0)
		if want := fit(t, Exact, x, rankOf(1, 1)).Objective; err != nil || !near(got.value, want) {
			t.Errorf("seed %d: got %v, %v, want %v", seed, got.value, err, want)
		}
	}
}

func TestBadSlabsMisleadItLessThanGLRAM(t *testing.T) {
	var l1, l2 float64
	for seed := range uint64(30) {
		x, signal, _ := synth.Slabs{Count: 12, Rows: 20, Cols: 20, Rank: 1, SignalVariance: 36, BadSlabs: 2, BadEntries: 34, BurstVariance: 63, Seed: seed}.Generate()
		glram, err := tucker.GLRAM(t.Context(), x, 0, tucker.Settings{Rank: []int{0, 1, 1}})
		if err != nil {
			t.Fatal(err)
		}
		l1, l2 = l1+solvertest.Error(t, fit(t, Tucker2, x, rankOf(1, 1)).Model, signal), l2+solvertest.Error(t, glram.Model, signal)
	}
	if l1 > 0.7*l2 {
		t.Errorf("summed error %v, and GLRAM's %v", l1, l2)
	}
}

func TestSamplesMayLieAlongAnyAxis(t *testing.T) {
	x := noisy(t, 9, 5, 7, 2, 1)
	for _, solve := range []method{BitFlip, Tucker2, TPCA} {
		want := fit(t, solve, x, rankOf(2, 3)).Objective
		for _, order := range [][]int{{1, 2, 0}, {2, 0, 1}, {0, 2, 1}} {
			moved := x.Transposed(order)
			got := fit(t, solve, moved, Settings{Rank: tensor.Permute([]int{0, 2, 3}, order), SampleAxis: slices.Index(order, 0)})
			if checkModel(t, "moved", moved, got); math.Abs(got.Objective/want-1) > 0.05 {
				t.Errorf("order %v: objective %v, want %v", order, got.Objective, want)
			}
		}
	}
	matrix := &dense{Shape: []int{9, 35}, Data: x.Data}
	checkModel(t, "matrix", matrix, fit(t, Tucker2, matrix, Settings{Rank: []int{0, 2}}))
}

func TestOneAnswerAtAnyThreadCountAndNoneAfterCancelling(t *testing.T) {
	many, flat := noisy(t, 300, 24, 20, 1, 1), noisy(t, 1500, 1, 60, 1, 1)
	flat.Shape = []int{1500, 60}
	for name, job := range map[string]struct {
		solve method
		x     *dense
		rank  []int
	}{
		"exact": {Exact, noisy(t, 21, 6, 6, 0, 1), []int{0, 1, 1}}, "bit flipping": {BitFlip, many, []int{0, 2, 2}},
		"l1": {Tucker2, many, []int{0, 2, 1}}, "tpca": {TPCA, many, []int{0, 2, 2}}, "hooi": {HOOI, many, []int{2, 2, 2}},
		"pca": {PCA, flat, []int{0, 2}},
	} {
		one, _ := job.solve(parallel.WithThreads(t.Context(), 1), job.x, Settings{Rank: job.rank})
		five, err := job.solve(parallel.WithThreads(t.Context(), 5), job.x, Settings{Rank: job.rank})
		if err != nil || !reflect.DeepEqual(one, five) {
			t.Errorf("%s differs, or fails with %v", name, err)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := job.solve(ended, job.x, Settings{Rank: job.rank}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", name, err)
		}
	}
}

func TestRefusalsNameTheWayOut(t *testing.T) {
	holed := noisy(t, 4, 3, 3, 0, 1)
	holed.Data[7] = math.NaN()
	for want, call := range map[string]func() (*Result, error){
		"method auto":   func() (*Result, error) { return BitFlip(t.Context(), holed, rankOf(1, 1)) },
		"method l1 for": func() (*Result, error) { return Exact(t.Context(), holed, rankOf(2, 2)) },
		"l1-hooi":       func() (*Result, error) { return Tucker2(t.Context(), tensor.New[float64](2, 2, 2, 2), Settings{}) },
		"its length, 3": func() (*Result, error) { return TPCA(t.Context(), holed, rankOf(4, 1)) },
	} {
		if _, err := call(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}
