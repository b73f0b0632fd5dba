package l1

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// slabs are matrices of one size, turned so that they are no taller than wide. U belongs to the short side.
type slabs struct {
	// rows holds one slab in each row.
	rows        linalg.Matrix
	short, long int
}

func (s slabs) count() int { return s.rows.Rows }

func (s slabs) at(i int) linalg.Matrix { return linalg.From(s.short, s.long, s.rows.Row(i)) }

func (s slabs) part(from, to int) slabs {
	return slabs{linalg.From(to-from, s.rows.Cols, s.rows.RowRange(from, to).Data), s.short, s.long}
}

func (s slabs) tensor() *tensor.Dense[float64] {
	return &tensor.Dense[float64]{Shape: []int{s.count(), s.short, s.long}, Data: s.rows.Data}
}

// sum returns the paper's X(b) = Σ bᵢXᵢ.
func (s slabs) sum(signs []float64) linalg.Matrix {
	total := linalg.New(s.short, s.long)
	linalg.Mul(linalg.From(1, s.rows.Cols, total.Data), linalg.From(1, len(signs), signs), s.rows)
	return total
}

// project returns uᵀXᵢv for each slab.
func (s slabs) project(p pair) []float64 {
	outer := linalg.Product(column(p.u), column(p.v).T())
	return linalg.Product(s.rows, column(outer.Data)).Data
}

// lengths returns the Frobenius norm of each slab.
func (s slabs) lengths() []float64 {
	lengths := make([]float64, s.count())
	for i := range lengths {
		lengths[i] = kernel.Norm(s.rows.Row(i))
	}
	return lengths
}

// perTask returns how many slabs make a task that is worth a thread, and stays in its cache.
func (s slabs) perTask() int { return max(1, 1<<16/s.rows.Cols) }

func column(x []float64) linalg.Matrix { return linalg.From(len(x), 1, x) }

// input is a tensor loaded as slabs.
type input struct {
	slabs
	// axes are the tensor's: the samples', the short side's, and the long side's. A matrix has no short side.
	axes         []int
	rankU, rankV int
	// unit is the power of two by which the slabs were divided.
	unit float64
}

// load reads x for a method that keeps the given number of copies of it.
func load(ctx context.Context, x tensor.Source, settings Settings, method string, copies float64) (*input, error) {
	shape := x.Layout().Shape
	if len(shape) > 3 {
		return nil, fmt.Errorf("method %s takes up to 3 axes, and the tensor has %d: merge some, or use method l1-hooi", method, len(shape))
	}
	if err := settings.check(shape, settings.SampleAxis); err != nil {
		return nil, err
	}
	sides := slices.Delete(tensor.Count(len(shape)), settings.SampleAxis, settings.SampleAxis+1)
	slices.SortStableFunc(sides, func(a, b int) int { return shape[a] - shape[b] })
	in := &input{axes: append([]int{settings.SampleAxis}, sides...), rankU: 1, unit: 1}
	in.short, in.long, in.rankV = 1, shape[sides[len(sides)-1]], settings.Rank[sides[len(sides)-1]]
	if len(sides) == 2 {
		in.short, in.rankU = shape[sides[0]], settings.Rank[sides[0]]
	}
	const scratchSlabs = 32
	count := shape[settings.SampleAxis]
	if err := memory.Require(8*(copies*float64(count)+scratchSlabs)*float64(in.short*in.long), "method "+method, "method l1-hooi"); err != nil {
		return nil, err
	}
	loaded, err := tensor.Load(ctx, tensor.Transpose(x, in.axes))
	if err != nil {
		return nil, err
	}
	in.rows = linalg.From(count, in.short*in.long, loaded.Data)
	return in, in.rescale()
}

// rescale keeps fourth powers of the entries within the range of float64.
func (in *input) rescale() error {
	data := in.rows.Data
	if length := kernel.Norm(data); length > 1e-40 && length < 1e40 {
		return nil
	}
	largest := max(slices.Max(data), -slices.Min(data))
	if !(largest <= math.MaxFloat64) {
		return ErrNotFinite
	}
	_, exponent := math.Frexp(largest)
	in.unit = math.Ldexp(0.5, exponent)
	for i := range data {
		data[i] /= in.unit
	}
	return nil
}

// model returns the projection of the slabs on U and V.
func (s slabs) model(u, v linalg.Matrix) *tucker.Model {
	core := new(tensor.Workspace).Multiply(nil, s.tensor(), []linalg.Matrix{{}, u.T(), v.T()})
	return &tucker.Model{Core: core, Factors: []linalg.Matrix{{}, u, v}}
}

// result restates a fit of the slabs in the axes and the unit of the tensor.
func (in *input) result(fit tucker.Fit, proof *Proof) *Result {
	m := fit.Model
	if len(in.axes) == 2 {
		kernel.Scale(m.Core.Data, m.Factors[1].At(0, 0), m.Core.Data)
		m.Core.Shape, m.Factors = slices.Delete(m.Core.Shape, 1, 2), slices.Delete(m.Factors, 1, 2)
	}
	kernel.Scale(m.Core.Data, in.unit, m.Core.Data)
	kernel.Scale(fit.History, in.unit, fit.History)
	fit.Model = m.Transposed(tensor.Inverse(in.axes))
	result := newResult(fit)
	if proof != nil {
		result.Proof = &Proof{max(proof.UpperBound*in.unit, result.Objective), proof.Optimal}
	}
	return result
}
