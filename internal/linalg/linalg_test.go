package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tensift/tensift/internal/kernel"
)

func plainProduct(a, b Matrix) Matrix {
	c := New(a.Rows, b.Cols)
	for i := range c.Rows {
		for j := range c.Cols {
			for k := range a.Cols {
				c.Data[i*c.Cols+j] += a.At(i, k) * b.At(k, j)
			}
		}
	}
	return c
}

func near(t *testing.T, what string, got, want Matrix) {
	t.Helper()
	for i := range want.Rows {
		for j := range want.Cols {
			if difference := math.Abs(got.At(i, j) - want.At(i, j)); difference > 1e-10 || math.IsNaN(difference) {
				t.Fatalf("%s, %d×%d: entry (%d, %d) is %v, want %v", what, want.Rows, want.Cols, i, j, got.At(i, j), want.At(i, j))
			}
		}
	}
}

// anyView returns a random matrix that is a padded view, transposed half of the time.
func anyView(rng *rand.Rand, rows, cols int) Matrix {
	if rng.IntN(2) == 0 {
		return Gaussian(rng, rows, cols+2).ColRange(1, cols+1)
	}
	return Gaussian(rng, cols, rows+2).ColRange(1, rows+1).T()
}

func TestMulMatchesPlainLoops(t *testing.T) {
	kernel.EachLevel(func(level kernel.Level) {
		rng, sizes := rand.New(rand.NewPCG(1, 2)), []int{1, 2, 3, 7, 8, 13, 33, 70, 400, 1100}
		for range 300 {
			m, n, k := sizes[rng.IntN(10)], sizes[rng.IntN(10)], sizes[rng.IntN(10)]
			if m*n*k > 1e6 {
				continue
			}
			a, b, c := anyView(rng, m, k), anyView(rng, k, n), anyView(rng, m, n)
			want := plainProduct(a, b)
			if err := ParallelMul(t.Context(), c, a, b); err != nil {
				t.Fatal(err)
			}
			near(t, level.String(), c, want)
			MulAdd(c, a, b)
			want.AddScaled(1, want)
			near(t, level.String()+", adding", c, want)
		}
	})
}

func TestFactorisations(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, size := range [][3]int{{1, 1, 1}, {5, 5, 5}, {40, 6, 6}, {40, 6, 2}, {6, 6, 0}, {9, 9, 3}} {
		rows, cols, rank := size[0], size[1], size[2]
		a := Product(Gaussian(rng, rows, rank), Gaussian(rng, rank, cols))
		q, r := QR(a)
		near(t, "QᵀQ", Product(q.T(), q), Identity(cols, cols))
		near(t, "QR", Product(q, r), a)
		for _, a := range []Matrix{a, a.T()} {
			u, s, v, err := SVD(a)
			if err != nil {
				t.Fatal(err)
			}
			diagonal := New(cols, cols)
			for j, value := range s {
				diagonal.Set(j, j, value)
			}
			near(t, "UᵀAV", Product(Product(u.T(), a), v), diagonal)
			lead, _, err := Leading(a, max(rank, 1))
			if err != nil {
				t.Fatal(err)
			}
			near(t, "UUᵀA", Product(lead, Product(lead.T(), a)), a)
		}
	}
}

func BenchmarkMul(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, s := range [][3]int{{3, 3, 3}, {80, 400, 3}, {80, 3, 400}, {3, 400, 80}, {100, 10, 300}, {145, 145, 40}, {1000, 1000, 1000}} {
		x, y, z := Gaussian(rng, s[0], s[2]), Gaussian(rng, s[2], s[1]), New(s[0], s[1])
		b.Run(fmt.Sprint(s), func(b *testing.B) {
			for b.Loop() {
				Mul(z, x, y)
			}
			b.ReportMetric(2*float64(s[0]*s[1]*s[2]*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
