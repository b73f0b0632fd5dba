package robust_test

import (
	"math"
	"testing"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

func TestIncoherence(t *testing.T) {
	even := linalg.From(4, 2, []float64{3, 1, 3, -1, 3, 1, 3, -1})
	for _, c := range []struct {
		name   string
		core   []float64
		factor tensor.Matrix
		want   float64
	}{
		{"even", []float64{1, 0, 0, 1}, even, 1},
		{"a slice to each direction", []float64{1, 0, 0, 1}, linalg.Identity(8, 2), 4},
		{"one direction unused", []float64{1, 0, 0, 0}, linalg.Identity(8, 2), 8},
	} {
		model := &tucker.Model{Core: &dense{Shape: []int{2, 2}, Data: c.core}, Factors: []tensor.Matrix{even, c.factor}}
		if got, err := robust.Incoherence(model); err != nil || math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: got %v, %v, want %v", c.name, got, err, c.want)
		}
	}
}

func TestSparsityIsTheWorstSlicesShare(t *testing.T) {
	scores := [][]robust.SliceScore{{{Outliers: 1, Observed: 10}, {}}, {{Outliers: 2, Observed: 5}}}
	if got := robust.Sparsity(scores); got != 0.4 {
		t.Errorf("got %v", got)
	}
}
