package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Assessment says how well a model fits, from entries drawn after it was fitted.
type Assessment struct {
	// Exact is set where the inliers equal the model to about the tolerance.
	Exact bool
	// Residual is the inliers' deviation relative to the model's size.
	Residual float64
	// OnlyZeros is set where most entries are zero, and those are all that an exact model matches.
	OnlyZeros bool
	// Saturated is set where the model has a parameter for every entry, and so could fit any outliers.
	Saturated bool
	// Structureless is set where the model explains next to nothing.
	Structureless bool
	// Improvable is set where a short refit at the same rank leaves a far smaller residual. Only Assess tries one.
	Improvable bool
	// Outliers is their share of the observed entries, and Missing that of the others among all.
	Outliers, Missing float64
	// Sparsity is the largest share of outliers in a slice, if every entry was checked.
	Sparsity *float64
	// Checked is the number of entries on which the assessment rests.
	Checked int
	Noise   Noise
	// These list slices for each axis: those with no observed entry, those that an exact model does not fit, and
	// those that cross a cluster of outliers which a higher rank would fit exactly.
	Unobserved, Unmatched, Block [][]int
}

func (a Assessment) transposed(order []int) Assessment {
	a.Noise = a.Noise.Transposed(order)
	a.Unobserved, a.Unmatched, a.Block = tensor.Permute(a.Unobserved, order), tensor.Permute(a.Unmatched, order), tensor.Permute(a.Block, order)
	return a
}

// Assess checks any method's model of x on fresh entries. For a method that saw only samples, it draws few, and also
// tries whether the residual is the method's own fault.
func Assess(ctx context.Context, x tensor.Source, model *tucker.Model, s Settings, sampled bool) (Assessment, error) {
	stored, order := tensor.Stored(x)
	f := &fitter{data: newData(stored, s, 2), journal: journal{limit: 25}}
	model = model.Transposed(tensor.Inverse(order))
	draw := f.drawForNoise
	if sampled {
		draw = func(ctx context.Context) (sample, error) {
			return f.drawForCheck(ctx, model.Core.Shape, ladder[0].quantile)
		}
	}
	fresh, err := draw(ctx)
	if err != nil {
		return Assessment{}, err
	}
	c, err := f.checkOn(ctx, scaled(model, f.units, -1), fresh, ladder[0].quantile)
	if err == nil {
		err = f.checkNarrow(ctx, c)
	}
	if err != nil {
		return Assessment{}, err
	}
	a, err := f.assess(ctx, c)
	if rank := feasible(model.Rank(), f.shape); err == nil && sampled && !c.recovered() && f.affordable(rank, ladder[1]) {
		var better *candidate
		if better, _, err = f.fitSample(ctx, nil, rank, ladder[1]); err == nil {
			a.Improvable = better.recovered() || !c.exact && 3*better.level < c.level
		}
	}
	return a.transposed(order), err
}

// assess completes a candidate's check with its noise.
func (d *data) assess(ctx context.Context, c *candidate) (Assessment, error) {
	a := Assessment{
		Exact: c.exact, OnlyZeros: d.matchesOnlyZeros(c), Saturated: d.fittedShare(c.model) == 1,
		Residual: c.level / max(c.signal, tiny), Outliers: c.outliers, Missing: c.missing, Checked: c.fresh.entries(),
		Noise:     d.exactNoise(c),
		Unmatched: c.unmatched, Block: c.block,
	}
	if c.exact {
		a.Residual = min(c.level, a.Noise.Level) / max(c.signal, tiny)
		a.Noise.Baselines = d.baselines(c.fresh, c.low, a.Noise.Level, c.signal, nil, a.Noise.Units)
	} else if err := d.assessNoise(ctx, c, &a); err != nil {
		return a, err
	}
	// Only a look at every entry can tell that a slice has none.
	if c.tallies == nil && len(slices.Concat(c.unseen...)) > 0 {
		t, err := survey(ctx, d.x, scaled(c.model, d.units, 1), a.Noise)
		if err != nil {
			return a, err
		}
		c.tallies = &t
	}
	if t := c.tallies; t != nil {
		a.Unobserved = t.where(func(k, i int) bool { return t.seen[k][i] == 0 })
		a.Outliers, a.Missing = stats.Sum(t.beyond[0])/max(stats.Sum(t.seen[0]), 1), 1-stats.Sum(t.seen[0])/float64(d.entries())
		a.Checked, a.Sparsity = d.entries(), new(Sparsity(t.scores(a.Noise)))
	}
	return a, nil
}

// exactNoise returns the noise whose threshold is the limit of a match.
func (d *data) exactNoise(c *candidate) Noise {
	units := build(d.shape, d.units.at)
	return Noise{Level: max(d.matchLimit(c)/threshold, tiny), Signal: c.signal, Scales: units, Units: units, Baselines: units}
}

// assessNoise measures the dense residual of a model that is not exact.
func (d *data) assessNoise(ctx context.Context, c *candidate, a *Assessment) (err error) {
	s, low := c.fresh, c.low
	if slices.ContainsFunc(s, func(f fibres) bool { return len(f.starts) < min(d.noiseFibres(f.mode), d.fibreCount(f.mode))/2 }) {
		if s, err = d.drawForNoise(ctx); err != nil {
			return err
		}
		if low, err = predict(ctx, c.model, s); err != nil {
			return err
		}
	}
	n, err := d.measureNoise(ctx, s, low, d.fittedShare(c.model))
	if err != nil {
		return err
	}
	n.level = max(n.level, a.Noise.Level)
	novelty := make(profile, len(d.shape))
	if d.only < 0 { // new samples had no part in the model, so their residuals say it all
		if novelty, err = novelties(c.model, n.level); err != nil {
			return err
		}
	}
	for k := range n.scales {
		if d.fits(k) {
			n.capScales(k)
		}
	}
	// A slice may be as much noisier, or quieter, as its signal is stronger or weaker. Among slices in different units,
	// only its own noise can be its measure.
	excused := build(d.shape, func(k, i int) float64 {
		scale, size := n.scales[k][i], n.sizes.at(k, i)
		if d.units[k] == nil {
			scale = min(max(scale, min(1, size)), max(1, size))
		}
		return d.units.at(k, i) * scale / novelty.at(k, i)
	})
	a.Residual, a.Checked = n.level/max(n.signal, tiny), s.entries()
	a.Noise = Noise{
		Level: n.level, Signal: n.signal, Units: a.Noise.Units, Baselines: d.baselines(s, low, n.level, n.signal, n.scales, excused),
		Scales: build(d.shape, func(k, i int) float64 { return d.units.at(k, i) * n.scales[k][i] }),
	}
	var observed, beyond, residual, size float64
	low.visit(1<<14, func(mode, at int) {
		f := &s[mode]
		if value := f.values.Data[at]; !math.IsNaN(value) {
			e, cut := math.Abs(value-low[mode].values.Data[at]), threshold*n.level*d.across(n.scales, d.position(f, at), -1)
			observed, beyond = observed+1, beyond+float64(count(e > cut))
			residual, size = residual+min(e, cut), size+min(math.Abs(value), cut)
		}
	})
	a.Outliers, a.Structureless = beyond/max(observed, 1), residual > 0.97*size && a.Residual > 3
	return nil
}

// baselines returns the excused scales times the mean residual of a typical stretch of the sample, outliers included,
// so that a typical slice scores 1.
func (d *data) baselines(s, low sample, level, signal float64, scales, excused profile) profile {
	const stretch = 256
	var means []float64
	var total, seen float64
	low.visit(1<<12, func(mode, at int) {
		if e := math.Abs(s[mode].values.Data[at] - low[mode].values.Data[at]); !math.IsNaN(e) {
			total, seen = total+min(e/d.across(scales, d.position(&s[mode], at), -1), largestResidual*max(signal, threshold*level)), seen+1
		}
		if seen == stretch {
			means, total, seen = append(means, total/seen), 0, 0
		}
	})
	typical := max(stats.Median(append(means, total/max(seen, 1)))/level, math.Sqrt(2/math.Pi))
	return build(d.shape, func(k, i int) float64 { return typical * excused[k][i] })
}

// capScales limits each slice's scale to what its signal can excuse, so that a slice of junk is not its own measure.
func (n *noise) capScales(axis int) {
	const margin = 3
	scales, sizes := n.scales[axis], n.sizes[axis]
	relative := make([]float64, len(scales))
	for i, scale := range scales {
		relative[i] = scale / sizes[i]
	}
	usual := stats.Quantile(relative, 0.8)
	for i, scale := range scales {
		scales[i] = min(scale, margin*max(1, usual*sizes[i]))
	}
}
