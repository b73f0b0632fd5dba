package tensor_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
	"gonum.org/v1/gonum/floats"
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

func TestProductsBeforeAThinAxis(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for inner := 2; inner <= 5; inner++ {
		x, order := counting([]int{11, 6, inner}), []int{1, 0, 2}
		front := x.Transposed(order)
		if !slices.Equal(tensor.Unfold(x, 1).Data, front.Data) {
			t.Errorf("inner %d: wrong unfolding", inner)
		}
		for _, rows := range []int{2, 9} {
			a := linalg.Gaussian(rng, rows, 6)
			y, want := tensor.ModeProduct(nil, x, a, 1), tensor.ModeProduct(nil, front, a, 0)
			gram := linalg.New(6, rows)
			tensor.AddModeGram(gram, x, y, 1)
			wantGram := linalg.Product(tensor.Unfold(front, 0), tensor.Unfold(want, 0).T())
			if !floats.EqualApprox(y.Transposed(order).Data, want.Data, 1e-10) || !floats.EqualApprox(gram.Data, wantGram.Data, 1e-10) {
				t.Errorf("inner %d, %d rows: wrong product", inner, rows)
			}
		}
	}
}
