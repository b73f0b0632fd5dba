package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func randomBytes(rng *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(rng.Uint32())
	}
	return data
}

func asFloats(data []byte) []float64 {
	values := make([]float64, len(data))
	Widen(values, data)
	return values
}

func TestRange(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		low, high, sum := Range(gaussian(rng, n))
		return []float64{low, high, sum}
	})
}

func TestInverseDCTMatchesItsDefinition(t *testing.T) {
	basis := func(frequency, x int) float64 {
		return math.Cos(float64((2*x+1)*frequency)*math.Pi/16) / math.Sqrt(float64(8-4*min(frequency, 1)))
	}
	agree(t, func(rng *rand.Rand, n int) []float64 {
		var block [64]int32
		for range n {
			block[rng.IntN(64)] = rng.Int32N(400) - 200
		}
		coefficients, dst := block, make([]byte, 8*11)
		InverseDCT(dst, 11, &block)
		for at := range 64 {
			want := 128.0
			for i, c := range coefficients {
				want += float64(c) * basis(i/8, at/8) * basis(i%8, at%8)
			}
			if got := dst[at/8*11+at%8]; math.Abs(float64(got)-min(max(want, 0), 255)) > 1 || block[at] != 0 {
				t.Fatalf("sample %d is %d, want %.2f; its coefficient is left at %d", at, got, want, block[at])
			}
		}
		return asFloats(dst)
	})
}

func TestToRGB(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		dst := make([]byte, 3*n+8)
		ToRGB(dst[:3*n], randomBytes(rng, n), randomBytes(rng, n), randomBytes(rng, n))
		return asFloats(dst)
	})
}

func TestSwapRedAndBlue(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		dst := make([]byte, 3*n+8)
		SwapRedAndBlue(dst, randomBytes(rng, 3*n))
		return asFloats(dst)
	})
}
