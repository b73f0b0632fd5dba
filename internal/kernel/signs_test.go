package kernel

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestSigns(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		dst := gaussian(rng, n+9)
		return append(dst, Signs(dst, gaussian(rng, n)))
	})
}

func TestEigenTestSplitsAtTheLargestEigenvalue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 35; n++ {
		test := NewEigenTest(n)
		base, terms := make([]float64, Batch*test.Packed()), make([]float64, 4*test.Packed())
		shared, largest := gaussian(rng, 4*n*n), make([]float64, Batch)
		for r := range 4 {
			test.Pack(terms[r*test.Packed():], 1, shared[r*n*n:])
		}
		for c := range Batch {
			m := gaussian(rng, n*n)
			m[0] += 20
			test.Pack(base[c:], Batch, m)
			for r, weight := range BatchWeights(c) {
				AddScaled(m, weight, shared[r*n*n:])
			}
			var eigen mat.EigenSym
			eigen.Factorize(mat.NewSymDense(n, mat.DenseCopyOf(mat.NewDense(n, n, m).T()).RawMatrix().Data), false)
			largest[c] = eigen.Values(nil)[n-1]
		}
		EachLevel(func(l Level) {
			for i := range 2 * Batch {
				limit, want := largest[i/2]*(1+1e-12*float64(i%2*2-1)), uint8(0)
				for c, value := range largest {
					if value < limit {
						want |= 1 << c
					}
				}
				if got := test.Below(limit, base, terms); got != want {
					t.Fatalf("%v, size %d: got %08b, want %08b", l, n, got, want)
				}
			}
		})
	}
}

func TestEigenTestRefusesAZeroPivot(t *testing.T) {
	EachLevel(func(l Level) {
		test := NewEigenTest(Batch)
		base := make([]float64, Batch*test.Packed())
		for c := range Batch {
			m := make([]float64, Batch*Batch)
			m[c*Batch+c] = 2
			test.Pack(base[c:], Batch, m)
		}
		if got := test.Below(2, base, make([]float64, 4*test.Packed())); got != 0 {
			t.Errorf("%v: got %08b", l, got)
		}
	})
}
