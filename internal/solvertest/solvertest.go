// Package solvertest holds what the tests of all methods share.
package solvertest

import (
	"math"
	"testing"

	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

// Plant generates a problem and returns its observed tensor and its low-rank part.
func Plant(t testing.TB, spec synth.Planted) (x, low *tensor.Dense[float64]) {
	t.Helper()
	problem, err := spec.Generate()
	if err != nil {
		t.Fatal(err)
	}
	return Load(t, problem), problem.Low.Expand()
}

// Load reads a whole source.
func Load(t testing.TB, src tensor.Source) *tensor.Dense[float64] {
	t.Helper()
	x, err := tensor.Load(t.Context(), src)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// Error returns ‖estimate − truth‖ / ‖truth‖, or ‖estimate‖ where the truth is zero. A NaN counts as an infinite error.
func Error(t testing.TB, estimate, truth tensor.Source) float64 {
	t.Helper()
	got, want := Load(t, estimate).Data, Load(t, truth).Data
	if len(got) != len(want) {
		t.Fatalf("shape %v, want %v", estimate.Layout().Shape, truth.Layout().Shape)
	}
	var difference, size float64
	for i, value := range want {
		difference, size = math.Hypot(difference, got[i]-value), math.Hypot(size, value)
	}
	switch {
	case math.IsNaN(difference):
		return math.Inf(1)
	case size == 0:
		return difference
	}
	return difference / size
}
