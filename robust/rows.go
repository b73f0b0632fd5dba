package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// rowState is what the sweeps keep for each row of one factor.
type rowState struct {
	// observed is the share of the row's sampled entries that are not missing.
	observed []float64
	// support is the mean weight of those entries in the last sweep, and inverse was 1 over the weights' width.
	support, inverse []float64
	// change is the mean square by which the last sweep moved them.
	change []float64
	// scale was the common scale in the last sweep.
	scale float64
}

func newRowState(f fibres, anyMissing bool) rowState {
	ones := func() []float64 { return slices.Repeat([]float64{1}, f.values.Cols) }
	state := rowState{observed: ones(), support: ones(), inverse: ones(), change: ones(), scale: math.Inf(1)}
	for i := 0; i < f.values.Rows && anyMissing; i++ {
		for j, value := range f.values.Row(i) {
			state.observed[j] -= float64(count(math.IsNaN(value))) / float64(f.values.Rows+1)
		}
	}
	return state
}

// rowWork is one thread's scratch space.
type rowWork struct{ weights, weighted, system, factor, spare tensor.Buffer }

// weigh returns the Cauchy weights of the residuals values − coefficients·basis, and the weighted residuals.
func (w *rowWork) weigh(values, coefficients, basis tensor.Matrix, inverse []float64) (weights, weighted tensor.Matrix) {
	n := values.Rows * values.Cols
	weights, weighted = linalg.From(values.Rows, values.Cols, w.weights.Take(n)), linalg.From(values.Rows, values.Cols, w.weighted.Take(n))
	linalg.Mul(weighted, coefficients, basis)
	for i, length := 0, values.Cols; i < values.Rows; i++ {
		kernel.Cauchy(weights.Data[i*length:], weighted.Data[i*length:][:length], values.Data[i*values.RowStride:], inverse)
	}
	return weights, weighted
}

// updateFactor solves each row's weighted least-squares problem, many rows at once in vector lanes.
// It returns the largest change of any row's fitted values.
func (sw *sweeper) updateFactor(ctx context.Context, mode int) (float64, error) {
	const strip, batch, worthThreads = 512, 24, 1 << 21
	f, factor, state := sw.sample[mode], sw.model.Factors[mode], &sw.rows[mode]
	coefficients := sw.model.Coefficients(mode, f.starts)
	sw.measure(f, coefficients)
	sw.setWidths(f, coefficients)
	rank, pairs := factor.Cols, pairProducts(coefficients)
	energy := max(kernel.Dot(coefficients.Data, coefficients.Data), tiny*tiny)

	width := min(strip, max(64, (1<<15)/pairs.Cols/8*8))
	if len(f.values.Data)*pairs.Cols > worthThreads {
		width = min(width, max(32, factor.Rows/32*8))
	}
	err := parallel.Ranges(ctx, factor.Rows, width, func(worker, from, to int) error {
		w, n := sw.work.Of(worker), to-from
		basis, system := linalg.From(rank, n, w.factor.Take(rank*n)), linalg.From(pairs.Cols+2*rank, n, w.system.Take((pairs.Cols+2*rank)*n))
		basis.Copy(factor.RowRange(from, to).T())
		clear(system.Data)
		grams, pull, step := system.RowRange(0, pairs.Cols), system.RowRange(pairs.Cols, pairs.Cols+rank), system.RowRange(pairs.Cols+rank, system.Rows)
		for i, rows := 0, batch*strip/n; i < len(f.starts); i += rows {
			end := min(i+rows, len(f.starts))
			weights, weighted := w.weigh(f.values.RowRange(i, end).ColRange(from, to), coefficients.RowRange(i, end), basis, state.inverse[from:])
			linalg.MulAdd(grams, pairs.RowRange(i, end).T(), weights)
			linalg.MulAdd(pull, coefficients.RowRange(i, end).T(), weighted)
		}
		support, change := state.support[from:to], state.change[from:to]
		step.Copy(pull)
		solveLanes(grams, step, support, w.spare.Take(n))
		clear(change)
		for j := range rank {
			kernel.SubtractProduct(change, step.Row(j), pull.Row(j))
			kernel.AddScaled(basis.Row(j), 1, step.Row(j))
		}
		factor.RowRange(from, to).T().Copy(basis)
		for i := range n {
			change[i] = -change[i] * energy / float64(len(f.starts)) / max(support[i], tiny*tiny)
			support[i] /= energy * state.observed[from+i]
		}
		return nil
	})
	return math.Sqrt(max(slices.Max(state.change), 0)), err
}

// setWidths gives every row the common scale, but for those that lag. At that scale all their entries would look like
// outliers and they would never catch up, so they get one from their own residuals.
func (sw *sweeper) setWidths(f fibres, coefficients tensor.Matrix) {
	state, factor := &sw.rows[f.mode], sw.model.Factors[f.mode]
	var usual float64
	for _, support := range state.support {
		usual += support / float64(factor.Rows)
	}
	common := generous(sw.scale, sw.signal)
	var size moments
	reach := rowSquares(coefficients).Data
	for i, square := range reach {
		reach[i] = math.Sqrt(square)
		size.add(reach[i])
	}
	for i, support := range state.support {
		scale := common
		if support < 0.6*usual || state.inverse[i]*state.scale*sw.rung.width < 0.5 {
			residuals, row := sw.sizes[:0], factor.Row(i)
			for j := 0; j < len(reach); j += 1 + len(reach)/512 {
				e := f.values.Data[j*factor.Rows+i]
				for a, c := range coefficients.Data[j*len(row):][:len(row)] {
					e -= c * row[a]
				}
				if reach[j] >= size.significant() && !math.IsNaN(e) {
					residuals = append(residuals, math.Abs(e))
				}
			}
			// A row can match as many entries as it has unknowns, right or wrong.
			spare := min(sw.rung.quantile+float64(len(row))/float64(len(residuals)+1), 0.9)
			scale, sw.sizes = min(max(scale, deviation(residuals, spare)), huge), residuals
		}
		state.inverse[i] = 1 / (sw.rung.width * scale)
	}
	state.scale = common
}

func pair(i, j int) int { return i*(i+1)/2 + j }

// pairProducts returns, for each row b, the lower triangle of b·bᵀ.
func pairProducts(a tensor.Matrix) tensor.Matrix {
	pairs := linalg.New(a.Rows, pair(a.Cols, 0))
	products := pairs.Data[:0]
	for from := 0; from < len(a.Data); from += a.Cols {
		row := a.Data[from : from+a.Cols]
		for i, value := range row {
			for _, other := range row[:i+1] {
				products = append(products, value*other)
			}
		}
	}
	return pairs
}

// solveLanes solves one positive semi-definite system for each column, by LDLᵀ. The rows of grams hold the lower
// triangles, and x the right-hand sides and then the solutions. It leaves each system's trace in trace.
func solveLanes(grams, x tensor.Matrix, trace, spare []float64) {
	const damping = 1e-13 // keeps pivots positive under rounding, and leaves what no entry determines as it is
	n := len(trace)
	gram := func(i, j int) []float64 { return grams.Data[pair(i, j)*n:][:n] }
	row := func(i int) []float64 { return x.Data[i*n:][:n] }
	for i := range trace {
		trace[i] = 1e-280
	}
	for j := range x.Rows {
		kernel.AddScaled(trace, 1, gram(j, j))
	}
	for j := range x.Rows {
		kernel.AddScaled(gram(j, j), damping, trace)
		for i := x.Rows - 1; i > j; i-- {
			kernel.Divide(spare, gram(i, j), gram(j, j))
			for k := j + 1; k <= i; k++ {
				kernel.SubtractProduct(gram(i, k), spare, gram(k, j))
			}
			kernel.SubtractProduct(row(i), spare, row(j))
		}
	}
	for j := x.Rows - 1; j >= 0; j-- {
		for i := j + 1; i < x.Rows; i++ {
			kernel.SubtractProduct(row(j), gram(i, j), row(i))
		}
		kernel.Divide(row(j), row(j), gram(j, j))
	}
}
