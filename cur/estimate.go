package cur

import (
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// estimate sets L beside each panel of the sample.
func (s *solver) estimate() error {
	picked := make([]tensor.Matrix, len(s.modes))
	for k := range s.modes {
		m := &s.modes[k]
		m.fibres.basis.Copy(m.factor)
		pickColumns(m.cross.basis, m.factor, s.axes[k].indices)
		picked[k] = m.cross.basis.T()
	}
	// through returns the coefficients of the fibres that pass through R, as columns.
	through := func(k int) tensor.Matrix {
		others := slices.Clone(picked)
		others[k] = tensor.Matrix{}
		return tensor.Unfold(s.work.Multiply(s.modes[k].expanded.Take(tensor.Len(s.indices)/s.indices[k]*s.rank[k]), s.model.Core, others), k)
	}
	s.corePanel = panel{s.core, picked[0], through(0)}
	for k := range s.modes {
		m := &s.modes[k]
		switch {
		case s.sampling == Fiber:
			m.fibres.coefficients = linalg.From(s.fibres[k], s.rank[k], m.scattered.Take(s.fibres[k]*s.rank[k]))
			if err := s.coefficients(m.fibres.coefficients, k); err != nil {
				return err
			}
		case k == 0:
			m.fibres.coefficients = s.corePanel.basis.T()
		default:
			m.fibres.coefficients = through(k).T()
		}
		m.cross.coefficients = m.fibres.coefficients
	}
	return nil
}

// coefficients is Model.Coefficients for a whole sample, as matrix products: each fibre's row is the Kronecker product
// of its rows of the other factors, times the core.
func (s *solver) coefficients(dst tensor.Matrix, axis int) error {
	core, where := tensor.Unfold(s.model.Core, axis).T(), s.axes[axis].where
	return parallel.Ranges(s.ctx, dst.Rows, max(48, tensor.BlockEntries/core.Rows), func(worker, from, to int) error {
		products := linalg.From(to-from, core.Rows, s.projector.scratch.Of(worker).Take((to-from)*core.Rows))
		for j := from; j < to; j++ {
			product := append(products.Data[(j-from)*core.Rows:][:0], 1)
			for k := len(s.rank) - 1; k >= 0; k-- {
				if r := s.rank[k]; k != axis {
					product = kronecker(s.model.Factors[k].Data[where[j*len(s.rank)+k]*r:][:r], product)
				}
			}
		}
		linalg.Mul(dst.RowRange(from, to), products, core)
		return nil
	})
}

// kronecker returns a ⊗ b in the storage of b, which must have room.
func kronecker(a, b []float64) []float64 {
	product := b[:len(a)*len(b)]
	for i := len(a) - 1; i >= 0; i-- {
		part, scale := product[i*len(b):][:len(b)], a[i]
		for j, value := range b {
			part[j] = scale * value
		}
	}
	return product
}
