package tensift_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

type dense = tensor.Dense[float64]

// subject is one method under the conformance suite.
type subject struct {
	tensift.MethodInfo
	// rank is the highest rank that the suite asks of it.
	rank int
}

// eachMethod runs a test on every row of the table of methods.
func eachMethod(t *testing.T, test func(t *testing.T, s subject)) {
	for _, m := range tensift.Methods() {
		s := subject{m, 2}
		if m.Name == "l1-exact" {
			s.rank = 1
		}
		t.Run(m.Name, func(t *testing.T) { test(t, s) })
	}
}

func (s subject) options() tensift.Options {
	if !s.TakesRank {
		return tensift.Options{Method: s.Name}
	}
	return tensift.Options{Method: s.Name, Rank: []int{s.rank}}
}

func (s subject) plant(t *testing.T, outliers, noise float64) (x, low *dense) {
	shape := []int{14, 30, 25}
	if s.Robust {
		shape[0] = 60
	}
	return solvertest.Plant(t, synth.Planted{Shape: shape, Rank: []int{s.rank, s.rank, s.rank}, Outliers: outliers, OutlierSize: 3, Noise: noise, Seed: 2})
}

func fit(t *testing.T, x tensor.Source, o tensift.Options) *tensift.Result {
	t.Helper()
	result, err := tensift.Fit(t.Context(), x, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect(t *testing.T, what string, r *tensift.Result, low tensor.Source) {
	t.Helper()
	if e := solvertest.Error(t, r.LowRank(), low); e > 1e-4 || r.Verdict != tensift.Recovered {
		t.Errorf("%s: error %.2g at rank %v, %s: %s", what, e, r.Rank, r.Verdict, r.Reason)
	}
}

func mapped(x *dense, f func(position int, value float64) float64) *dense {
	y := x.Clone()
	for i, value := range y.Data {
		y.Data[i] = f(i, value)
	}
	return y
}

func TestEveryMethodRecoversInAnyUnitAndSign(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		outliers := 0.0
		if s.Robust {
			outliers = 0.05
		}
		x, low := s.plant(t, outliers, 0)
		for _, unit := range []float64{1, -1e-9, 1e150, -1e-150} {
			times := func(_ int, value float64) float64 { return unit * value }
			input := mapped(x, times)
			expect(t, fmt.Sprint("unit ", unit), fit(t, input, s.options()), mapped(low, times))
			if !slices.Equal(input.Data, mapped(x, times).Data) {
				t.Error("the input was changed")
			}
		}
	})
}

func TestEveryMethodFindsARank(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		x, low := s.plant(t, 0, 0)
		r := fit(t, x, tensift.Options{Method: s.Name})
		if expect(t, "no rank", r, low); r.Rank[len(r.Rank)-1] != s.rank {
			t.Errorf("chose rank %v, want %d", r.Rank, s.rank)
		}
	})
}

func TestEveryMethodTakesDegenerateData(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		zero := tensor.New[float64](6, 7, 8)
		constant := mapped(zero, func(int, float64) float64 { return -3 })
		rankOne, _ := solvertest.Plant(t, synth.Planted{Shape: []int{12, 14, 13}, Rank: []int{1, 1, 1}})
		for name, x := range map[string]*dense{"zero": zero, "constant": constant, "rank-deficient": rankOne} {
			expect(t, name, fit(t, x, s.options()), x)
		}
		s.rank = 1
		for _, shape := range [][]int{{1, 1}, {1, 9}, {9, 1, 8}, {1, 9, 8}, {9, 8, 1}} {
			x, _ := solvertest.Plant(t, synth.Planted{Shape: shape, Rank: slices.Repeat([]int{1}, len(shape))})
			// A single row has no redundancy, so a convex method may call its largest entries outliers, and none can vouch for it.
			r := fit(t, x, s.options())
			if e := solvertest.Error(t, r.LowRank(), x); (s.TakesRank || len(shape) > 2) && (e > 1e-4 || r.Verdict == tensift.Failed) {
				t.Errorf("shape %v: error %.2g, %s", shape, e, r.Verdict)
			}
		}
	})
}

func TestEveryMethodGivesOneAnswerAtAnyThreadCount(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		x, _ := s.plant(t, 0.05, 0.05)
		var answers [][]float64
		for _, threads := range []int{1, 5} {
			o := s.options()
			o.Threads = threads
			r := fit(t, x, o)
			if answers = append(answers, solvertest.Load(t, r.LowRank()).Data); r.Verdict == tensift.Recovered {
				t.Errorf("noisy data were called recovered: %s", r.Reason)
			}
		}
		if !slices.Equal(answers[0], answers[1]) {
			t.Error("the answers differ")
		}
	})
}

func TestEveryMethodTakesOrRefusesWhatIsNotFinite(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		x, low := s.plant(t, 0, 0)
		for bad, want := range map[float64]string{math.Inf(-1): "infinite", math.NaN(): "missing"} {
			// Every fibre has one, so that the methods that sample meet it.
			spoiled := mapped(x, func(position int, value float64) float64 {
				if i := tensor.Index(x.Shape, position); (i[0]+i[1]+i[2])%13 == 5 {
					return bad
				}
				return value
			})
			r, err := tensift.Fit(t.Context(), spoiled, s.options())
			switch {
			case s.Robust && err != nil:
				t.Errorf("%s entries: %v", want, err)
			case s.Robust:
				expect(t, want, r, low)
			case err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "entry [") || !strings.Contains(err.Error(), "auto"):
				t.Errorf("%s entries: got %v, want their position and a method that takes them", want, err)
			}
		}
	})
}

func TestEveryRobustMethodIgnoresWhatIsUnderAMask(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		x, _ := s.plant(t, 0.05, 0.01)
		rng, o := random.New(1, 0), s.options()
		mask := mapped(x, func(int, float64) float64 { return float64(rng.IntN(8) / 7) })
		o.Mask = mask
		if !s.Robust {
			if _, err := tensift.Fit(t.Context(), x, o); err == nil {
				t.Error("a mask was taken")
			}
			return
		}
		other := mapped(x, func(i int, value float64) float64 { return value + 1e200*mask.Data[i] })
		if e := solvertest.Error(t, fit(t, other, o).LowRank(), fit(t, x, o).LowRank()); e != 0 {
			t.Errorf("the fits differ by %.2g", e)
		}
	})
}

func TestEveryModelIsSavedWholeAndApplies(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		x, low := s.plant(t, 0, 0)
		r := fit(t, x, s.options())
		for _, name := range []string{"model.npz", "model.mat"} {
			path := filepath.Join(t.TempDir(), name)
			if err := r.Model.Save(t.Context(), path); err != nil {
				t.Fatal(err)
			}
			model, err := tensift.OpenModel(t.Context(), path)
			if err != nil {
				t.Fatal(err)
			}
			if e := solvertest.Error(t, model.LowRank(), r.LowRank()); e > 1e-14 {
				t.Errorf("%s differs by %.2g", name, e)
			}
			samples, rng := low.Pick(0, []int{3, 1, 8}), random.New(2, 0)
			spoiled := mapped(samples, func(_ int, value float64) float64 { return value + 50*float64(rng.IntN(10)/9) })
			applied, err := tensift.Apply(t.Context(), model, spoiled, tensift.Options{})
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "applying "+name, applied, samples)
		}
	})
}

func TestEveryMethodStopsWhenCancelled(t *testing.T) {
	eachMethod(t, func(t *testing.T, s subject) {
		x, _ := s.plant(t, 0.05, 0.05)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := tensift.Fit(ctx, x, s.options()); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
