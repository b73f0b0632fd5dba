package l1

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"gonum.org/v1/gonum/mat"
)

type (
	dense  = tensor.Dense[float64]
	method func(context.Context, tensor.Source, Settings) (*Result, error)
)

func generate(t testing.TB, spec synth.Slabs) *dense {
	t.Helper()
	x, _, err := spec.Generate()
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func noisy(t testing.TB, count, rows, cols int, signal float64, seed int) *dense {
	return generate(t, synth.Slabs{Count: count, Rows: rows, Cols: cols, Rank: 1, SignalVariance: signal * signal, Seed: uint64(seed)})
}

func fit(t testing.TB, solve method, x tensor.Source, settings Settings) *Result {
	t.Helper()
	result, err := solve(t.Context(), x, settings)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func rankOf(u, v int) Settings { return Settings{Rank: []int{0, u, v}} }

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Max(math.Abs(a), math.Abs(b)) }

func singularValues(rows, cols int, data []float64) []float64 {
	var svd mat.SVD
	svd.Factorize(mat.NewDense(rows, cols, data), mat.SVDNone)
	return svd.Values(nil)
}

// signedSum is X(b), for a tensor with samples along its first axis.
func signedSum(x *dense, signs []float64) []float64 {
	sum := make([]float64, len(x.Data)/len(signs))
	for i, value := range x.Data {
		sum[i%len(sum)] += signs[i/len(sum)] * value
	}
	return sum
}

func sigmaMax(x *dense, signs []float64) float64 {
	return singularValues(x.Shape[1], x.Shape[2], signedSum(x, signs))[0]
}

func signsOf(code, count int) []float64 {
	signs := make([]float64, count)
	for i := range signs {
		signs[i] = float64(1 - 2*(code>>i&1))
	}
	return signs
}

// algorithm1 is the paper's exhaustive search, word for word but for the last sign.
func algorithm1(x *dense) (best float64) {
	for code := range 1 << (x.Shape[0] - 1) {
		best = max(best, sigmaMax(x, signsOf(code, x.Shape[0])))
	}
	return best
}

// algorithm2 is the paper's bit flipping, word for word. It returns the flips.
func algorithm2(x *dense, signs []float64) (flips []int) {
	best, omega := sigmaMax(x, signs), make([]float64, len(signs))
	for q := 1; q < 2*len(signs); q++ {
		for i := range signs {
			signs[i] *= -1
			omega[i] = sigmaMax(x, signs)
			signs[i] *= -1
		}
		k := slices.Index(omega, slices.Max(omega))
		if omega[k] <= best {
			break
		}
		best, signs[k], flips = omega[k], -signs[k], append(flips, k)
	}
	return flips
}

// awkward returns small problems with the structure that breaks bounds and iterations.
func awkward(t testing.TB) map[string]*dense {
	changed := func(x *dense, value func(i int, old float64) float64) *dense {
		for i, old := range x.Data {
			x.Data[i] = value(i, old)
		}
		return x
	}
	rng, pool := random.New(1, 1), linalg.Gaussian(random.New(1, 2), 1, 60).Data
	return map[string]*dense{
		"one slab":     noisy(t, 1, 5, 4, 0, 1),
		"two slabs":    noisy(t, 2, 4, 4, 0, 2),
		"one row":      noisy(t, 11, 1, 7, 0, 3),
		"one column":   noisy(t, 10, 6, 1, 0, 4),
		"scalars":      noisy(t, 9, 1, 1, 0, 5),
		"tall":         noisy(t, 8, 40, 3, 1, 6),
		"all zero":     tensor.New[float64](5, 3, 4),
		"duplicates":   changed(noisy(t, 10, 4, 5, 0, 0), func(i int, _ float64) float64 { return pool[i%60] }),
		"opposites":    changed(noisy(t, 8, 4, 5, 0, 0), func(i int, _ float64) float64 { return pool[i%20] * float64(1-i/20%2*2) }),
		"zero slabs":   changed(noisy(t, 11, 4, 4, 0, 7), func(i int, old float64) float64 { return old * float64(i/16%2) }),
		"every tie":    changed(noisy(t, 9, 9, 9, 0, 0), func(i int, _ float64) float64 { return float64(max(0, 1-i%91)) }),
		"small counts": changed(noisy(t, 10, 3, 3, 0, 0), func(int, float64) float64 { return float64(rng.IntN(3) - 1) }),
		"rank one":     changed(noisy(t, 7, 4, 5, 0, 0), func(i int, _ float64) float64 { return pool[i/20] * pool[10+i/5%4] * pool[20+i%5] }),
		"graded":       changed(noisy(t, 11, 4, 4, 0, 8), func(i int, old float64) float64 { return old * math.Pow(30, -float64(i/16)) }),
		"huge":         changed(noisy(t, 8, 5, 6, 2, 9), func(_ int, old float64) float64 { return old * 1e150 }),
		"tiny":         changed(noisy(t, 8, 5, 6, 2, 10), func(_ int, old float64) float64 { return old * 1e-150 }),
	}
}

// checkModel holds a result against its definition: orthonormal factors, and the projection on them as the core.
func checkModel(t *testing.T, name string, x *dense, result *Result) {
	t.Helper()
	core := x
	for k, factor := range result.Model.Factors {
		if factor.IsZero() {
			continue
		}
		core = tensor.ModeProduct(nil, core, factor.T(), k)
		gram := linalg.Product(factor.T(), factor)
		if gram.AddScaled(-1, linalg.Identity(gram.Rows, gram.Rows)); !(magnitude(gram.Data) < 1e-12) {
			t.Errorf("%s: factor %d is %g from orthonormal", name, k, magnitude(gram.Data))
		}
	}
	difference := 0.0
	for i, value := range core.Data {
		difference += math.Abs(value - result.Model.Core.Data[i])
	}
	if !(difference <= 1e-10*result.Objective) || !near(magnitude(core.Data), result.Objective) {
		t.Errorf("%s: the core is off by %g, and the objective is %g for %g", name, difference, result.Objective, magnitude(core.Data))
	}
}
