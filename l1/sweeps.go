package l1

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// HOSVD is L1-HOSVD (Chachlakis, Prater-Bennette and Markopoulos, 2019): each factor maximises ‖Uᵀ·X₍ₖ₎‖₁ on its own,
// by a fixed-point iteration from the least-squares factor. Each step is one pass. History holds those norms.
func HOSVD(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	factors, err := leastSquares(ctx, x, settings, -1)
	if err != nil {
		return nil, err
	}
	fit := tucker.Fit{Stop: tucker.Converged}
	for k, factor := range factors {
		if factor.IsZero() {
			continue
		}
		var history []float64
		if factors[k], history, err = fixedPoint(ctx, unfolding(x, k), factor, settings); err != nil {
			return nil, err
		}
		if len(history) == settings.sweeps() {
			fit.Stop = tucker.IterationLimit
		}
		fit.History = append(fit.History, history...)
	}
	core, err := project(ctx, x, factors)
	if err != nil {
		return nil, err
	}
	fit.Model, fit.Iterations = &tucker.Model{Core: core, Factors: factors}, len(fit.History)
	return newResult(fit), nil
}

// HOOI is L1-HOOI, of the same paper: from L1-HOSVD, it improves one factor at a time with the others fixed, and never
// lowers the objective. Each sweep makes one pass for each compressed axis. History holds the objective after each.
func HOOI(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	rough := settings
	rough.Tolerance = max(settings.tolerance(), 1e-3) // a start needs no more, and each of its steps is a pass
	start, err := HOSVD(ctx, x, rough)
	if err != nil {
		return nil, err
	}
	fit, err := alternate(ctx, x, start.Model.Factors, settings, jointly)
	if err != nil {
		return nil, err
	}
	return newResult(fit), nil
}

// TPCA is TPCA-L1 (Pang, Li and Yuan, 2010), from the HOSVD. It sweeps as HOOI does over all axes but the samples',
// but finds a factor's columns one at a time, by deflation. That can lower the objective, so it returns its best sweep.
func TPCA(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	factors, err := leastSquares(ctx, x, settings, settings.SampleAxis)
	if err != nil {
		return nil, err
	}
	fit, err := alternate(ctx, x, factors, settings, greedily)
	if err != nil {
		return nil, err
	}
	return newResult(fit), nil
}

// update improves an orthonormal basis for the rows of a matrix, which it may overwrite.
type update func(ctx context.Context, rows, basis linalg.Matrix, settings Settings) (linalg.Matrix, error)

// alternate sweeps over the axes whose factor is not the zero Matrix, until the objective stops rising.
func alternate(ctx context.Context, x tensor.Source, start []linalg.Matrix, settings Settings, improve update) (tucker.Fit, error) {
	factors, fit, best := slices.Clone(start), tucker.Fit{Stop: tucker.IterationLimit}, math.Inf(-1)
	for fit.Iterations < settings.sweeps() {
		core, err := sweep(ctx, x, factors, settings, improve)
		if err != nil {
			return fit, err
		}
		objective := magnitude(core.Data)
		fit.Iterations, fit.History = fit.Iterations+1, append(fit.History, objective)
		if fit.Model == nil || objective > best {
			fit.Model = &tucker.Model{Core: core, Factors: slices.Clone(factors)}
		}
		if objective <= best*(1+settings.tolerance()) {
			fit.Stop = tucker.Converged
			break
		}
		best = objective
		progress.Report(ctx, "sweeping", fit.Iterations, 0)
	}
	return fit, nil
}

// sweep replaces each factor in turn, and returns the core.
func sweep(ctx context.Context, x tensor.Source, factors []linalg.Matrix, settings Settings, improve update) (*tensor.Dense[float64], error) {
	var projected *tensor.Dense[float64]
	last := -1
	for k, factor := range factors {
		if factor.IsZero() {
			continue
		}
		var err error
		last, factors[k] = k, linalg.Matrix{}
		if projected, err = project(ctx, x, factors); err != nil {
			return nil, err
		}
		rows, err := fibres(ctx, projected, k)
		if err != nil {
			return nil, err
		}
		if factors[k], err = improve(progress.With(ctx, nil), rows, factor, settings); err != nil {
			return nil, err
		}
	}
	if last < 0 {
		return project(ctx, x, factors)
	}
	return tensor.ModeProduct(nil, projected, factors[last].T(), last), nil
}

func jointly(ctx context.Context, rows, basis linalg.Matrix, settings Settings) (linalg.Matrix, error) {
	const steps = 20 // the other factors are about to move, so more would be wasted
	settings.MaxIterations = steps
	x := &tensor.Dense[float64]{Shape: []int{rows.Rows, rows.Cols}, Data: rows.Data}
	basis, _, err := fixedPoint(ctx, unfolding(x, 1), basis, settings)
	return basis, err
}

func greedily(ctx context.Context, rows, start linalg.Matrix, settings Settings) (linalg.Matrix, error) {
	basis := linalg.New(start.Rows, start.Cols)
	for j := range basis.Cols {
		u, err := jointly(ctx, rows, start.ColRange(j, j+1).Clone(), settings)
		if err != nil {
			return basis, err
		}
		if appendColumn(basis, j, u.Data); j+1 < basis.Cols {
			u = basis.ColRange(j, j+1).Clone()
			along := linalg.Product(rows, u)
			kernel.Scale(along.Data, -1, along.Data)
			linalg.MulAdd(rows, along, u.T())
		}
	}
	return basis, nil
}

// fixedPoint raises ‖Qᵀ·F‖₁, for an unfolding F, by the steps Q ← polar(F·sign(Fᵀ·Q)), none of which can lower it.
// It returns that norm before each step.
func fixedPoint(ctx context.Context, f tensor.Unfolding, q linalg.Matrix, settings Settings) (_ linalg.Matrix, history []float64, _ error) {
	for step := range settings.sweeps() {
		sums, err := signedSums(ctx, f, q)
		if err != nil {
			return q, nil, err
		}
		norm := kernel.Dot(sums.Data, q.Data)
		if history = append(history, norm); step > 0 && norm <= history[step-1]*(1+settings.tolerance()) {
			break
		}
		if q, err = polar(sums, q); err != nil {
			return q, nil, err
		}
		progress.Report(ctx, "fixed-point steps", step+1, 0)
	}
	return q, history, nil
}

// polar returns the matrix with orthonormal columns that is nearest to A. Equal columns of signs make A singular,
// and the answer then takes the missing directions from previous, so that it stays within the data's span.
func polar(a, previous linalg.Matrix) (linalg.Matrix, error) {
	a = a.Clone()
	a.AddScaled(1e-6*kernel.Norm(a.Data), previous)
	u, _, v, err := linalg.SVD(a)
	if err != nil {
		return u, err
	}
	return linalg.Product(u, v.T()), nil
}
