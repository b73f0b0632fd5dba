package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// point is a model, as one vector, with the sums of a pass over it.
type point struct {
	model           *tucker.Model
	values, descent []float64
	loss            float64
	weights         profile
}

// move is one step of the descent, and the change of gradient that it caused.
type move struct {
	step, turn []float64
	curvature  float64
}

// descent minimises the loss of a pass by L-BFGS, scaled so that a first step is one of alternating least squares.
type descent struct {
	*data
	pass Pass
	// negligible times the total weight is the gain at which the descent ends.
	negligible float64
	// ridge, unless nil, penalises the square of each parameter.
	ridge []float64
}

// descend takes up to the given number of steps, and reports whether it converged.
func (d *descent) descend(ctx context.Context, model *tucker.Model, steps int, each func()) (*tucker.Model, bool, error) {
	const memory, retreats = 6, 6
	at, err := d.evaluate(ctx, model, flat(model))
	if err != nil {
		return nil, false, err
	}
	var moves []move
	for range steps {
		direction := d.direction(at, moves)
		gain := kernel.Dot(direction, at.descent)
		if !(gain > d.negligible*stats.Sum(at.weights[0])) {
			return at.model, true, nil
		}
		var next *point
		for retreat := 0; next == nil || !(next.loss < at.loss); retreat++ {
			if retreat == retreats {
				return at.model, true, nil
			}
			values := slices.Clone(at.values)
			kernel.AddScaled(values, math.Pow(0.3, float64(retreat)), direction)
			if next, err = d.evaluate(ctx, model, values); err != nil {
				return nil, false, err
			}
		}
		m := move{step: direction, turn: at.descent}
		kernel.Combine(m.step, 1, next.values, -1, at.values)
		kernel.Combine(m.turn, 1, at.descent, -1, next.descent)
		if m.curvature = kernel.Dot(m.step, m.turn); m.curvature > 0 {
			moves = append(moves[max(0, len(moves)+1-memory):], m)
		}
		at = next
		each()
	}
	return at.model, false, nil
}

func flat(model *tucker.Model) []float64 {
	values := slices.Clone(model.Core.Data)
	for _, factor := range model.Factors {
		values = append(values, factor.Data...)
	}
	return values
}

func (d *descent) evaluate(ctx context.Context, like *tucker.Model, values []float64) (*point, error) {
	at, pass := &point{model: unflatten(like, values), values: values}, d.pass
	pass.Model = at.model
	sums, err := pass.Sum(ctx, d.x)
	if err != nil {
		return nil, err
	}
	at.loss, at.descent, at.weights = sums.Loss, flat(sums.Descent), sums.Weights
	for i, ridge := range d.ridge {
		at.loss += ridge * values[i] * values[i]
		at.descent[i] -= ridge * values[i]
	}
	return at, nil
}

// direction is the two-loop recursion of L-BFGS.
func (d *descent) direction(at *point, moves []move) []float64 {
	metric := newMetric(at, d.only)
	q, along := slices.Clone(at.descent), make([]float64, len(moves))
	for i, m := range slices.Backward(moves) {
		along[i] = kernel.Dot(m.step, q) / m.curvature
		kernel.AddScaled(q, -along[i], m.turn)
	}
	q = metric.solve(q)
	if len(moves) > 0 {
		last := moves[len(moves)-1]
		kernel.Scale(q, min(max(last.curvature/kernel.Dot(last.turn, metric.solve(last.turn)), 0.1), 10), q)
	}
	for i, m := range moves {
		kernel.AddScaled(q, along[i]-kernel.Dot(m.turn, q)/m.curvature, m.step)
	}
	return q
}

// metric is the loss's curvature along the core and along each factor, were each weight a product of slices' shares.
type metric struct {
	model *tucker.Model
	only  int
	// inverseShare is 1 over each slice's share of the total weight.
	inverseShare profile
	total        float64
	// inverseGram[k] inverts the weighted Gram matrix of factor k, and inverseDesign[k] that of what multiplies it.
	inverseGram, inverseDesign []tensor.Matrix
}

func newMetric(at *point, only int) *metric {
	model, order := at.model, len(at.weights)
	m := &metric{model: model, only: only, total: max(stats.Sum(at.weights[0]), tiny*tiny),
		inverseGram: make([]tensor.Matrix, order), inverseDesign: make([]tensor.Matrix, order)}
	shares := build(model.Shape(), func(k, i int) float64 { return at.weights[k][i] / m.total })
	m.inverseShare = build(model.Shape(), func(k, i int) float64 { return 1 / max(shares[k][i], 1e-30) })
	grams := make([]tensor.Matrix, order)
	for k, factor := range model.Factors {
		if !factor.IsZero() {
			grams[k] = weightedGram(factor, shares[k])
			m.inverseGram[k] = inverseOf(grams[k])
		}
	}
	pull := unflatten(model, at.descent)
	var work tensor.Workspace
	for k, factor := range model.Factors {
		if factor.IsZero() || only >= 0 && k != only {
			continue
		}
		others := slices.Clone(grams)
		others[k] = tensor.Matrix{}
		design := linalg.New(factor.Cols, factor.Cols)
		tensor.AddModeGram(design, model.Core, work.Multiply(nil, model.Core, others), k)
		// Damping keeps a column with little core behind it from turning by more than its own length.
		pulls := weightedGram(pull.Factors[k], m.inverseShare[k])
		for j := 0; j < factor.Cols && only < 0; j++ {
			design.Data[j*factor.Cols+j] += math.Sqrt(pulls.At(j, j)/max(grams[k].At(j, j), tiny)) / m.total
		}
		m.inverseDesign[k] = inverseOf(design)
	}
	return m
}

// solve returns the step that the curvature makes of a descent.
func (m *metric) solve(descent []float64) []float64 {
	pull := unflatten(m.model, descent)
	step, values := flatten(m.model, nil)
	if m.only < 0 || m.model.Factors[m.only].IsZero() {
		new(tensor.Workspace).Multiply(step.Core.Data, pull.Core, m.inverseGram)
	}
	for k, factor := range m.model.Factors {
		if factor.IsZero() {
			step.ScaleSlices(k, func(i int) float64 { return m.inverseShare[k][i] })
		} else if !m.inverseDesign[k].IsZero() {
			rows := step.Factors[k]
			linalg.Mul(rows, pull.Factors[k], m.inverseDesign[k])
			// The core's step already moves the model within the factor's span.
			within := linalg.Product(m.inverseGram[k], linalg.Product(factor.T(), rows))
			scaleRows(rows, rows, m.inverseShare[k])
			if m.only < 0 {
				kernel.Scale(within.Data, -1, within.Data)
				linalg.MulAdd(rows, factor, within)
			}
		}
	}
	kernel.Scale(values, 1/m.total, values)
	return values
}
