package tensift_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

// storedIn returns the same tensor, laid out with its axes in the given order.
func storedIn(x *dense, order ...int) tensor.Source {
	return tensor.Transpose(x.Transposed(order), tensor.Inverse(order))
}

func TestMergedAxesGiveTheSameSplitInAnyStorageOrder(t *testing.T) {
	// Large enough to be fitted where it lies.
	problem, err := synth.Planted{Shape: []int{30, 28, 40, 36}, Rank: []int{2, 2, 2, 2}, Outliers: 0.05, OutlierSize: 5}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	x, low := solvertest.Load(t, problem), problem.Low.Expand()
	outliers := mapped(x, func(i int, value float64) float64 { return value - low.Data[i] })
	for _, c := range []struct{ order, merge, rank []int }{
		{[]int{3, 2, 1, 0}, []int{1, 2}, []int{2, 4, 2}},
		{[]int{0, 1, 2, 3}, []int{1, 3}, []int{2, 4, 2}},
		{[]int{2, 0, 3, 1}, []int{1, 2, 3}, []int{2, 2}},
	} {
		r, what := fit(t, storedIn(x, c.order...), tensift.Options{MergeAxes: c.merge, Rank: c.rank}), fmt.Sprint(c)
		expect(t, what, r, low)
		path := t.TempDir() + "/model.npz"
		if err := r.Model.Save(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		model, err := tensift.OpenModel(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		if e, f := solvertest.Error(t, model.LowRank(), low), solvertest.Error(t, r.Sparse(), outliers); e > 1e-5 || f > 1e-4 {
			t.Errorf("%s: the stored model is off by %.2g, and the sparse part by %.2g", what, e, f)
		}
		scores, err := r.Scores(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		mask := solvertest.Load(t, r.Outliers())
		for k := range x.Shape {
			want := 0.0
			for _, marked := range mask.Pick(k, []int{7}).Data {
				want += marked
			}
			if got := scores[k][7].Outliers; got != int(want) {
				t.Errorf("%s: slice 7 of axis %d has %d outliers, and the mask %v", what, k, got, want)
			}
		}
	}
}

func TestReshapeFollowsEitherConvention(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{110, 100, 100}, Rank: []int{2, 2, 2}})
	rowMajor := &dense{Shape: []int{11000, 100}, Data: x.Data}
	columnMajor := tensor.Transpose(&dense{Shape: []int{100, 11000}, Data: x.Transposed([]int{2, 1, 0}).Data}, []int{1, 0})
	o := tensift.Options{Reshape: x.Shape, Rank: []int{2}}
	expect(t, "C order", fit(t, rowMajor, o), x)
	expect(t, "C order, stored in the other", fit(t, storedIn(rowMajor, 1, 0), o), x)
	o.ColumnMajor = true
	expect(t, "Fortran order", fit(t, columnMajor, o), x)
}

func TestAnEmptySliceIsReportedAndNotInvented(t *testing.T) {
	x, low := solvertest.Plant(t, synth.Planted{Shape: []int{30, 40, 20}, Rank: []int{2, 2, 2}, Outliers: 0.05})
	x = mapped(x, func(position int, value float64) float64 {
		if position/20%40 == 6 || position%7 == 0 {
			return -999
		}
		return value
	})
	r := fit(t, x, tensift.Options{Missing: new(-999.0), Labels: [][]string{nil, slices.Repeat([]string{"pump"}, 40)}})
	if !slices.Equal(r.Unobserved, []tensift.Slice{{Axis: 1, Index: 6, Label: "pump"}}) || !strings.Contains(r.Reason, `"pump"`) {
		t.Errorf("unobserved %v: %s", r.Unobserved, r.Reason)
	}
	for position, value := range solvertest.Load(t, r.LowRank()).Data {
		if empty := position/20%40 == 6; empty != math.IsNaN(value) || math.Abs(value-low.Data[position]) > 1e-4 {
			t.Fatalf("entry %d is %v, and the truth %v", position, value, low.Data[position])
		}
	}
}

func TestAWrongAnswerIsNeverRecovered(t *testing.T) {
	spec := synth.Planted{Shape: []int{60, 70, 80}, Rank: []int{3, 3, 3}, Outliers: 0.6}
	x, low := solvertest.Plant(t, spec)
	spec.Outliers, spec.OutlierSize = 0.98, 20
	swamped, _ := solvertest.Plant(t, spec)
	for name, r := range map[string]*tensift.Result{
		"too low a rank":     fit(t, x, tensift.Options{Rank: []int{2}}),
		"too many outliers":  fit(t, swamped, tensift.Options{Rank: []int{3}}),
		"too small a sample": fit(t, x, tensift.Options{Method: "rtcur", Rank: []int{3}, Oversample: 1}),
		"too few iterations": fit(t, x, tensift.Options{Rank: []int{3}, MaxIterations: 2}),
	} {
		if e := solvertest.Error(t, r.LowRank(), low); r.Verdict == tensift.Recovered && e > 1e-4 || e > 0.5 && r.Verdict != tensift.Failed && name != "too low a rank" {
			t.Errorf("%s: error %.2g, %s", name, e, r.Verdict)
		}
	}
}

func TestMostlyZeroDataFailUntilZeroIsMissing(t *testing.T) {
	_, low := solvertest.Plant(t, synth.Planted{Shape: []int{30, 40, 50}, Rank: []int{2, 2, 2}})
	rng := random.New(1, 0)
	x := mapped(low, func(_ int, value float64) float64 { return value * float64(rng.IntN(4)/3) })
	if r := fit(t, x, tensift.Options{}); r.Verdict != tensift.Failed || !strings.Contains(r.Reason, "missing") {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
	expect(t, "zero as missing", fit(t, x, tensift.Options{Missing: new(0.0)}), low)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	x := tensor.New[float64](4, 5, 6)
	for want, o := range map[string]tensift.Options{
		"above the length of axis 1":  {Rank: []int{2, 6, 2}},
		"the rank has 2 entries":      {Rank: []int{2, 2}},
		"unknown method":              {Method: "svd"},
		"does not use decay":          {Decay: 0.5},
		"cannot reshape":              {Reshape: []int{7, 7}},
		"cannot merge":                {MergeAxes: []int{1, 3}},
		"at least 2 axes":             {MergeAxes: []int{0, 1, 2}},
		"sample axis 3":               {SampleAxis: new(3)},
		"the mask has shape":          {Mask: tensor.New[uint8](4, 5)},
		"every entry is missing":      {Missing: new(0.0)},
		"leaves the sample axis":      {Method: "glram", Rank: []int{2, 2, 2}},
		"so its rank is one number":   {Method: "pca", Rank: []int{2, 3}},
		"rank must be at least 1, or": {Rank: []int{0}},
	} {
		if _, err := tensift.Fit(t.Context(), x, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := tensift.Fit(t.Context(), tensor.New[float64](3, 0), tensift.Options{}); err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("an empty tensor gave %v", err)
	}
}

func TestApplyScoresAStrangerHighest(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{60, 30, 20}, Rank: []int{3, 3, 3}, Noise: 0.05})
	stranger, _ := solvertest.Plant(t, synth.Planted{Shape: []int{3, 30, 20}, Rank: []int{3, 3, 3}, Seed: 9})
	model := fit(t, x.Pick(0, tensor.Count(50)), tensift.Options{}).Model
	score := func(samples *dense) []float64 {
		r, err := tensift.Apply(t.Context(), model, samples, tensift.Options{})
		if err != nil {
			t.Fatal(err)
		}
		scores, err := r.Scores(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var values []float64
		for _, s := range scores[0] {
			values = append(values, s.Score)
		}
		return values
	}
	batch := x.Pick(0, []int{52, 53, 54, 55})
	copy(batch.Data, stranger.Data[:600])
	together, alone := score(batch), score(&dense{Shape: []int{30, 20}, Data: stranger.Data[:600]})
	if together[0] < 4 || math.Abs(together[0]/alone[0]-1) > 0.1 || slices.Max(together[1:]) > 1.5 {
		t.Errorf("scores %v in a batch, and %v alone", together, alone)
	}
}

func TestApplyChecksTheLabelsOfASingleSample(t *testing.T) {
	x, _ := solvertest.Plant(t, synth.Planted{Shape: []int{20, 3, 10}, Rank: []int{2, 2, 2}})
	model := fit(t, x, tensift.Options{Method: "hosvd", Rank: []int{2}, Labels: [][]string{nil, {"a", "b", "c"}}}).Model
	sample := &dense{Shape: []int{3, 10}, Data: x.Data[:30]}
	if _, err := tensift.Apply(t.Context(), model, sample, tensift.Options{Labels: [][]string{{"a", "b", "c"}}}); err != nil {
		t.Error(err)
	}
	_, err := tensift.Apply(t.Context(), model, sample, tensift.Options{Labels: [][]string{{"b", "a", "c"}}})
	if err == nil || !strings.Contains(err.Error(), "labels along axis 1") {
		t.Errorf("labels in another order gave %v", err)
	}
}

func TestNothingButOutliersFails(t *testing.T) {
	x := &dense{Shape: []int{6, 5, 4}, Data: slices.Repeat([]float64{math.Inf(1)}, 120)}
	for _, m := range tensift.Methods() {
		if m.Robust {
			if r := fit(t, x, tensift.Options{Method: m.Name}); r.Verdict != tensift.Failed {
				t.Errorf("%s: %s. %s", m.Name, r.Verdict, r.Reason)
			}
		}
	}
}

func TestAutoReadsLittleOfExactData(t *testing.T) {
	problem, err := synth.Planted{Shape: []int{2000, 2000, 2000}, Rank: []int{3, 3, 3}, Outliers: 0.2}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	if r := fit(t, problem, tensift.Options{}); r.Verdict != tensift.Recovered || !slices.Equal(r.Rank, []int{3, 3, 3}) || r.EntriesRead > 2e6 {
		t.Errorf("%s at rank %v after %d entries", r.Verdict, r.Rank, r.EntriesRead)
	}
}
