package tucker_test

import (
	"math"
	"testing"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
	"pgregory.net/rapid"
)

func TestEveryWayToReadAModelAgrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng, rank := random.New(1, 0), rapid.SliceOfN(rapid.IntRange(1, 4), 2, 4).Draw(t, "rank")
		core := &tensor.Dense[float64]{Shape: rank, Data: linalg.Gaussian(rng, 1, tensor.Len(rank)).Data}
		m := &tucker.Model{Core: core, Factors: make([]tensor.Matrix, len(rank))}
		for k, r := range rank {
			if rows := rapid.IntRange(0, r+3).Draw(t, "rows, or none for the identity"); rows > 0 {
				m.Factors[k] = linalg.Gaussian(rng, rows, r)
			}
		}
		want := m.Expand()
		m.Orthonormalize()
		read, gathered := tensor.New[float64](want.Shape...), make([]float64, len(want.Data))
		for tiling, i := tensor.Consecutive(want.Shape, 7), 0; i < tiling.Len(); i++ {
			values, _ := m.Read(tiling.At(i), make([]float64, 7))
			read.Write(tiling.At(i), values)
		}
		if err := m.Gather(t.Context(), tensor.Scattered(tensor.Count(len(gathered)), gathered)); err != nil {
			t.Fatal(err)
		}
		for i, value := range want.Data {
			if !(math.Abs(read.Data[i]-value)+math.Abs(gathered[i]-value) <= 1e-10) {
				t.Fatalf("entry %d: read %v, gathered %v, want %v", i, read.Data[i], gathered[i], value)
			}
		}
	})
}
