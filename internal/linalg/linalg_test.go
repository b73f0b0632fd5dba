package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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

func TestQROnHardColumns(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, rows := range []int{40, 3000} {
		for _, spread := range []float64{1, 1e-2, 1e-3, 1e-4, 1e-9, 0} {
			for _, unit := range []float64{1, 1e-170, 1e170} {
				a := Product(Gaussian(rng, rows, 3), Gaussian(rng, 3, 35))
				a.AddScaled(spread, Gaussian(rng, rows, 35))
				scaled := New(rows, 35)
				scaled.AddScaled(unit, a)
				q, r := QR(scaled)
				kernel.Scale(r.Data, 1/unit, r.Data)
				near(t, "QᵀQ", Product(q.T(), q), Identity(35, 35))
				near(t, "QR", Product(q, r), a)
			}
		}
	}
}

func TestEigenOfPlantedSpectra(t *testing.T) {
	spectra := map[string]func(j, n int) float64{
		"spread":   func(j, n int) float64 { return 1 - 2*float64(j)/float64(n) },
		"graded":   func(j, _ int) float64 { return math.Pow(1e-5, float64(j)) },
		"repeated": func(j, _ int) float64 { return float64(max(0, 2-j/3)) },
		"equal":    func(int, int) float64 { return 1 },
		"zero":     func(int, int) float64 { return 0 },
	}
	kernel.EachLevel(func(level kernel.Level) {
		rng := rand.New(rand.NewPCG(7, 8))
		for name, spectrum := range spectra {
			for _, n := range []int{1, 2, 3, 9, 20, 77} {
				rotation, _ := QR(Gaussian(rng, n, n))
				for i, basis := range []Matrix{rotation, rotation, rotation, Identity(n, n)} {
					want, unit := New(n, n), []float64{1, 1e-200, 1e200, 1}[i]
					for j := range n {
						want.Set(j, j, spectrum(j, n))
					}
					a, scaled := Product(Product(basis, want), basis.T()), New(n, n)
					scaled.AddScaled(unit, a)
					values, vectors, err := Eigen(scaled)
					if err != nil {
						t.Fatal(err)
					}
					what := fmt.Sprint(level, " ", name)
					kernel.Scale(values, 1/unit, values)
					near(t, what+", values", From(n, 1, values), Matrix{n, 1, n + 1, 1, want.Data})
					near(t, what+", VᵀV", Product(vectors.T(), vectors), Identity(n, n))
					near(t, what+", VᵀAV", Product(Product(vectors.T(), a), vectors), want)
				}
			}
		}
	})
}

func TestNotFiniteIsAnError(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		a := From(2, 2, []float64{1, 2, bad, 3})
		_, _, eigenErr := Eigen(a)
		if _, _, _, svdErr := SVD(a); eigenErr == nil || svdErr == nil {
			t.Errorf("%v: Eigen gave %v and SVD %v", bad, eigenErr, svdErr)
		}
	}
}

func TestCopyBetweenAnyViews(t *testing.T) {
	kernel.EachLevel(func(level kernel.Level) {
		rng := rand.New(rand.NewPCG(9, 10))
		for range 300 {
			rows, cols := 1+rng.IntN(1+rng.IntN(150)), 1+rng.IntN(20)
			dst, src := anyView(rng, rows, cols), anyView(rng, rows, cols)
			dst.Copy(src)
			near(t, level.String(), dst, src)
		}
	})
}

func timed(b *testing.B, name string, work float64, unit string, run func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			run()
		}
		if work > 0 {
			b.ReportMetric(work*float64(b.N)/float64(b.Elapsed()), unit)
		}
	})
}

func BenchmarkMul(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, s := range [][3]int{{3, 3, 3}, {80, 400, 3}, {80, 3, 400}, {3, 400, 80}, {100, 10, 300}, {145, 145, 40}, {1000, 1000, 1000}, {1024, 1024, 1024}} {
		x, y, z := Gaussian(rng, s[0], s[2]), Gaussian(rng, s[2], s[1]), New(s[0], s[1])
		flops := 2 * float64(s[0]*s[1]*s[2])
		timed(b, fmt.Sprint(s), flops, "GFLOP/s", func() { Mul(z, x, y) })
		y = y.T().Clone().T()
		timed(b, fmt.Sprint(s, "T"), flops, "GFLOP/s", func() { Mul(z, x, y) })
	}
}

// BenchmarkFromMemory multiplies blocks that are in no cache by thin factors, beside a plain read of them.
func BenchmarkFromMemory(b *testing.B) {
	data := slices.Repeat([]float64{1}, 1<<25)
	stream := func(name string, rows, cols int, use func(block Matrix)) {
		timed(b, fmt.Sprintf("%dx%d/%s", rows, cols, name), 8*float64(len(data)), "GB/s", func() {
			for at := 0; at+rows*cols <= len(data); at += rows * cols {
				use(From(rows, cols, data[at:]))
			}
		})
	}
	stream("read", 100, 300, func(x Matrix) { kernel.Dot(x.Data, x.Data) })
	for _, s := range [][2]int{{100, 300}, {16, 4000}, {1000, 50}} {
		for _, rank := range []int{3, 10} {
			tall, wide := New(s[0], rank), New(s[1], rank)
			stream(fmt.Sprint("XV", rank), s[0], s[1], func(x Matrix) { Mul(tall, x, wide) })
			stream(fmt.Sprint("XᵀU", rank), s[0], s[1], func(x Matrix) { Mul(wide, x.T(), tall) })
			stream(fmt.Sprint("UᵀX", rank), s[0], s[1], func(x Matrix) { Mul(From(rank, s[1], wide.Data), tall.T(), x) })
		}
	}
}

func BenchmarkFactorisations(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, s := range [][2]int{{20, 3}, {400, 3}, {300, 40}, {500000, 50}} {
		a := Gaussian(rng, s[0], s[1])
		timed(b, fmt.Sprint("QR", s), 0, "", func() { QR(a) })
	}
	for _, n := range []int{3, 20, 100, 300, 1000} {
		a := Gaussian(rng, n, 2*n)
		gram := Product(a, a.T())
		timed(b, fmt.Sprint("Leading", n), 0, "", func() { _, _, _ = Leading(a, min(n, 10)) })
		timed(b, fmt.Sprint("Eigen", n), 0, "", func() { _, _, _ = Eigen(gram) })
	}
}
