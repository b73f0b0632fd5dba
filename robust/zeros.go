package robust

import (
	"context"
	"math"

	"github.com/tensift/tensift/tensor"
)

// zeroShare returns the share of exact zeros among the fresh entries where the model is significant.
func (c *candidate) zeroShare() float64 {
	var size moments
	c.low.visit(1<<12, func(mode, at int) { size.add(c.low[mode].values.Data[at]) })
	zeros, observed := 0, 0
	c.low.visit(1<<12, func(mode, at int) {
		if value := c.fresh[mode].values.Data[at]; !math.IsNaN(value) && math.Abs(c.low[mode].values.Data[at]) >= size.significant() {
			zeros, observed = zeros+count(value == 0), observed+1
		}
	})
	return float64(zeros) / float64(max(observed, 1))
}

// matchesOnlyZeros reports whether most fresh entries are zero, and an exact model matches few of the others.
func (d *data) matchesOnlyZeros(c *candidate) bool {
	if !c.exact {
		return false
	}
	zeros, others, matched := 0, 0, 0
	c.low.visit(1<<13, func(mode, at int) {
		if value := c.fresh[mode].values.Data[at]; value == 0 {
			zeros++
		} else if !math.IsNaN(value) {
			others, matched = others+1, matched+count(math.Abs(value-c.low[mode].values.Data[at]) <= d.matchLimit(c))
		}
	})
	return zeros > others && 4*matched <= others
}

// withoutDropouts fits again with zeros as missing, where many lie amid the signal, and keeps that fit if it is far
// better on all the entries. So many drop-outs shrink a fit to a compromise at which none of them looks like an outlier.
func (f *fitter) withoutDropouts(ctx context.Context, c *candidate, rank []int) (*candidate, error) {
	const many, most = 0.15, 0.55
	if _, remote := f.x.(Summer); c.exact || f.integers && c.signal <= finelyQuantised || remote || f.spent() {
		return c, nil
	}
	if share := c.zeroShare(); share < many || share > most {
		return c, nil
	}
	other := &fitter{data: newData(zeroAsMissing{f.x}, Settings{Tolerance: f.tolerance, Seed: f.rng.Uint64()}, 1), journal: f.journal}
	refitted, err := other.fit(ctx, rank)
	if err != nil {
		return nil, err
	}
	f.journal = other.journal
	before, err := f.check(ctx, c.model, ladder[1].quantile)
	if err != nil {
		return nil, err
	}
	after, err := f.check(ctx, scaled(scaled(refitted.model, other.units, 1), f.units, -1), ladder[1].quantile)
	if err != nil || after.level > 0.7*before.level {
		return c, err
	}
	f.curve, after.converged = other.curve, refitted.converged
	return after, nil
}

type zeroAsMissing struct{ tensor.Source }

func hideZeros(values []float64) {
	for i, value := range values {
		if value == 0 {
			values[i] = math.NaN()
		}
	}
}

func (z zeroAsMissing) Read(b tensor.Block, buf []float64) ([]float64, error) {
	err := tensor.ReadInto(z.Source, b, buf)
	hideZeros(buf[:b.Len()])
	return buf[:b.Len()], err
}

func (z zeroAsMissing) Gather(ctx context.Context, picks ...tensor.Pick) error {
	err := z.Source.Gather(ctx, picks...)
	for _, p := range picks {
		hideZeros(p.Dst[:len(p.Rows)*len(p.Cols)])
	}
	return err
}
