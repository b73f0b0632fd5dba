package tensor_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
	"pgregory.net/rapid"
)

func TestMultiplyMatchesTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, rng := counting(drawShape(t)), rand.New(rand.NewPCG(1, 1))
		matrices := make([]tensor.Matrix, len(x.Shape))
		for k, size := range x.Shape {
			matrices[k] = linalg.Gaussian(rng, rapid.IntRange(1, 3).Draw(t, "rows"), size)
		}
		y := new(tensor.Workspace).Multiply(nil, x, matrices)
		for at, got := range y.Data {
			to, want := tensor.Index(y.Shape, at), 0.0
			for from, term := range x.Data {
				for k, i := range tensor.Index(x.Shape, from) {
					term *= matrices[k].At(to[k], i)
				}
				want += term
			}
			if math.Abs(got-want) > 1e-8 {
				t.Fatalf("entry %v is %v, want %v", to, got, want)
			}
		}
	})
}

func TestModeGramIsTheProductOfUnfoldings(t *testing.T) {
	x := counting([]int{2, 3, 4})
	for mode, size := range x.Shape {
		got, unfolded := linalg.New(size, size), tensor.Unfold(x, mode)
		tensor.AddModeGram(got, x, x, mode)
		for i, want := range linalg.Product(unfolded, unfolded.T()).Data {
			if got.Data[i] != want {
				t.Fatalf("mode %d: entry %d is %v, want %v", mode, i, got.Data[i], want)
			}
		}
	}
	if got := tensor.Unfold(x, 1).At(2, 5); got != x.At(1, 2, 1) {
		t.Errorf("the unfolding's entry is %v", got)
	}
}
