package kernel

import (
	"math"
	"math/rand/v2"
	"os/exec"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	if out, err := exec.Command("go", "run", "-C", "gen", ".", "-check").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func gaussian(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// agree runs a kernel on the same random numbers at each level, for each length up to past the unrolled loops,
// and holds what it returns against the portable version.
func agree(t *testing.T, run func(rng *rand.Rand, n int) []float64) {
	t.Helper()
	for n := range 150 {
		var want []float64
		EachLevel(func(l Level) {
			got := run(rand.New(rand.NewPCG(1, uint64(n))), n)
			if l == Portable {
				want = got
			}
			for i := range want {
				same := got[i] == want[i] || math.IsNaN(got[i]) && math.IsNaN(want[i])
				if !same && !(math.Abs(got[i]-want[i]) <= 1e-12*(1+math.Abs(want[i]))) {
					t.Fatalf("%v, length %d: value %d is %v, portable gives %v", l, n, i, got[i], want[i])
				}
			}
		})
	}
}

func TestDot(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 { return []float64{Dot(gaussian(rng, n), gaussian(rng, n+3))} })
}

func TestCombine(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		dst := gaussian(rng, n+9)
		Combine(dst[:n], 2, dst, -3, gaussian(rng, n))
		return dst
	})
}

func widened[T uint8 | uint16 | float32](rng *rand.Rand, n int) []float64 {
	dst, src := make([]float64, n+9), make([]T, n)
	for i := range src {
		src[i] = T(rng.Uint32())
	}
	Widen(dst, src)
	return dst
}

func TestWiden(t *testing.T) {
	agree(t, widened[uint8])
	agree(t, widened[uint16])
	agree(t, widened[float32])
}

func TestProducts(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		m, k := 1+rng.IntN(20), 1+rng.IntN(40)
		n++
		p := Product{M: m, N: n, K: k, LdC: n + 2, ARow: k + 1, ACol: 1, BRow: n + 3, BCol: 1, Add: n%2 == 0,
			C: gaussian(rng, m*(n+2)), A: gaussian(rng, m*(k+1)), B: gaussian(rng, (k+3)*(n+3))}
		q := p
		q.C, q.BRow, q.BCol = gaussian(rng, len(p.C)), 1, k+3
		p.Outer()
		q.Inner()
		return append(p.C, q.C...)
	})
}

func gathered[T uint8 | float32 | float64](rng *rand.Rand, n int) []float64 {
	const stride, origin = 3*Band + 1, 70
	dst, src, rows := make([]float64, n*stride+9), make([]T, 2000), rng.Perm(n)
	for i := range src {
		src[i] = T(rng.IntN(256))
	}
	cols := rng.Perm(1500)[:n%4*Band]
	for j := range cols {
		cols[j] -= origin
	}
	GatherBands(dst, stride, src, origin, rows, cols)
	return dst
}

func TestGatherBands(t *testing.T) {
	agree(t, gathered[uint8])
	agree(t, gathered[float32])
	agree(t, gathered[float64])
}
