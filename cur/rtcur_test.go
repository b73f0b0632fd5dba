package cur

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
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

func eachVariant(t *testing.T, rank []int, test func(t *testing.T, settings RobustSettings)) {
	t.Helper()
	for sampling, name := range []string{Fiber: "fiber", Chidori: "chidori"} {
		for _, resample := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " resample=", resample), func(t *testing.T) {
				test(t, RobustSettings{Settings: Settings{Rank: rank, Sampling: Sampling(sampling)}, Resample: resample})
			})
		}
	}
}

// recovers runs RTCUR and requires it to converge within the tolerance of low.
func recovers(t *testing.T, x, low tensor.Source, settings RobustSettings, tolerance float64) *Result {
	t.Helper()
	result, err := RTCUR(t.Context(), x, settings)
	if err != nil {
		t.Fatal(err)
	}
	if e := solvertest.Error(t, result.Model, low); e > tolerance || result.Stop != tucker.Converged || !slices.Equal(result.Model.Rank(), settings.Rank) {
		t.Errorf("error %g at rank %v: %s after %d iterations", e, result.Model.Rank(), result.Stop, result.Iterations)
	}
	return result
}

func TestRTCURRecovers(t *testing.T) {
	cube, three := []int{50, 60, 70}, []int{3, 3, 3}
	for name, spec := range map[string]synth.Planted{
		"30% outliers":     {Shape: cube, Rank: three, Outliers: 0.3},
		"large outliers":   {Shape: cube, Rank: three, Outliers: 0.3, OutlierSize: 1000},
		"missing":          {Shape: cube, Rank: three, Outliers: 0.1, OutlierSize: 5, Missing: 0.3},
		"rank 1":           {Shape: cube, Rank: []int{1, 1, 1}, Outliers: 0.1, OutlierSize: 5},
		"rank 12":          {Shape: []int{40, 40, 40}, Rank: []int{12, 12, 12}, Outliers: 0.1, OutlierSize: 5},
		"four axes":        {Shape: []int{20, 22, 24, 18}, Rank: []int{2, 3, 2, 2}, Outliers: 0.1, OutlierSize: 5},
		"matrix":           {Shape: []int{300, 600}, Rank: []int{4, 4}, Outliers: 0.2, OutlierSize: 5},
		"axis of length 1": {Shape: []int{1, 200, 1, 300}, Rank: []int{1, 2, 1, 2}, Outliers: 0.1},
		"full-rank axis":   {Shape: []int{3, 150, 160}, Rank: three, Outliers: 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			x, low := solvertest.Plant(t, spec)
			eachVariant(t, spec.Rank, func(t *testing.T, settings RobustSettings) { recovers(t, x, low, settings, 1e-5) })
		})
	}
}

func TestRTCURReturnsCleanedParts(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{40, 50, 60}, Rank: []int{2, 3, 2}, Outliers: 0.1})
	eachVariant(t, []int{2, 3, 2}, func(t *testing.T, settings RobustSettings) {
		checkParts(t, recovers(t, x, low, settings, 1e-5).Parts, low, 1e-5)
		settings.MaxIterations = 4
		early, err := RTCUR(t.Context(), x, settings)
		if err != nil {
			t.Fatal(err)
		}
		if e := solvertest.Error(t, early.Model, formula(t, early.Parts)); e > 1e-10 || early.Stop != tucker.IterationLimit {
			t.Errorf("%s: the model is %g from its parts", early.Stop, e)
		}
	})
}

func TestRTCURTakesAnyUnitAndOutlier(t *testing.T) {
	_, planted := solvertest.Plant(t, synth.Planted{Shape: []int{40, 50, 60}, Rank: []int{2, 2, 2}})
	for _, c := range []struct{ unit, offset, outlier float64 }{
		{1e-25, 0, 1e-24}, {1e25, 0, -1e26}, {1, -100, 1000}, {1, 0, 1e300}, {1, 0, math.Inf(-1)}, {1e-20, 0, math.MaxFloat64},
		{0, 0, 0}, {0, 0, 5}, {0, 0, 1e300}, {0, -7, 0}, {0, 3, 3},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			x, low, rng, rank := planted.Clone(), planted.Clone(), random.New(1, 0), []int{3, 3, 3}
			for i, value := range planted.Data {
				low.Data[i] = c.unit*value + c.offset
				if x.Data[i] = low.Data[i]; rng.Float64() < 0.15 {
					x.Data[i] = c.outlier
				}
			}
			eachVariant(t, rank, func(t *testing.T, settings RobustSettings) { recovers(t, x, low, settings, 1e-5) })
		})
	}
}

func TestRTCURAboveTheTrueRank(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{60, 70, 80}, Rank: []int{2, 2, 2}, Outliers: 0.1, OutlierSize: 5})
	for _, rank := range [][]int{{4, 4, 4}, {2, 2, 80}, {9, 2, 2}} {
		eachVariant(t, rank, func(t *testing.T, settings RobustSettings) {
			recovers(t, low, low, settings, 1e-5)
			recovers(t, x, low, settings, 1e-5)
		})
	}
	eachVariant(t, []int{1, 1}, func(t *testing.T, settings RobustSettings) {
		single := &tensor.Dense[float64]{Shape: []int{1, 1}, Data: []float64{-3}}
		recovers(t, single, single, settings, 1e-12)
	})
}

// Without outliers, RTCUR must not take the data's own peaks for them.
func TestRTCURKeepsPeaks(t *testing.T) {
	peaks := &tucker.Model{Core: &tensor.Dense[float64]{Shape: []int{2, 2, 2}, Data: []float64{1, 0, 0, 0, 0, 0, 0, 1}}}
	for range 3 {
		factor := linalg.New(60, 2)
		for i := range factor.Data {
			factor.Data[i] = math.Exp(-math.Pow(float64(i/2-20-15*(i%2))/6, 2))
		}
		peaks.Factors = append(peaks.Factors, factor)
	}
	corner, _ := solvertest.Plant(t, synth.Planted{Shape: []int{60, 60, 60}, Rank: []int{2, 2, 2}})
	for i := range corner.Data {
		if slices.Max(tensor.Index(corner.Shape, i)) >= 25 {
			corner.Data[i] = 0
		}
	}
	for _, x := range []*tensor.Dense[float64]{peaks.Expand(), corner} {
		eachVariant(t, []int{2, 2, 2}, func(t *testing.T, settings RobustSettings) { recovers(t, x, x, settings, 1e-5) })
	}
}

func TestThresholdRestsOnTheNoise(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{60, 70, 80}, Rank: []int{3, 3, 3}, Outliers: 0.1, OutlierSize: 20, Noise: 0.05})
	eachVariant(t, []int{3, 3, 3}, func(t *testing.T, settings RobustSettings) {
		if history := recovers(t, x, low, settings, 0.025).History; history[len(history)-1] < 0.01 {
			t.Errorf("the noise went into S: the residual is %g", history[len(history)-1])
		}
	})
}

// counted is a source that can only be gathered from.
type counted struct {
	tensor.Source
	entries int
}

func (c *counted) Read(tensor.Block, []float64) ([]float64, error) {
	return nil, errors.New("a scan")
}

func (c *counted) Gather(ctx context.Context, picks ...tensor.Pick) error {
	for _, p := range picks {
		c.entries += len(p.Rows) * len(p.Cols)
	}
	return c.Source.Gather(ctx, picks...)
}

// The tensor has 10⁹ entries, so forming L or scanning X would not go unnoticed.
func TestRTCURReadsOnlyItsSample(t *testing.T) {
	problem, err := synth.Planted{Shape: []int{1000, 1000, 1000}, Rank: []int{2, 2, 2}, Outliers: 0.1}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	const indices, fibres = 14, 28 // ⌈2 ln 1000⌉ and ⌈2 ln 1000²⌉
	eachVariant(t, []int{2, 2, 2}, func(t *testing.T, settings RobustSettings) {
		x := &counted{Source: problem}
		settings.Oversample, settings.MaxIterations = 1, 2
		if _, err := RTCUR(t.Context(), x, settings); err != nil {
			t.Fatal(err)
		}
		want := map[Sampling]int{Fiber: 3*fibres*1000 + indices*indices*indices, Chidori: 3 * indices * indices * 1000}[settings.Sampling]
		if settings.Resample {
			want *= 2
		}
		if x.entries != want {
			t.Errorf("read %d entries, want %d", x.entries, want)
		}
	})
}

func TestGivenScheduleIsFollowed(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{60, 70, 80}, Rank: []int{3, 3, 3}, Outliers: 0.1})
	settings := RobustSettings{Settings: Settings{Rank: []int{3, 3, 3}}, Threshold: slices.Max(low.Data), Decay: 0.9}
	history := recovers(t, x, low, settings, 1e-5).History
	// Uniform outliers within ζ leave a residual in proportion to ζ^1.5.
	if rate := math.Pow(history[80]/history[50], 1.0/30); math.Abs(rate-math.Pow(0.9, 1.5)) > 0.01 {
		t.Errorf("the residual falls by %g in each iteration", rate)
	}
}

func TestIRCUR(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{400, 700}, Rank: []int{5, 5}, Outliers: 0.2, OutlierSize: 5})
	for _, resample := range []bool{false, true} {
		result, err := IRCUR(t.Context(), x, RobustSettings{Settings: Settings{Rank: []int{5, 5}}, Resample: resample})
		if err != nil {
			t.Fatal(err)
		}
		inverse, _ := pseudoInverse(t, result.U[0])
		product := linalg.Product(result.C[0], linalg.Product(inverse, result.C[1].T()))
		if e := max(solvertest.Error(t, result.Model, low), solvertest.Error(t, dense(product), low)); e > 1e-5 {
			t.Errorf("resample=%v: error %g", resample, e)
		}
	}
}

// Outliers within the first threshold can outweigh a weak component, and must not take its place.
func TestIRCURWithWeakComponents(t *testing.T) {
	for seed := range uint64(6) {
		x, low := solvertest.Plant(t, synth.Planted{Shape: []int{300, 400}, Rank: []int{4, 4}, Outliers: 0.2, OutlierSize: 100, Seed: seed})
		recovers(t, x, low, RobustSettings{Settings: Settings{Rank: []int{4, 4}, Sampling: Chidori}}, 1e-5)
	}
}

func TestOneAnswerAtAnyThreadCountAndEveryKernel(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{30, 40, 600}, Rank: []int{3, 3, 3}, Outliers: 0.1})
	settings := RobustSettings{Settings: Settings{Rank: []int{3, 3, 3}, Sampling: Chidori}}
	kernel.EachLevel(func(level kernel.Level) {
		want := recovers(t, x, low, settings, 1e-5)
		for _, threads := range []int{1, 5} {
			got, err := RTCUR(parallel.WithThreads(t.Context(), threads), x, settings)
			if err != nil || solvertest.Error(t, got.Model, want.Model) != 0 {
				t.Errorf("%v: %d threads give another answer (error %v)", level, threads, err)
			}
		}
	})
}

func TestRTCURStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := RTCUR(ctx, tensor.New[float64](9, 9), RobustSettings{Settings: Settings{Rank: []int{1, 1}}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
