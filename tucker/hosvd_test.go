package tucker_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

type solver = func(context.Context, tensor.Source, tucker.Settings) (*tucker.Fit, error)

func sequential(ctx context.Context, x tensor.Source, s tucker.Settings) (*tucker.Fit, error) {
	s.Sequential = true
	return tucker.HOSVD(ctx, x, s)
}

var solvers = map[string]solver{"hosvd": tucker.HOSVD, "sequential": sequential, "hooi": tucker.HOOI}

// fitted runs a solver, checks what holds for every fit, and returns it with its error.
func fitted(t *testing.T, solve solver, x tensor.Source, s tucker.Settings) (*tucker.Fit, float64) {
	t.Helper()
	fit, err := solve(t.Context(), x, s)
	if err != nil {
		t.Fatal(err)
	}
	if s.Rank != nil && !slices.Equal(fit.Model.Rank(), s.Rank) {
		t.Fatalf("rank %v, want %v", fit.Model.Rank(), s.Rank)
	}
	for k, u := range fit.Model.Factors {
		gram := linalg.Product(u.T(), u)
		gram.AddScaled(-1, linalg.Identity(u.Cols, u.Cols))
		if slices.ContainsFunc(gram.Data, func(value float64) bool { return !(math.Abs(value) < 1e-12) }) {
			t.Fatalf("factor %d is not orthonormal", k)
		}
	}
	actual := solvertest.Error(t, fit.Model, x)
	if reported := fit.History[len(fit.History)-1]; !(math.Abs(reported-actual) < 1e-6) {
		t.Errorf("reported error %g, actual %g", reported, actual)
	}
	return fit, actual
}

func TestExactOnDegenerateProblems(t *testing.T) {
	for _, c := range []struct{ shape, planted, rank []int }{
		{[]int{20, 30, 40}, []int{2, 3, 4}, []int{2, 3, 4}},
		{[]int{20, 30, 40}, []int{1, 1, 1}, []int{1, 1, 1}},
		{[]int{20, 30, 40}, []int{2, 2, 2}, []int{9, 2, 3}},
		{[]int{20, 3, 40}, []int{2, 3, 2}, []int{2, 3, 2}},
		{[]int{4, 3, 2}, []int{4, 3, 2}, []int{4, 3, 2}},
		{[]int{1, 30, 1, 9}, []int{1, 2, 1, 2}, []int{1, 2, 1, 2}},
		{[]int{1, 1}, []int{1, 1}, []int{1, 1}},
		{[]int{9000, 2, 3}, []int{2, 2, 2}, []int{8, 2, 2}},
		{[]int{6, 7, 5, 8, 9}, []int{2, 3, 2, 2, 3}, []int{2, 3, 2, 2, 3}},
		{[]int{700, 900}, []int{2, 2}, []int{4, 4}},
	} {
		x, _ := solvertest.Plant(t, synth.Planted{Shape: c.shape, Rank: c.planted})
		constant := &tensor.Dense[float64]{Shape: c.shape, Data: slices.Repeat([]float64{-3}, len(x.Data))}
		for name, solve := range solvers {
			for kind, x := range map[string]tensor.Source{"planted": x, "constant": constant, "zero": tensor.New[uint8](c.shape...)} {
				t.Run(fmt.Sprint(name, kind, c), func(t *testing.T) {
					if _, e := fitted(t, solve, x, tucker.Settings{Rank: c.rank}); e > 1e-11 {
						t.Errorf("error %g", e)
					}
				})
			}
		}
	}
}

func TestHOSVDMatchesPlainSVDs(t *testing.T) {
	for _, c := range []struct {
		shape []int
		noise float64
	}{{[]int{12, 20, 15}, 5}, {[]int{300, 4, 5}, 1}, {[]int{320, 400}, 0.3}, {[]int{320, 400}, 50}} {
		rank := slices.Repeat([]int{3}, len(c.shape))
		x, _ := solvertest.Plant(t, synth.Planted{Shape: c.shape, Rank: rank, Noise: c.noise})
		want := x
		for k := range c.shape {
			u, _, _, err := linalg.SVD(tensor.Unfold(x, k))
			if err != nil {
				t.Fatal(err)
			}
			want = tensor.ModeProduct(nil, want, linalg.Product(u.ColRange(0, 3), u.ColRange(0, 3).T()), k)
		}
		fit, residual := fitted(t, tucker.HOSVD, x, tucker.Settings{Rank: rank})
		// Iteration stops at an accuracy that is relative to the residual, not to the model.
		if e := solvertest.Error(t, fit.Model, want) * math.Sqrt(1-residual*residual) / residual; e > 2e-4 {
			t.Errorf("%v: differs from the reference by %g of the residual", c, e)
		}
	}
}

func TestHOOIImprovesOnHOSVDInEverySweep(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{15, 20, 12, 6}, Rank: []int{3, 3, 3, 3}, Noise: 10})
	s := tucker.Settings{Rank: []int{3, 2, 4, 2}}
	_, start := fitted(t, sequential, x, s)
	fit, end := fitted(t, tucker.HOOI, x, s)
	slices.Reverse(fit.History)
	if end >= start || fit.Stop != tucker.Converged || len(fit.History) < 3 || !slices.IsSorted(fit.History) {
		t.Errorf("from %g to %g, %s, errors from the last %v", start, end, fit.Stop, fit.History)
	}
}

func TestRanksFromMaxError(t *testing.T) {
	for _, c := range []struct{ shape, rank []int }{
		{[]int{20, 30, 40}, []int{2, 3, 4}}, {[]int{50, 40}, []int{5, 5}}, {[]int{2100, 2200}, []int{16, 16}},
	} {
		x, _ := solvertest.Plant(t, synth.Planted{Shape: c.shape, Rank: c.rank, Noise: 1e-4, Seed: 1})
		for name, solve := range solvers {
			if fit, e := fitted(t, solve, x, tucker.Settings{MaxError: 1e-3}); e > 1e-3 || !slices.Equal(fit.Model.Rank(), c.rank) {
				t.Errorf("%s, %v: rank %v, error %g", name, c, fit.Model.Rank(), e)
			}
		}
	}
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{9, 14, 11}, Rank: []int{2, 2, 2}, Noise: 3})
	for name, solve := range solvers {
		for _, limit := range []float64{1e-6, 0.3, 0.6, 0.99} {
			if _, e := fitted(t, solve, x, tucker.Settings{MaxError: limit}); e > limit {
				t.Errorf("%s: error %g, above %g", name, e, limit)
			}
		}
	}
}

// chunked claims a chunked layout, and fails the test on a read that splits a chunk.
type chunked struct {
	tensor.Source
	chunk []int
	t     *testing.T
}

func (c chunked) Layout() tensor.Layout {
	return tensor.Layout{Shape: c.Source.Layout().Shape, Chunk: c.chunk}
}

func (c chunked) Read(b tensor.Block, buf []float64) ([]float64, error) {
	for k, start := range b.Start {
		if start%c.chunk[k] != 0 {
			c.t.Errorf("block %v splits a chunk of %v", b, c.chunk)
		}
	}
	return c.Source.Read(b, buf)
}

func TestStorageAndThreadsChangeNothing(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{70, 90, 80}, Rank: []int{4, 3, 5}, Noise: 0.5})
	s, order := tucker.Settings{Rank: []int{3, 2, 4}}, []int{2, 0, 1}
	for name, solve := range solvers {
		want, _ := fitted(t, solve, x, s)
		for _, stored := range []tensor.Source{
			tensor.Transpose(x.Transposed(order), tensor.Inverse(order)), chunked{x, []int{1, 90, 80}, t}, chunked{x, []int{16, 32, 7}, t},
		} {
			fit, err := solve(t.Context(), stored, s)
			if err != nil || solvertest.Error(t, fit.Model, want.Model) > 1e-6 {
				t.Errorf("%s differs on layout %v (%v)", name, stored.Layout(), err)
			}
		}
		fit, err := solve(parallel.WithThreads(t.Context(), 5), x, s)
		if err != nil || !slices.Equal(fit.Model.Core.Data, want.Model.Core.Data) {
			t.Errorf("%s differs on 5 threads (%v)", name, err)
		}
	}
}

func TestSampleAxisStaysWhole(t *testing.T) {
	slabs, _ := solvertest.Plant(t, synth.Planted{Shape: []int{12, 30, 14}, Rank: []int{2, 6, 3}})
	matrix, _ := solvertest.Plant(t, synth.Planted{Shape: []int{500, 30}, Rank: []int{2, 2}})
	glram, err := tucker.GLRAM(t.Context(), slabs, 1, tucker.Settings{Rank: []int{2, 1, 3}})
	if err != nil || !glram.Model.Factors[1].IsZero() || solvertest.Error(t, glram.Model, slabs) > 1e-12 {
		t.Errorf("GLRAM missed the planted slabs (%v)", err)
	}
	pca, err := tucker.PCA(t.Context(), matrix, 1, tucker.Settings{Rank: []int{2, 2}})
	if err != nil || !pca.Model.Factors[1].IsZero() || solvertest.Error(t, pca.Model, matrix) > 1e-12 {
		t.Errorf("PCA missed the planted matrix (%v)", err)
	}
}
