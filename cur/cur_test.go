package cur

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// pseudoInverse returns A⁺ and the rank of A, from an SVD.
func pseudoInverse(t *testing.T, a tensor.Matrix) (inverse tensor.Matrix, rank int) {
	t.Helper()
	u, values, v, err := linalg.SVD(a)
	if err != nil {
		t.Fatal(err)
	}
	inverse = linalg.New(a.Cols, a.Rows)
	for ; rank < len(values) && values[rank] > 1e-10*values[0]; rank++ {
		inverse.AddScaled(1/values[rank], linalg.Product(v.ColRange(rank, rank+1), u.ColRange(rank, rank+1).T()))
	}
	return inverse, rank
}

func rankOf(t *testing.T, a tensor.Matrix) int {
	t.Helper()
	_, rank := pseudoInverse(t, a)
	return rank
}

// formula returns R ×ₖ CₖUₖ⁺ as the papers write it.
func formula(t *testing.T, p Parts) *tucker.Model {
	t.Helper()
	model := &tucker.Model{Core: p.R}
	for k, c := range p.C {
		inverse, _ := pseudoInverse(t, p.U[k])
		model.Factors = append(model.Factors, linalg.Product(c, inverse))
	}
	return model
}

func dense(m tensor.Matrix) tensor.Source {
	return &tensor.Dense[float64]{Shape: []int{m.Rows, m.Cols}, Data: m.Clone().Data}
}

// checkParts holds the parts against the entries of x at their indices.
func checkParts(t *testing.T, p Parts, x *tensor.Dense[float64], tolerance float64) {
	t.Helper()
	core := x
	for k, indices := range p.I {
		core = core.Pick(k, indices)
		c := tensor.Unfold(x, k).T().PickRows(p.J[k]).T()
		if e := max(solvertest.Error(t, dense(p.C[k]), dense(c)), solvertest.Error(t, dense(p.U[k]), dense(c.PickRows(indices)))); e > tolerance {
			t.Errorf("C or U of axis %d is off by %g", k, e)
		}
	}
	if e := solvertest.Error(t, p.R, core); e > tolerance {
		t.Errorf("R is off by %g", e)
	}
}

func TestDecomposeIsExact(t *testing.T) {
	for _, spec := range []synth.Planted{
		{Shape: []int{70, 90}, Rank: []int{4, 4}},
		{Shape: []int{30, 40, 50}, Rank: []int{2, 3, 4}},
		{Shape: []int{30, 40, 50}, Rank: []int{12, 13, 14}},
		{Shape: []int{12, 9, 10, 11, 8}, Rank: []int{2, 1, 2, 3, 2}},
		{Shape: []int{3, 1, 700, 40}, Rank: []int{3, 1, 2, 2}},
	} {
		for _, sampling := range []Sampling{Fiber, Chidori} {
			t.Run(fmt.Sprint(spec.Shape, sampling), func(t *testing.T) {
				x, _ := solvertest.Plant(t, spec)
				result, err := Decompose(t.Context(), x, Settings{Rank: spec.Rank, Sampling: sampling})
				if err != nil {
					t.Fatal(err)
				}
				if e := max(solvertest.Error(t, result.Model, x), solvertest.Error(t, formula(t, result.Parts), x)); e > 1e-12 || result.Iterations != 1 {
					t.Errorf("error %g after %d draws", e, result.Iterations)
				}
				checkParts(t, result.Parts, x, 1e-12)
			})
		}
	}
}

// localised returns a tensor of rank (2, 2, 2) whose second component lies in a few slices, so that small samples may miss it.
func localised(t *testing.T, size, slices int) *tensor.Dense[float64] {
	t.Helper()
	problem, err := synth.Planted{Shape: []int{size, size, size}, Rank: []int{2, 2, 2}}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	for _, factor := range problem.Low.Factors {
		for i := slices; i < size; i++ {
			factor.Set(i, 1, 0)
		}
	}
	return problem.Low.Expand()
}

// In both theorems the conditions are equivalent, so on any one sample they all hold or all fail.
func TestTheorems(t *testing.T) {
	x := localised(t, 12, 4)
	for _, sampling := range []Sampling{Fiber, Chidori} {
		outcomes := map[bool]int{}
		for seed := range uint64(80) {
			s, err := decomposeOnce(t.Context(), x, Settings{Rank: []int{2, 2, 2}, Sampling: sampling, Oversample: 0.5, Seed: seed})
			if err != nil {
				t.Fatal(err)
			}
			detected := slices.Equal(s.found(), s.rank)
			result, err := s.result(tucker.Fit{})
			if err != nil {
				t.Fatal(err)
			}
			crosses, fibres, core, rows := true, true, true, true
			projected := &tucker.Model{Core: x}
			for k, c := range result.C {
				inverse, rank := pseudoInverse(t, c)
				projected.Factors = append(projected.Factors, linalg.Product(c, inverse))
				fibres = fibres && rank == 2
				crosses = crosses && rankOf(t, c.PickRows(result.I[k])) == 2
				core = core && rankOf(t, tensor.Unfold(result.R, k)) == 2
				rows = rows && rankOf(t, tensor.Unfold(x, k).PickRows(result.I[k])) == 2
			}
			if sampling == Chidori { // its theorem asks nothing of the Cₖ
				fibres = true
			}
			exact := solvertest.Error(t, formula(t, result.Parts), x) < 1e-9
			if conditions := []bool{crosses, exact, fibres && core, fibres && rows, detected}; slices.Contains(conditions, !crosses) {
				t.Fatalf("sampling %d, seed %d: the conditions disagree: %v", sampling, seed, conditions)
			}
			if e := solvertest.Error(t, projected, x); crosses && e > 1e-9 {
				t.Fatalf("sampling %d, seed %d: projecting on the Cₖ loses %g", sampling, seed, e)
			}
			outcomes[crosses]++
		}
		if min(outcomes[true], outcomes[false]) < 10 {
			t.Errorf("sampling %d: too few samples of one kind: %v", sampling, outcomes)
		}
	}
}

func TestMissedRankIsRedrawn(t *testing.T) {
	x := localised(t, 80, 1)
	for _, sampling := range []Sampling{Fiber, Chidori} {
		redrawn := 0
		for seed := range uint64(5) {
			result, err := Decompose(t.Context(), x, Settings{Rank: []int{2, 2, 2}, Sampling: sampling, Seed: seed})
			if err != nil {
				t.Fatal(err)
			}
			if e := solvertest.Error(t, result.Model, x); e > 1e-10 {
				t.Errorf("sampling %d, seed %d: error %g after %d draws", sampling, seed, e, result.Iterations)
			}
			redrawn += result.Iterations - 1
		}
		if redrawn == 0 {
			t.Errorf("sampling %d: no sample was redrawn", sampling)
		}
	}
}

func TestDecomposeCutsNoiseToTheRank(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{60, 70, 80}, Rank: []int{3, 3, 3}, Noise: 0.01})
	result, err := Decompose(t.Context(), x, Settings{Rank: []int{3, 3, 3}, Sampling: Chidori})
	if err != nil {
		t.Fatal(err)
	}
	for k, u := range result.U {
		_, got, _, _ := linalg.SVD(u)
		_, want, _, _ := linalg.SVD(result.C[k].PickRows(result.I[k]))
		if math.Abs(got[2]/want[2]-1) > 1e-9 || got[3] > 1e-12*got[0] {
			t.Errorf("U of axis %d has singular values %v, want the first three of %v", k, got[:4], want[:4])
		}
	}
	if e := solvertest.Error(t, result.Model, low); e > 0.005 {
		t.Errorf("error %g", e)
	}
}

func TestBadRanks(t *testing.T) {
	x := tensor.New[float64](4, 5, 6)
	for _, rank := range [][]int{nil, {2, 2}, {2, 0, 2}, {5, 2, 2}} {
		if _, err := Decompose(t.Context(), x, Settings{Rank: rank}); err == nil {
			t.Errorf("rank %v was accepted", rank)
		}
	}
	if _, err := IRCUR(t.Context(), x, RobustSettings{Settings: Settings{Rank: []int{2, 2, 2}}}); err == nil {
		t.Error("IRCUR accepted three axes")
	}
}
