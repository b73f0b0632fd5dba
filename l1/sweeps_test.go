package l1

import (
	"math"
	"testing"
	"time"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

func TestSweepsRecoverATensorOfAnyOrder(t *testing.T) {
	for _, spec := range []synth.Planted{
		{Shape: []int{30, 20}, Rank: []int{3, 3}},
		{Shape: []int{12, 9, 14}, Rank: []int{2, 3, 4}},
		{Shape: []int{7, 3, 6, 8}, Rank: []int{2, 3, 2, 3}},
	} {
		x, low := solvertest.Plant(t, spec)
		for _, solve := range []method{HOSVD, HOOI, TPCA} {
			got := fit(t, solve, x, Settings{Rank: spec.Rank})
			if checkModel(t, "planted", x, got); solvertest.Error(t, got.Model, low) > 1e-9 || got.Stop != tucker.Converged {
				t.Errorf("%v: %s at error %g", spec.Shape, got.Stop, solvertest.Error(t, got.Model, low))
			}
		}
	}
}

func TestHOOINeverLowersTheObjective(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{10, 11, 9, 8}, Rank: []int{2, 2, 3, 2}, Noise: 1, Outliers: 0.05, OutlierSize: 30})
	settings := Settings{Rank: []int{2, 2, 3, 2}, Tolerance: 1e-3}
	last, got := fit(t, HOSVD, x, settings).Objective, fit(t, HOOI, x, settings)
	if got.Objective <= last {
		t.Errorf("objective %v, and %v at the start", got.Objective, last)
	}
	for _, objective := range got.History {
		if objective < last*(1-1e-12) {
			t.Fatalf("history %v", got.History)
		}
		last = objective
	}
}

func TestStreamingMethodsTakeAwkwardData(t *testing.T) {
	for name, x := range awkward(t) {
		if name == "huge" || name == "tiny" {
			continue // tensift.Fit rescales those
		}
		rank := []int{min(2, x.Shape[0]), min(2, x.Shape[1]), min(3, x.Shape[2])}
		for _, solve := range []method{HOSVD, HOOI, TPCA} {
			checkModel(t, name, x, fit(t, solve, x, Settings{Rank: rank}))
		}
		flat := flatten(x)
		got := fit(t, PCA, flat, Settings{Rank: []int{0, min(2, flat.Shape[0], flat.Shape[1])}})
		checkModel(t, name, flat, got)
	}
}

func flatten(x *dense) *dense {
	return &dense{Shape: []int{x.Shape[0], len(x.Data) / x.Shape[0]}, Data: x.Data}
}

// nuclear returns ‖Xᵀ·B‖ for the columns of B one after the other.
func nuclear(x *dense, signs []float64) float64 {
	var sums []float64
	for from := 0; from < len(signs); from += x.Shape[0] {
		sums = append(sums, signedSum(x, signs[from:from+x.Shape[0]])...)
	}
	return magnitude(singularValues(len(signs)/x.Shape[0], x.Shape[1], sums))
}

func TestPCAMatchesExhaustiveSearch(t *testing.T) {
	for seed, size := range [][3]int{{12, 30, 1}, {13, 3, 1}, {7, 5, 2}, {7, 2, 2}, {6, 20, 2}, {5, 4, 3}, {4, 9, 3}, {3, 6, 3}} {
		count, components := size[0], size[2]
		x, want := flatten(noisy(t, count, 1, size[1], 1, seed)), 0.0
		for code := range 1 << (count*components - 1) {
			want = max(want, nuclear(x, signsOf(code, count*components)))
		}
		settings := Settings{Rank: []int{0, components}}
		if got := fit(t, PCA, x, settings); !near(got.Objective, want) || !got.Proof.Optimal || got.Proof.UpperBound < want {
			t.Errorf("%v: got %v with %+v, want %v", size, got.Objective, got.Proof, want)
		}
		// The search on its own, without bit flipping before it.
		s, _, _ := newSamples(t.Context(), x, settings)
		state, _ := s.flipped(t.Context(), &bitState{signs: linalg.From(components, count, signsOf(0, count*components))}, nil)
		if _, err := s.prove(t.Context(), state, true); err != nil || !near(nuclear(x, state.signs.Data), want) {
			t.Errorf("%v: the search reached %v, %v, want %v", size, nuclear(x, state.signs.Data), err, want)
		}
	}
}

func TestPCAEndsWhereNoFlipGains(t *testing.T) {
	for seed, size := range [][3]int{{40, 100, 1}, {60, 12, 4}, {300, 5, 2}} { // the last streams
		x := flatten(noisy(t, size[0], 1, size[1], 1, seed))
		got := fit(t, PCA, tensor.Transpose(x, []int{1, 0}), Settings{Rank: []int{size[2], 0}, SampleAxis: 1, Tolerance: 1e-13})
		signs := got.Model.Core.Data
		for i := range signs {
			signs[i] = math.Copysign(1, signs[i])
		}
		for i := range signs {
			if signs[i] *= -1; nuclear(x, signs) > got.Objective*(1+1e-10) {
				t.Errorf("%v: flip %d gives %v, above %v", size, i, nuclear(x, signs), got.Objective)
			}
			signs[i] *= -1
		}
	}
}

func TestPCAStopsAtItsTimeLimit(t *testing.T) {
	got := fit(t, PCA, flatten(noisy(t, 16, 1, 6, 0, 1)), Settings{Rank: []int{0, 6}, TimeLimit: 100 * time.Millisecond})
	if got.Stop != tucker.TimeLimit || got.Proof.Optimal || got.Proof.UpperBound <= got.Objective {
		t.Errorf("%s at %v with %+v", got.Stop, got.Objective, got.Proof)
	}
}
