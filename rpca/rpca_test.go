package rpca_test

import (
	"context"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/rpca"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// eachMethod passes check the fit of each method that takes x.
func eachMethod(ctx context.Context, t *testing.T, x tensor.Source, rank int, check func(name string, fit *tucker.Fit)) {
	t.Helper()
	fit, err := rpca.ADMM(ctx, x, rpca.ADMMSettings{})
	if err != nil {
		t.Fatal(err)
	}
	if check("admm", fit); len(x.Layout().Shape) == 2 {
		if fit, err = rpca.AccAltProj(ctx, x, rpca.AccAltProjSettings{Rank: rank}); err != nil {
			t.Fatal(err)
		}
		check("accaltproj", fit)
	}
}

func recovers(t *testing.T, what any, x, low tensor.Source, rank int, limit float64) {
	t.Helper()
	eachMethod(t.Context(), t, x, rank, func(name string, fit *tucker.Fit) {
		if e := solvertest.Error(t, fit.Model, low); e > limit || fit.Stop != tucker.Converged {
			t.Errorf("%s, %v: error %g, %s after %d iterations", name, what, e, fit.Stop, fit.Iterations)
		}
	})
}

var matrix = synth.Planted{Shape: []int{150, 200}, Rank: []int{3, 3}, Outliers: 0.1, OutlierSize: 5}

func TestRecoveryOnDefaults(t *testing.T) {
	cube, three := []int{40, 50, 30}, []int{3, 3, 3}
	for _, spec := range []synth.Planted{
		matrix,
		{Shape: []int{1500, 50}, Rank: []int{1, 1}, Outliers: 0.1},
		{Shape: []int{200, 300}, Rank: []int{12, 12}, Outliers: 0.2, OutlierSize: 1e200},
		{Shape: []int{200, 300}, Rank: []int{3, 3}, Outliers: 0.1, OutlierSize: 5, Missing: 0.5},
		{Shape: cube, Rank: three, Outliers: 0.3, OutlierSize: 1000},
		{Shape: cube, Rank: three, Outliers: 0.1, Missing: 0.5},
		{Shape: []int{200, 3, 1, 60}, Rank: []int{3, 3, 1, 2}, Outliers: 0.1},
	} {
		x, low := solvertest.Plant(t, spec)
		recovers(t, spec, x, low, spec.Rank[0], 1e-5)
	}
}

// Among so many rows of 30 entries, one may still be lost. At the usual decay, half of these trials lose one.
func TestAccAltProjWaitsForShortRows(t *testing.T) {
	const trials, allowed = 24, 5
	missed := 0
	for seed := range uint64(trials) {
		x, low := solvertest.Plant(t, synth.Planted{Shape: []int{1000, 30}, Rank: []int{3, 3}, Outliers: 0.1, OutlierSize: 10, Seed: seed})
		fit, err := rpca.AccAltProj(t.Context(), x, rpca.AccAltProjSettings{Rank: 3})
		if err != nil {
			t.Fatal(err)
		}
		if solvertest.Error(t, fit.Model, low) > 1e-5 {
			missed++
		}
	}
	if missed > allowed {
		t.Errorf("%d of %d were not recovered", missed, trials)
	}
}

func TestUnitSignInfinitiesAndStorage(t *testing.T) {
	for _, unit := range []float64{1e-30, -1e30} {
		x, low := solvertest.Plant(t, matrix)
		kernel.Scale(x.Data, unit, x.Data)
		kernel.Scale(low.Data, unit, low.Data)
		for i := 0; i < len(x.Data); i += 37 {
			x.Data[i] = math.Inf(1)
		}
		recovers(t, unit, x, low, 3, 1e-5)
		recovers(t, "transposed", tensor.Transpose(x, []int{1, 0}), low.Transposed([]int{1, 0}), 3, 1e-5)
	}
}

func TestNoiseIsAveragedAndAddsNoRank(t *testing.T) {
	spec := matrix
	spec.Noise = 0.05
	x, low := solvertest.Plant(t, spec)
	eachMethod(t.Context(), t, x, 3, func(name string, fit *tucker.Fit) {
		if e := solvertest.Error(t, fit.Model, low); e > 0.4*spec.Noise || slices.Max(fit.Model.Rank()) > 3 {
			t.Errorf("%s: error %g at rank %v", name, e, fit.Model.Rank())
		}
	})
}

func TestDegenerateData(t *testing.T) {
	for _, shape := range [][]int{{1, 1}, {1, 40}, {3, 4}, {30, 20}, {6, 1, 7}, {8, 9, 10}} {
		for _, value := range []float64{0, -7} {
			x := &tensor.Dense[float64]{Shape: shape, Data: slices.Repeat([]float64{value}, tensor.Len(shape))}
			recovers(t, shape, x, x, 1, 1e-5)
			recovers(t, shape, x, x, slices.Min(shape), 1e-5)
		}
	}
	x, low := solvertest.Plant(t, matrix)
	recovers(t, "too high a rank", x, low, 6, 1e-5)
	clear(x.Data[:90*200])
	clear(low.Data[:90*200])
	recovers(t, "mostly blank", x, low, 3, 1e-5)
}

func TestConvexProblemRecoversAMatrix(t *testing.T) {
	x, low := solvertest.Plant(t, matrix)
	fit, err := rpca.ADMM(t.Context(), x, rpca.ADMMSettings{Convex: true})
	if err != nil || solvertest.Error(t, fit.Model, low) > 1e-5 {
		t.Errorf("not recovered (%v)", err)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{500, 600}, Rank: []int{2, 2}, Outliers: 0.1, Noise: 0.1})
	want := map[string][]float64{}
	eachMethod(parallel.WithThreads(t.Context(), 1), t, x, 2, func(name string, fit *tucker.Fit) { want[name] = fit.Model.Core.Data })
	eachMethod(parallel.WithThreads(t.Context(), 4), t, x, 2, func(name string, fit *tucker.Fit) {
		if !slices.Equal(fit.Model.Core.Data, want[name]) {
			t.Errorf("%s differs on 4 threads", name)
		}
	})
}

func TestADMMRefusesWhatDoesNotFit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	x, err := synth.Planted{Shape: []int{1000, 1000, 1000}, Rank: []int{1, 1, 1}}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := rpca.ADMM(t.Context(), x, rpca.ADMMSettings{}); err == nil || !strings.Contains(err.Error(), "method auto") {
		t.Errorf("got %v, want a refusal that names method auto", err)
	}
}
