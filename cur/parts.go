package cur

import (
	"fmt"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Parts is the decomposition R ×₀ C[0]·U[0]⁺ ×₁ C[1]·U[1]⁺ …. From a robust method, its entries are cleaned of outliers.
type Parts struct {
	// R holds the entries at the indices I.
	R *tensor.Dense[float64]
	// C[k] has the fibres J[k] as its columns. U[k] is its rows I[k], cut to the rank. Both are column-major.
	C, U []tensor.Matrix
	// I[k] lists indices along axis k. J[k] lists columns of tensor.Unfold along it.
	I, J [][]int
}

// Array is one of the parts, under its name in a model file.
type Array struct {
	Name   string
	Source tensor.Source
}

// Arrays lists the parts as cur_R and, for each axis k, cur_C_k, cur_U_k, cur_I_k and cur_J_k. Nothing is copied but indices.
func (p *Parts) Arrays() []Array {
	arrays := []Array{{"cur_R", p.R}}
	values := func(name string, k int, m tensor.Matrix) Array {
		stored := &tensor.Dense[float64]{Shape: []int{m.Cols, m.Rows}, Data: m.Data}
		return Array{fmt.Sprint(name, k), tensor.Reversed(stored)}
	}
	indices := func(name string, k int, list []int) Array {
		stored := tensor.New[int64](len(list))
		for i, index := range list {
			stored.Data[i] = int64(index)
		}
		return Array{Name: fmt.Sprint(name, k), Source: stored}
	}
	for k := range p.C {
		arrays = append(arrays, values("cur_C_", k, p.C[k]), values("cur_U_", k, p.U[k]), indices("cur_I_", k, p.I[k]), indices("cur_J_", k, p.J[k]))
	}
	return arrays
}

// result cleans the sample in place, as the last step did, and so ends the solver's work.
func (s *solver) result(fit tucker.Fit) (*Result, error) {
	n := len(s.modes)
	parts := Parts{R: &tensor.Dense[float64]{Shape: s.indices, Data: s.core.Data}, U: make([]tensor.Matrix, n)}
	panels := []panel{s.corePanel}
	for k, a := range s.axes {
		parts.C, parts.I, parts.J = append(parts.C, a.fibres.T()), append(parts.I, a.indices), append(parts.J, s.columns(k))
		panels = append(panels, s.modes[k].fibres)
	}
	err := parallel.For(s.ctx, len(panels), func(worker, i int) error {
		panels[i].cleanInPlace(s.limit, s.projector.scratch.Of(worker))
		if i > 0 {
			parts.U[i-1] = s.modes[i-1].truncated().T()
		}
		return nil
	})
	fit.Model = widen(s.model, s.asked)
	return &Result{fit, parts}, err
}

// widen returns the same tensor with orthonormal factors of the given rank, and identities where that is the axis's length.
func widen(m *tucker.Model, rank []int) *tucker.Model {
	wide := &tucker.Model{Core: m.Core, Factors: make([]tensor.Matrix, len(rank))}
	for k, factor := range m.Factors {
		if rank[k] == factor.Rows {
			wide.Core = tensor.ModeProduct(nil, wide.Core, factor, k)
			continue
		}
		wide.Core = tensor.ModeProduct(nil, wide.Core, linalg.Identity(rank[k], factor.Cols), k)
		wide.Factors[k] = linalg.New(factor.Rows, rank[k])
		wide.Factors[k].ColRange(0, factor.Cols).Copy(factor)
	}
	wide.Orthonormalize()
	return wide
}
