package l1

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// unfolding returns X₍ₖ₎, with its columns in the order of storage.
func unfolding(x tensor.Source, axis int) tensor.Unfolding {
	stored, order := tensor.Stored(x)
	return tensor.Unfolding{Source: stored, Mode: order[axis]}
}

// fibres returns a row-major copy of X₍ₖ₎ᵀ.
func fibres(ctx context.Context, x *tensor.Dense[float64], axis int) (linalg.Matrix, error) {
	size, inner := x.Shape[axis], tensor.Len(x.Shape[axis+1:])
	rows := linalg.New(len(x.Data)/size, size)
	return rows, parallel.Ranges(ctx, rows.Rows/inner, tensor.BlockEntries/(size*inner), func(_, from, to int) error {
		if inner == 1 {
			copy(rows.Data[from*size:to*size], x.Data[from*size:])
			return nil
		}
		for i := from; i < to; i++ {
			rows.RowRange(i*inner, (i+1)*inner).Copy(linalg.From(size, inner, x.Data[i*size*inner:]).T())
		}
		return nil
	})
}

// signedSums returns F·sign(Fᵀ·Q), in one pass.
func signedSums(ctx context.Context, f tensor.Unfolding, q linalg.Matrix) (linalg.Matrix, error) {
	turned := q.T().Clone()
	sums, _, err := f.Sum(ctx, q.Cols, func(total, panel linalg.Matrix, _ tensor.Block, scratch *tensor.Buffer) {
		signs := linalg.From(q.Cols, panel.Cols, scratch.Take(q.Cols*panel.Cols))
		linalg.Mul(signs, turned, panel)
		kernel.Signs(signs.Data, signs.Data)
		linalg.MulAdd(total, panel, signs.T())
	})
	return sums, err
}

// project returns x projected on each factor that is not the zero Matrix, in one pass.
func project(ctx context.Context, x tensor.Source, factors []linalg.Matrix) (*tensor.Dense[float64], error) {
	shape := slices.Clone(x.Layout().Shape)
	for k, factor := range factors {
		if !factor.IsZero() {
			shape[k] = factor.Cols
		}
	}
	const copies = 3
	if err := memory.Require(8*copies*float64(tensor.Len(shape)), "an L1 fit at this rank", "a lower rank"); err != nil {
		return nil, err
	}
	projected, _, err := tensor.Project(ctx, x, factors)
	return projected, err
}

// leastSquares returns the factors of the HOSVD. If sampleAxis is an axis, it alone gets the zero Matrix.
func leastSquares(ctx context.Context, x tensor.Source, settings Settings, sampleAxis int) ([]linalg.Matrix, error) {
	shape, rank := x.Layout().Shape, slices.Clone(settings.Rank)
	if err := settings.check(shape, sampleAxis); err != nil {
		return nil, err
	}
	if sampleAxis >= 0 {
		rank[sampleAxis] = shape[sampleAxis]
	}
	fit, err := tucker.HOSVD(ctx, x, tucker.Settings{Rank: rank, Seed: settings.Seed})
	if err != nil {
		return nil, err
	}
	factors := fit.Model.Factors
	for k, size := range shape {
		// A square factor still matters, because a rotation changes the L1 norm.
		if sampleAxis >= 0 && k != sampleAxis && factors[k].IsZero() {
			factors[k] = linalg.Identity(size, size)
		}
	}
	return factors, nil
}
