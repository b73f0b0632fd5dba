package rpca

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// manifold is a point U·diag(values)·Vᵀ among the matrices of one rank. U goes with the rows of x.
type manifold struct {
	x      tensor.Unfolding
	order  []int
	u, v   tensor.Matrix
	values []float64
	sample *sample
	// stride lengthens each step, to make up for missing entries.
	stride float64
	// cautious holds at zero the values that outliers below the threshold could explain.
	cautious bool
}

func newManifold(x tensor.Source, rank int, seed uint64) (*manifold, error) {
	shape := x.Layout().Shape
	if len(shape) != 2 || rank < 1 || rank > slices.Min(shape) {
		return nil, fmt.Errorf("AccAltProj takes a matrix and a rank up to its shorter side, not shape %v and rank %d", shape, rank)
	}
	const copies = 8 // of the factors, in one step
	if err := memory.Require(8*copies*float64(rank)*float64(shape[0]+shape[1]), "method accaltproj", "a lower rank or method ircur"); err != nil {
		return nil, err
	}
	stored, order := tensor.Stored(x)
	m := &manifold{x: tensor.Unfolding{Source: stored, Mode: 1}.Easier(), order: order, values: make([]float64, rank),
		sample: newSample(stored.Layout().Shape), cautious: true}
	if m.x.Transposed {
		m.x.Mode, m.x.Transposed = 0, false
	}
	m.u, _ = linalg.QR(linalg.Gaussian(random.New(seed, 0xacc), m.x.Rows(), rank))
	m.v = linalg.Identity(m.x.T().Rows(), rank)
	return m, nil
}

// start finds a first L from residuals that are clipped, so that no size of outlier can lead it astray, and returns
// a bound on its entries. The clipping follows that bound up, to let L reach its largest entries.
func (m *manifold) start(ctx context.Context, scale float64) (bound float64, err error) {
	const least, most = 3, 10
	limit := 3 * scale
	for i := range most {
		if _, _, err := m.step(ctx, kernel.ClipResidual, limit); err != nil {
			return 0, err
		}
		m.sample.deviation()
		before := bound
		if bound = m.largestEntry(); i+1 >= least && bound <= 1.2*before {
			break
		}
		limit = max(limit, bound/4)
	}
	return max(limit, bound), nil
}

// largestEntry bounds the entries of L by the Cauchy–Schwarz inequality.
func (m *manifold) largestEntry() float64 {
	longest := func(factor tensor.Matrix) (most float64) {
		for i := range factor.Rows {
			square := 0.0
			for j, entry := range factor.Row(i) {
				square += m.values[j] * entry * entry
			}
			most = max(most, square)
		}
		return math.Sqrt(most)
	}
	return longest(m.u) * longest(m.v)
}

// bounder is a kernel that limits residuals.
type bounder = func(dst, x, low []float64, limit float64) float64

// step moves L to the best fit to L + E in its tangent space, where E is the bounded residual.
// It returns ‖E‖ and the distance moved.
func (m *manifold) step(ctx context.Context, bound bounder, limit float64) (residual, change float64, err error) {
	left, right, residual, err := m.tangent(ctx, bound, limit)
	if err != nil {
		return 0, 0, err
	}
	// The projection of L + E is [U, E·V] · [[Σ − Uᵀ·E·V, I], [I, 0]] · [V, Eᵀ·U]ᵀ.
	r := len(m.values)
	middle := linalg.New(2*r, 2*r)
	middle.RowRange(0, r).ColRange(0, r).AddScaled(-m.stride, linalg.Product(m.u.T(), left.ColRange(r, 2*r)))
	for j, value := range m.values {
		middle.Set(j, j, middle.At(j, j)+value)
		middle.Set(j, r+j, m.stride)
		middle.Set(r+j, j, m.stride)
	}
	bases, mixes := [2]tensor.Matrix{left, right}, [2]tensor.Matrix{}
	if err := parallel.For(ctx, 2, func(_, i int) error { bases[i], mixes[i] = basisOf(bases[i]); return nil }); err != nil {
		return 0, 0, err
	}
	left, right, leftMix, rightMix := bases[0], bases[1], mixes[0], mixes[1]
	u, values, v, err := truncatedSVD(linalg.Product(linalg.Product(leftMix, middle), rightMix.T()), r)
	if err != nil {
		return 0, 0, err
	}
	if m.cautious {
		// bulk is the largest singular value of noise as large as E, and limit that of one outlier.
		bulk := m.stride * residual * (1/math.Sqrt(float64(left.Rows)) + 1/math.Sqrt(float64(right.Rows)))
		for j, value := range values {
			if m.values[j] == 0 && value < max(1.5*bulk, 2*limit) {
				values[j] = 0
			}
		}
	}
	moved := linalg.Product(scaled(u, values), v.T())
	moved.AddScaled(-1, linalg.Product(scaled(leftMix.ColRange(0, r), m.values), rightMix.ColRange(0, r).T()))
	m.values = values
	return residual, kernel.Norm(moved.Data), cmp.Or(linalg.ParallelMul(ctx, m.u, left, u), linalg.ParallelMul(ctx, m.v, right, v))
}

// tangent reads x, and returns [U, E·V], [V, Eᵀ·U] and ‖E‖.
func (m *manifold) tangent(ctx context.Context, bound bounder, limit float64) (left, right tensor.Matrix, residual float64, err error) {
	r, rows := len(m.values), m.u.Rows
	left, right = linalg.New(rows, 2*r), linalg.New(m.v.Rows, 2*r)
	u, weighted := m.u.T().Clone().T(), scaled(m.u, m.values).T().Clone().T()
	// The total holds (E·V)ᵀ, which is the faster way to add it, and then ‖E‖².
	total, _, err := m.x.Sum(ctx, r+1, func(total, panel tensor.Matrix, b tensor.Block, scratch *tensor.Buffer) {
		from, e := b.Start[1-m.x.Mode], panel
		v, out := m.v.RowRange(from, from+panel.Cols), right.RowRange(from, from+panel.Cols)
		e.Data = scratch.Take(len(panel.Data))
		linalg.Mul(e, weighted, v.T())
		m.sample.add(b, panel.Data, e.Data, 1e-9*limit)
		total.Data[r*rows] += bound(e.Data, panel.Data, e.Data, limit)
		linalg.MulAdd(linalg.From(r, rows, total.Data), v.T(), e.T())
		linalg.Mul(out.ColRange(r, 2*r), e.T(), u)
		out.ColRange(0, r).Copy(v)
	})
	left.ColRange(0, r).Copy(m.u)
	left.ColRange(r, 2*r).Copy(linalg.From(r, rows, total.Data).T())
	return left, right, math.Sqrt(total.Data[r*rows]), err
}

// truncatedSVD goes through the Gram matrix, which is several times faster, where that loses few digits.
func truncatedSVD(a tensor.Matrix, rank int) (u tensor.Matrix, values []float64, v tensor.Matrix, err error) {
	const widestRatio = 1000
	if u, values, err = linalg.Leading(a, rank); err != nil {
		return u, nil, v, err
	}
	if widestRatio*values[rank-1] > values[0] {
		v, triangle := linalg.QR(linalg.Product(a.T(), u))
		for j := range values {
			values[j] = triangle.At(j, j)
		}
		return u, values, v, nil
	}
	if u, values, v, err = linalg.SVD(a); err != nil {
		return u, nil, v, err
	}
	return u.ColRange(0, rank), values[:rank], v.ColRange(0, rank), nil
}

// basisOf returns orthonormal columns and their mixture that gives A, of any shape.
func basisOf(a tensor.Matrix) (basis, mix tensor.Matrix) {
	if a.Rows <= a.Cols {
		return linalg.Identity(a.Rows, a.Rows), a
	}
	return linalg.QR(a)
}

// scaled returns A·diag(weights).
func scaled(a tensor.Matrix, weights []float64) tensor.Matrix {
	b := a.Clone()
	for i := range b.Rows {
		for j, weight := range weights {
			b.Data[i*b.Cols+j] *= weight
		}
	}
	return b
}

func (m *manifold) model() *tucker.Model {
	r := len(m.values)
	model := &tucker.Model{Core: &tensor.Dense[float64]{Shape: []int{r, r}, Data: scaled(linalg.Identity(r, r), m.values).Data},
		Factors: []tensor.Matrix{m.u, m.v}}
	if m.x.Mode == 1 {
		slices.Reverse(model.Factors)
	}
	return model.Transposed(m.order)
}
