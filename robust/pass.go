package robust

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Pass is one sum over every entry: of the loss of kernel.Bounded, and of its gradient.
type Pass struct {
	Model *tucker.Model
	// These hold a number for each slice. Their products are 1 over the width of an entry's loss, and its multiplier.
	Inverse, Importance [][]float64
	// Tail is the weight of a second loss, three times as wide.
	Tail float64
	// Gain, unless nil, multiplies the entries, to put them in the units of the model.
	Gain [][]float64
	// Codes, unless nil, holds out each entry whose slices' codes add up to a multiple of Folds.
	Codes [][]float64
	Folds int
}

// Sums is the result of a Pass. Those of separate blocks add up to the whole tensor's.
type Sums struct {
	Loss float64
	// Descent has the shape of the model, and holds minus half the loss's gradient.
	Descent *tucker.Model
	// Weights holds, for each slice, the sum of the weights that its entries would get in a least-squares step.
	Weights [][]float64
}

// Block returns the pass over one block, as if that were a whole tensor.
func (p *Pass) Block(b tensor.Block) *Pass {
	part := func(whole [][]float64) [][]float64 {
		cut := slices.Clone(whole)
		for k := range cut {
			cut[k] = cut[k][b.Start[k]:][:b.Shape[k]]
		}
		return cut
	}
	return &Pass{p.Model.Block(b), part(p.Inverse), part(p.Importance), p.Tail, part(p.Gain), part(p.Codes), p.Folds}
}

// Zero returns the sums of no entries.
func (p *Pass) Zero() *Sums {
	descent, _ := flatten(p.Model, nil)
	return &Sums{Descent: descent, Weights: zeros(p.Model.Shape())}
}

// Add adds the sums of a block.
func (s *Sums) Add(b tensor.Block, part *Sums) {
	s.Loss += part.Loss
	profile(s.Weights).add(b.Start, part.Weights)
	core := s.Descent.Core
	for run := range s.Descent.CoreBlock(b).Runs(tensor.Strides(core.Shape)) {
		if run.Step == 1 {
			kernel.AddScaled(core.Data[run.Offset:][:run.Len], 1, part.Descent.Core.Data[run.At:])
			continue
		}
		for i, value := range part.Descent.Core.Data[run.At:][:run.Len] {
			core.Data[run.Offset+i*run.Step] += value
		}
	}
	for k, rows := range part.Descent.Factors {
		kernel.AddScaled(s.Descent.Factors[k].Data[b.Start[k]*rows.Cols:][:len(rows.Data)], 1, rows.Data)
	}
}

// Sum runs the pass over x, in bounded memory.
func (p *Pass) Sum(ctx context.Context, x tensor.Source) (*Sums, error) {
	if summer, ok := x.(Summer); ok {
		return summer.Sum(ctx, p)
	}
	total, scratch := p.Zero(), parallel.NewScratch[passWork](ctx)
	type partial struct {
		*Sums
		storage *tensor.Buffer
	}
	return total, tensor.Stream(ctx, x, tiles(x.Layout(), p.Model), func(worker int, b tensor.Block, values []float64) (partial, error) {
		storage := tensor.Borrow()
		return partial{scratch.Of(worker).sum(p, b, values, storage), storage}, nil
	}, func(b tensor.Block, part partial) error {
		total.Add(b, part.Sums)
		part.storage.Return()
		return nil
	})
}

// passWork is one thread's scratch space.
type passWork struct {
	forward                                     [tensor.MaxOrder]tensor.Buffer
	gained, inverse, importance, codes, weights tensor.Buffer
}

// sum expands the model over a block, one mode at a time, and takes the weighted residuals back along the same chain.
func (w *passWork) sum(p *Pass, b tensor.Block, values []float64, storage *tensor.Buffer) *Sums {
	model := p.Model.Block(b)
	modes, chain := tensor.CheapestOrder(model.Factors), []*tensor.Dense[float64]{model.Core}
	for i, mode := range modes {
		from, factor := chain[i], model.Factors[mode]
		chain = append(chain, tensor.ModeProduct(w.forward[i].Take(len(from.Data)/factor.Cols*factor.Rows), from, factor, mode))
	}
	back := chain[len(modes)]
	if len(modes) == 0 {
		back = back.Clone()
	}
	sums := w.weigh(p, newGrid(b), back.Data, values)
	sums.Descent, _ = flatten(model, storage)
	for i, mode := range slices.Backward(modes) {
		tensor.AddModeGram(sums.Descent.Factors[mode], back, chain[i], mode)
		into := chain[i].Data // no longer needed, unless it is the model's own core
		if i == 0 {
			into = sums.Descent.Core.Data
		}
		back = tensor.ModeProduct(into, back, model.Factors[mode].T(), mode)
	}
	if len(modes) == 0 {
		copy(sums.Descent.Core.Data, back.Data)
	}
	return sums
}

// weigh replaces low by the weighted residuals.
func (w *passWork) weigh(p *Pass, g grid, low, values []float64) *Sums {
	if p.Gain != nil {
		values = g.multiplied(w.gained.Take(len(values)), values, p.Gain, &w.inverse)
	}
	var columns kernel.Columns
	var inverse, importance, codes []float64
	importance, columns.Importance = g.spread(p.Importance, 1, times, &w.importance)
	inverse, columns.Inverse = g.spread(p.Inverse, 1, times, &w.inverse)
	columns.Codes = columns.Inverse // never negative, so with no codes no entry is left out
	if p.Codes != nil {
		codes, columns.Codes = g.spread(p.Codes, 0, func(a, b float64) float64 { return float64(int(a+b) % p.Folds) }, &w.codes)
	}
	weights := w.weights.Take(g.rows + g.cols)
	columns.Weights = weights[g.rows:]
	clear(columns.Weights)
	sums := new(Sums)
	for i := range g.rows {
		code := -1.0
		if codes != nil {
			code = float64((p.Folds - int(codes[i])) % p.Folds)
		}
		var loss float64
		loss, weights[i] = kernel.Bounded(low[i*g.cols:][:g.cols], values[i*g.cols:], &columns, inverse[i], importance[i], code, p.Tail)
		sums.Loss += loss
	}
	sums.Weights = g.margins(weights[:g.rows], columns.Weights)
	return sums
}

// flatten returns a model of zeros with the shape of like, and the one slice that holds all its values.
// That comes from storage unless it is nil.
func flatten(like *tucker.Model, storage *tensor.Buffer) (*tucker.Model, []float64) {
	size := len(like.Core.Data)
	for _, factor := range like.Factors {
		size += factor.Rows * factor.Cols
	}
	if storage == nil {
		values := make([]float64, size)
		return unflatten(like, values), values
	}
	values := storage.Take(size)
	clear(values)
	return unflatten(like, values), values
}

// unflatten views values as a model with the shape of like.
func unflatten(like *tucker.Model, values []float64) *tucker.Model {
	at := len(like.Core.Data)
	model := &tucker.Model{Core: &tensor.Dense[float64]{Shape: like.Core.Shape, Data: values[:at]}, Factors: make([]tensor.Matrix, len(like.Factors))}
	for k, factor := range like.Factors {
		if !factor.IsZero() {
			model.Factors[k] = linalg.From(factor.Rows, factor.Cols, values[at:])
			at += factor.Rows * factor.Cols
		}
	}
	return model
}
