package robust_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

type dense = tensor.Dense[float64]

var cube = []int{60, 70, 80}

func auto(t *testing.T, x tensor.Source, rank []int) *robust.Result {
	t.Helper()
	result, err := robust.Auto(t.Context(), x, robust.Settings{Rank: rank})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func recovered(r *robust.Result) bool {
	return r.Exact && len(slices.Concat(r.Unmatched...))+len(slices.Concat(r.Block...)) == 0
}

// recovers holds Auto to the answer and the verdict, with the rank given and with it chosen.
func recovers(t *testing.T, x tensor.Source, low *dense, rank []int) {
	t.Helper()
	for _, given := range [][]int{rank, nil} {
		r := auto(t, x, given)
		if e := solvertest.Error(t, r.Model, low); e > 1e-5 || !recovered(r) || !slices.Equal(r.Model.Rank(), rank) {
			t.Errorf("given rank %v: error %.2g at rank %v after %d iterations; exact %v, unmatched %v, block %v",
				given, e, r.Model.Rank(), r.Iterations, r.Exact, r.Unmatched, r.Block)
		}
	}
}

func TestRecoversPlantedTensors(t *testing.T) {
	three := []int{3, 3, 3}
	for name, p := range map[string]synth.Planted{
		"clean":                {Shape: cube, Rank: three},
		"half corrupted":       {Shape: cube, Rank: three, Outliers: 0.5},
		"70% corrupted":        {Shape: cube, Rank: three, Outliers: 0.7},
		"85% corrupted":        {Shape: []int{100, 100, 100}, Rank: []int{2, 2, 2}, Outliers: 0.85},
		"huge outliers":        {Shape: cube, Rank: three, Outliers: 0.3, OutlierSize: 1e200},
		"70% huge outliers":    {Shape: cube, Rank: three, Outliers: 0.7, OutlierSize: 1000},
		"small outliers":       {Shape: cube, Rank: three, Outliers: 0.3, OutlierSize: 0.01},
		"60% missing":          {Shape: cube, Rank: three, Outliers: 0.1, OutlierSize: 5, Missing: 0.6},
		"90% missing":          {Shape: cube, Rank: three, Outliers: 0.05, OutlierSize: 5, Missing: 0.9},
		"rank 1":               {Shape: cube, Rank: []int{1, 1, 1}, Outliers: 0.2, OutlierSize: 5},
		"uneven rank":          {Shape: cube, Rank: []int{2, 9, 6}, Outliers: 0.2, OutlierSize: 5},
		"rank 12":              {Shape: cube, Rank: []int{12, 12, 12}, Outliers: 0.1, OutlierSize: 5},
		"rank 25":              {Shape: cube, Rank: []int{25, 25, 25}, Outliers: 0.1, OutlierSize: 5},
		"matrix":               {Shape: []int{300, 400}, Rank: []int{6, 6}, Outliers: 0.2, OutlierSize: 5},
		"small matrix":         {Shape: []int{60, 50}, Rank: []int{2, 2}, Outliers: 0.05, OutlierSize: 5},
		"tall matrix":          {Shape: []int{5000, 80}, Rank: []int{3, 3}, Outliers: 0.1, OutlierSize: 5},
		"small":                {Shape: []int{10, 12, 9}, Rank: []int{2, 2, 2}, Outliers: 0.05, OutlierSize: 5},
		"colour last":          {Shape: []int{80, 200, 3}, Rank: []int{4, 4, 3}, Outliers: 0.1, OutlierSize: 5},
		"an axis of length 1":  {Shape: []int{100, 1, 120}, Rank: []int{3, 1, 3}, Outliers: 0.1, OutlierSize: 5},
		"five axes":            {Shape: []int{12, 14, 10, 13, 11}, Rank: []int{2, 3, 2, 2, 3}, Outliers: 0.2, OutlierSize: 5},
		"many axes, each tiny": {Shape: slices.Repeat([]int{5}, 6), Rank: slices.Repeat([]int{2}, 6), Outliers: 0.05, OutlierSize: 5},
	} {
		t.Run(name, func(t *testing.T) {
			x, low := solvertest.Plant(t, p)
			recovers(t, x, low, p.Rank)
		})
	}
}

// each calls f for every entry of a tensor.
func each(x *dense, f func(index []int, value *float64)) {
	for at := range x.Data {
		f(tensor.Index(x.Shape, at), &x.Data[at])
	}
}

// corrupted returns low with a share of its entries changed by f.
func corrupted(low *dense, share float64, f func(rng *rand.Rand, value float64) float64) *dense {
	x, rng := low.Clone(), random.New(7, 0)
	for at, value := range x.Data {
		if rng.Float64() < share {
			x.Data[at] = f(rng, value)
		}
	}
	return x
}

func spike(rng *rand.Rand, value float64) float64 { return value + 20*(2*rng.Float64()-1) }

// shaped returns a planted low-rank tensor after change has been at its model.
func shaped(t *testing.T, rank int, change func(m *tucker.Model)) *dense {
	problem, err := synth.Planted{Shape: cube, Rank: []int{rank, rank, rank}, Seed: 3}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	change(problem.Low)
	return problem.Low.Expand()
}

func onFactors(f func(axis, i, j int, value float64) float64) func(m *tucker.Model) {
	return func(m *tucker.Model) {
		for k, factor := range m.Factors {
			for at, value := range factor.Data {
				factor.Data[at] = f(k, at/factor.Cols, at%factor.Cols, value)
			}
		}
	}
}

func diagonal(m *tucker.Model, weights ...float64) {
	clear(m.Core.Data)
	for j, weight := range weights {
		m.Core.Data[j*(1+len(weights)+len(weights)*len(weights))] = weight
	}
}

func TestRecoversFromAnyKindOfOutlier(t *testing.T) {
	low := shaped(t, 3, func(*tucker.Model) {})
	for name, x := range map[string]*dense{
		"one-sided":  corrupted(low, 0.4, func(rng *rand.Rand, v float64) float64 { return v + 10*rng.Float64() }),
		"stuck at 0": corrupted(low, 0.3, func(*rand.Rand, float64) float64 { return 0 }),
		"saturated":  corrupted(low, 0.3, func(*rand.Rand, float64) float64 { return 50 }),
		"infinite":   corrupted(low, 0.2, func(rng *rand.Rand, _ float64) float64 { return math.Inf(rng.IntN(2) - 1) }),
		"Cauchy":     corrupted(low, 0.3, func(rng *rand.Rand, v float64) float64 { return v + rng.NormFloat64()/rng.NormFloat64() }),
	} {
		t.Run(name, func(t *testing.T) { recovers(t, x, low, []int{3, 3, 3}) })
	}
}

func TestRecoversUnevenStructure(t *testing.T) {
	for name, change := range map[string]func(m *tucker.Model){
		"positive":        onFactors(func(_, _, _ int, v float64) float64 { return math.Abs(v) }),
		"ill-conditioned": func(m *tucker.Model) { diagonal(m, 1, 3e-2, 1e-3) },
		"mostly zero":     onFactors(func(_, _, _ int, v float64) float64 { return max(v, 0) }),
		"three rows of their own": func(m *tucker.Model) {
			diagonal(m, 3, 2, 4)
			onFactors(func(k, i, j int, v float64) float64 { return v * indicator(k != 0 || j != 2 || i < 3) })(m)
		},
		"volts and pascals": onFactors(func(k, i, _ int, v float64) float64 { return v * math.Pow(1e5, indicator(k == 1 && i%3 == 0)) }),
	} {
		t.Run(name, func(t *testing.T) {
			low := shaped(t, 3, change)
			recovers(t, corrupted(low, 0.1, spike), low, []int{3, 3, 3})
		})
	}
}

func TestPeaksThatFadeToNothingAreFittedOrReported(t *testing.T) {
	low := shaped(t, 3, func(m *tucker.Model) {
		diagonal(m, 10, 6, 3)
		onFactors(func(_, i, j int, _ float64) float64 { return math.Exp(-math.Pow(float64(i-12-18*j)/5, 2)) })(m)
	})
	x := corrupted(low, 0.1, spike)
	if e := solvertest.Error(t, auto(t, x, []int{3, 3, 3}).Model, low); e > 1e-5 {
		t.Errorf("error %.2g with the rank given", e)
	}
	if r := auto(t, x, nil); recovered(r) && solvertest.Error(t, r.Model, low) > 1e-5 {
		t.Errorf("a wrong fit at rank %v was called recovered", r.Model.Rank())
	}
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func TestABlockIsFittedOrReported(t *testing.T) {
	low := shaped(t, 3, func(m *tucker.Model) {
		diagonal(m, 3, 2, 60)
		onFactors(func(_, i, j int, v float64) float64 { return v * indicator(j != 2 || i >= 20 && i < 28) })(m)
	})
	for _, share := range []float64{0, 0.05} {
		x := corrupted(low, share, spike)
		if r := auto(t, x, []int{3, 3, 3}); solvertest.Error(t, r.Model, low) > 1e-5 {
			t.Errorf("%v outliers: the given rank has room for the block, but the error is %.2g", share, solvertest.Error(t, r.Model, low))
		}
		if r := auto(t, x, nil); recovered(r) && solvertest.Error(t, r.Model, low) > 1e-5 {
			t.Errorf("%v outliers: the block was left out of rank %v, and the fit called recovered", share, r.Model.Rank())
		}
	}
}

func TestAnOffsetHidesNoStructure(t *testing.T) {
	for _, noise := range []float64{0, 0.02} {
		x, low := solvertest.Plant(t, synth.Planted{Shape: cube, Rank: []int{2, 3, 4}, Outliers: 0.1, OutlierSize: 5, Noise: noise})
		each(x, func(_ []int, value *float64) { *value += 1e6 })
		r := auto(t, x, nil)
		fitted := r.Model.Expand()
		each(fitted, func(_ []int, value *float64) { *value -= 1e6 })
		if e := solvertest.Error(t, fitted, low); e > 1e-5+noise/5 || r.Exact != (noise == 0) || !slices.Equal(r.Model.Rank(), []int{3, 4, 5}) {
			t.Errorf("noise %v: error %.2g at rank %v, exact %v", noise, e, r.Model.Rank(), r.Exact)
		}
	}
}

func TestTooHighARankDoesNoHarm(t *testing.T) {
	for _, p := range []synth.Planted{
		{Shape: cube, Rank: []int{2, 3, 4}, Outliers: 0.2, OutlierSize: 5},
		{Shape: []int{300, 400}, Rank: []int{2, 2}, Outliers: 0.2, OutlierSize: 5},
	} {
		x, low := solvertest.Plant(t, p)
		rank := slices.Repeat([]int{7}, len(p.Shape))
		if r := auto(t, x, rank); solvertest.Error(t, r.Model, low) > 1e-5 || !recovered(r) || !slices.Equal(r.Model.Rank(), rank) {
			t.Errorf("shape %v: error %.2g at rank %v", p.Shape, solvertest.Error(t, r.Model, low), r.Model.Rank())
		}
	}
}

func TestBadAndEmptySlicesAreReported(t *testing.T) {
	low, rng := shaped(t, 3, func(*tucker.Model) {}), random.New(1, 1)
	x := corrupted(low, 0.1, spike)
	each(x, func(index []int, value *float64) {
		switch {
		case index[2] == 9:
			*value = math.NaN()
		case index[0] == 5:
			*value = 30 * rng.NormFloat64()
		}
	})
	for _, rank := range [][]int{{3, 3, 3}, nil} {
		r := auto(t, x, rank)
		if got := fmt.Sprint(r.Exact, r.Unmatched, r.Unobserved, r.Model.Rank()); got != "true [[5] [] []] [[] [] [9]] [3 3 3]" {
			t.Errorf("given rank %v: exact, unmatched, unobserved and rank are %s", rank, got)
		}
	}
}

func TestNoiseIsFittedAsWellAsWithoutOutliers(t *testing.T) {
	for _, c := range []struct{ outliers, size, missing, bound float64 }{{0.1, 10, 0, 1.3}, {0.5, 50, 0, 1.8}, {0.1, 10, 0.5, 1.8}} {
		p := synth.Planted{Shape: cube, Rank: []int{3, 4, 2}, Noise: 0.1}
		noisy, low := solvertest.Plant(t, p)
		floor, err := tucker.HOOI(t.Context(), noisy, tucker.Settings{Rank: p.Rank})
		if err != nil {
			t.Fatal(err)
		}
		p.Outliers, p.OutlierSize, p.Missing = c.outliers, c.size, c.missing
		x, _ := solvertest.Plant(t, p)
		for _, rank := range [][]int{p.Rank, nil} {
			r := auto(t, x, rank)
			ratio := solvertest.Error(t, r.Model, low) / solvertest.Error(t, floor.Model, low)
			if ratio > c.bound || r.Exact || !slices.Equal(r.Model.Rank(), p.Rank) || math.Abs(r.Residual-0.1) > 0.02 || math.Abs(r.Outliers-c.outliers) > 0.03 {
				t.Errorf("%v, given %v: %.2f times HOOI's error at rank %v, residual %.3f, outliers %.3f", c, rank, ratio, r.Model.Rank(), r.Residual, r.Outliers)
			}
		}
	}
}

func TestDropoutsDoNotShrinkANoisyFit(t *testing.T) {
	low := shaped(t, 3, onFactors(func(_, _, _ int, v float64) float64 { return 1 + v/3 }))
	noisy := corrupted(low, 1, func(rng *rand.Rand, v float64) float64 { return v + 0.05*rng.NormFloat64() })
	x := corrupted(noisy, 0.4, func(*rand.Rand, float64) float64 { return 0 })
	if r := auto(t, x, nil); solvertest.Error(t, r.Model, low) > 0.01 || math.Abs(r.Outliers-0.4) > 0.05 {
		t.Errorf("error %.2g at rank %v, with %.2f outliers", solvertest.Error(t, r.Model, low), r.Model.Rank(), r.Outliers)
	}
}

func TestNoiseAloneIsNotStructure(t *testing.T) {
	for _, shape := range [][]int{{9, 5, 7}, {30, 30}, {30, 40, 20}} {
		x := corrupted(tensor.New[float64](shape...), 1, func(rng *rand.Rand, _ float64) float64 { return rng.NormFloat64() })
		if r := auto(t, x, nil); r.Exact || tensor.Len(r.Model.Rank()) > 8 {
			t.Errorf("shape %v: exact %v at rank %v", shape, r.Exact, r.Model.Rank())
		}
	}
}

func TestThinTensorsAreNotCalledRecoveredWhenWrong(t *testing.T) {
	right, wrong := 0, 0
	for seed := range uint64(60) {
		shapes := [][]int{{13, 2, 8}, {5, 5, 20, 3}, {2, 40, 13}, {30, 40}}
		p := synth.Planted{Shape: shapes[seed%4], Rank: slices.Repeat([]int{2}, len(shapes[seed%4])), Outliers: 0.1, OutlierSize: 5, Seed: seed}
		x, low := solvertest.Plant(t, p)
		if r := auto(t, x, nil); recovered(r) && solvertest.Error(t, r.Model, low) < 1e-3 {
			right++
		} else if recovered(r) {
			wrong++
			t.Logf("%+v: error %.2g at rank %v", p, solvertest.Error(t, r.Model, low), r.Model.Rank())
		}
	}
	if wrong > 0 || right < 40 {
		t.Errorf("of 60 fits, %d were rightly called recovered and %d wrongly", right, wrong)
	}
}

func TestZeroWithOutliersIsZero(t *testing.T) {
	zero := tensor.New[float64](cube...)
	for _, rank := range [][]int{{2, 2, 2}, nil} {
		if r := auto(t, corrupted(zero, 0.1, spike), rank); solvertest.Error(t, r.Model, zero) > 1e-3 || !r.Exact {
			t.Errorf("given rank %v: norm %.2g, exact %v", rank, solvertest.Error(t, r.Model, zero), r.Exact)
		}
	}
}

func TestSlicesAreJudgedInTheirOwnUnits(t *testing.T) {
	problem, err := synth.Planted{Shape: cube, Rank: []int{3, 3, 3}, Outliers: 0.05, OutlierSize: 30, Noise: 0.02}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	x := solvertest.Load(t, problem)
	each(x, func(index []int, value *float64) { *value *= math.Pow(10, float64(index[1]%7-3)) })
	r := auto(t, x, nil)
	wrong := make([]int, 7)
	for at, value := range solvertest.Load(t, robust.Sparse(x, r.Model, r.Noise)).Data {
		if (value != 0) != problem.IsOutlier(at) {
			wrong[at/80%70%7]++
		}
	}
	if limit := len(x.Data) / 7 / 400; slices.Max(wrong) > limit || !slices.Equal(r.Model.Rank(), []int{3, 3, 3}) {
		t.Errorf("rank %v; entries misjudged in each unit: %v, want at most %d", r.Model.Rank(), wrong, limit)
	}
	scores, err := robust.Scores(t.Context(), x, r.Model, r.Noise)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range scores[1] {
		if typical := scores[0][0].Score; s.Score > 4*typical || s.Score < typical/4 {
			t.Errorf("slice %d scores %.3g beside %.3g", i, s.Score, typical)
		}
	}
}

func TestASliceWithStructureOfItsOwnScoresHighest(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: cube, Rank: []int{3, 3, 3}, Noise: 0.05})
	each(x, func(index []int, value *float64) {
		*value += indicator(index[0] == 17) * 4 * math.Sin(float64(index[1])) * math.Cos(float64(index[2]))
	})
	for _, rank := range [][]int{{3, 3, 3}, {4, 4, 4}} {
		r := auto(t, x, rank)
		scores, err := robust.Scores(t.Context(), x, r.Model, r.Noise)
		if err != nil {
			t.Fatal(err)
		}
		for i, s := range scores[0] {
			if i != 17 && 2*s.Score > scores[0][17].Score {
				t.Fatalf("rank %v: slice %d scores %.3g, and the odd one %.3g", rank, i, s.Score, scores[0][17].Score)
			}
		}
	}
}
