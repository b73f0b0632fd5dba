package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// sweeper fits a model to sampled fibres by reweighted least squares, one factor at a time.
type sweeper struct {
	*data
	sample sample
	model  *tucker.Model
	rung   rung
	// least is the scale below which this sweep does not go.
	least float64
	// scale is the residuals' deviation, and signal the model's size, as last measured.
	scale, signal float64
	rows          []rowState
	work          parallel.Scratch[rowWork]
	sizes         []float64
}

// sweep improves a model on a sample until it stops changing or the scale stops falling. The scale starts no lower than first.
func (d *data) sweep(ctx context.Context, model *tucker.Model, s sample, r rung, first float64, run *journal) error {
	const maxSweeps, patience, finishing = 100, 3, 10
	sw := &sweeper{data: d, sample: s, model: model, rung: r, least: first, work: parallel.NewScratch[rowWork](ctx)}
	for _, f := range s {
		sw.rows = append(sw.rows, newRowState(f, d.observed < 1))
	}
	best, waited := math.Inf(1), 0
	for i := 0; i < maxSweeps && !run.spent(); i++ {
		change := 0.0
		for mode := range s {
			moved, err := sw.updateFactor(ctx, mode)
			if err != nil {
				return err
			}
			change = max(change, moved)
		}
		model.Orthonormalize()
		if len(s) > 2 { // a matrix's factors take up any change of its core
			sw.updateCore(s[len(s)-1], r.width*generous(sw.scale, sw.signal))
		}
		run.record(ctx, "fitting samples", sw.scale, sw.signal)
		sw.least = r.fall * sw.scale

		if waited++; sw.scale < 0.93*best {
			best, waited = sw.scale, 0
		}
		exact := sw.scale <= d.tolerance*sw.signal
		if exact && change <= d.tolerance*sw.signal || waited >= finishing || !exact && waited >= patience {
			break
		}
	}
	return nil
}

// measure sets the scale from a thinned sample of the residuals, where the model is significant.
func (sw *sweeper) measure(f fibres, coefficients tensor.Matrix) {
	const probes = 768
	factor, n := sw.model.Factors[f.mode], len(f.values.Data)
	var size moments
	pairs := sw.sizes[:0]
	for at, step := 0, thin(n, int(probes*0.4/sw.rung.quantile/sw.observed), factor.Rows); at < n; at += step {
		if value := f.values.Data[at]; !math.IsNaN(value) {
			low, row := 0.0, factor.Data[at%factor.Rows*factor.Cols:]
			for j, c := range coefficients.Data[at/factor.Rows*factor.Cols:][:factor.Cols] {
				low += c * row[j]
			}
			size.add(low)
			pairs = append(pairs, low, value-low)
		}
	}
	sw.sizes = pairs
	residuals, least := pairs[:0], size.significant()
	for i := 0; i < len(pairs); i += 2 {
		if math.Abs(pairs[i]) >= least {
			residuals = append(residuals, math.Abs(pairs[i+1]))
		}
	}
	sw.signal = sw.data.signal(size)
	sw.scale = min(max(deviation(residuals, sw.rung.quantile), sw.least, 0.1*sw.tolerance*sw.signal, tiny), huge)
}

// updateCore takes one weighted least-squares step on the core, from fibres along the last mode, with Cauchy weights
// of the given width. The weights are taken as a fibre's times a slice's, so that two small systems replace a large one.
func (sw *sweeper) updateCore(f fibres, width float64) {
	const batch = 1 << 13
	factor := sw.model.Factors[f.mode]
	products, core := sw.rowProducts(f), linalg.From(len(sw.model.Core.Data)/factor.Cols, factor.Cols, sw.model.Core.Data)
	coefficients, pull := linalg.Product(products, core), linalg.New(len(f.starts), factor.Cols)
	inverse, leverage := slices.Repeat([]float64{1 / width}, factor.Rows), rowSquares(factor)
	fibreWeights, sliceWeights, reach := linalg.New(len(f.starts), 1), linalg.New(1, factor.Rows), rowSquares(products)

	work := sw.work.Of(0)
	for from, step := 0, max(1, batch/factor.Rows); from < len(f.starts); from += step {
		to := min(from+step, len(f.starts))
		weights, weighted := work.weigh(f.values.RowRange(from, to), coefficients.RowRange(from, to), factor.T(), inverse)
		linalg.Mul(pull.RowRange(from, to), weighted, factor)
		linalg.Mul(fibreWeights.RowRange(from, to), weights, leverage)
		linalg.MulAdd(sliceWeights, reach.RowRange(from, to).T(), weights)
	}
	total := kernel.Dot(fibreWeights.Data, reach.Data)
	left, right := weightedGram(products, fibreWeights.Data), weightedGram(factor, sliceWeights.Data)
	step := linalg.Product(linalg.Product(inverseOf(left), linalg.Product(products.T(), pull)), inverseOf(right))
	core.AddScaled(total, step)
}

// rowProducts returns, for each fibre, the Kronecker product of its factor rows in the other modes.
func (sw *sweeper) rowProducts(f fibres) tensor.Matrix {
	products := linalg.New(len(f.starts), len(sw.model.Core.Data)/sw.model.Core.Shape[f.mode])
	for i, start := range f.starts {
		product, length := products.Row(i), 1
		product[0] = 1
		for k, factor := range sw.model.Factors[:f.mode] {
			row := factor.Row(sw.index(start, k))
			for a := length - 1; a >= 0; a-- {
				value := product[a]
				for b, entry := range row {
					product[a*len(row)+b] = value * entry
				}
			}
			length *= len(row)
		}
	}
	return products
}

// startFrom returns a first model from a sample: the least-squares fit of its clipped entries.
func (d *data) startFrom(ctx context.Context, s sample, rank []int) *tucker.Model {
	clipped := s.clipped(nil, d.chooseClip(s, rank))
	sw := &sweeper{data: d, model: d.seed(clipped, rank), work: parallel.NewScratch[rowWork](ctx)}
	sw.updateCore(clipped[len(s)-1], huge)
	kernel.Scale(sw.model.Core.Data, 1/d.observed, sw.model.Core.Data)
	return sw.model
}
