package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/stats"
)

// noise describes the inliers' residuals: an entry's deviation is level times the scales of its slices.
type noise struct {
	level  float64
	scales profile
	// common is the deviation were all slices alike, but for those that are trusted less.
	common float64
	// sizes holds the model's magnitude in each slice, relative to the median slice's.
	sizes profile
	// signal is the spread of the model's values.
	signal float64
	// inliers is the share of the significant entries that the level describes.
	inliers float64
	// clumped is set where outliers gather in some fibres, as missed structure would and scattered errors would not.
	clumped bool
}

// fewFibres are too few to tell one slice's scale from another's. A very long axis gets no more.
const fewFibres = 8

// noiseFibres returns how many fibres along a mode give each of its slices a usable scale.
func (d *data) noiseFibres(mode int) int {
	size := d.shape[mode]
	return int(float64(max(min(128, max(fewFibres, 1<<20/size)), 1<<14/size)) / max(d.observed, 0.2))
}

// measureNoise estimates the noise around a model's values on a sample, of which a share could have been fitted whatever its values.
func (d *data) measureNoise(ctx context.Context, s, low sample, fitted float64) (*noise, error) {
	n := &noise{scales: make(profile, len(s)), sizes: make(profile, len(s))}
	d.measureLevel(n, s, low, fitted)
	n.common = n.level
	copy(n.scales, d.known)
	for k := range s {
		if !d.fits(k) {
			continue
		}
		if err := d.measureSlices(ctx, n, s[k], low[k]); err != nil {
			return nil, err
		}
	}
	if trust := n.trust(); slices.Min(slices.Concat(trust...)) < 1 {
		trusted := &noise{scales: build(d.shape, func(k, i int) float64 { return 1 / trust[k][i] })}
		d.measureLevel(trusted, s, low, fitted)
		n.common = trusted.level
	}
	d.measureLevel(n, s, low, fitted)
	n.clumped = d.clumped(s, low, threshold*n.level, n.scales)
	return n, nil
}

// clumped reports whether the number of outliers varies between fibres far more than chance would have it.
func (d *data) clumped(s, low sample, threshold float64, scales profile) bool {
	const probes, longest = 1 << 15, 1024
	for k, f := range s {
		var counts, seen []float64
		length := min(f.values.Cols, longest)
		for j := 0; j < len(f.starts); j += 1 + len(f.starts)*length/probes {
			limit, fits := threshold*d.across(scales, f.starts[j], k), low[k].values.Row(j)
			beyond, observed := 0, 0
			for i, value := range f.values.Row(j)[:length] {
				beyond, observed = beyond+count(math.Abs(value-fits[i]) > limit*scales.at(k, i)), observed+count(!math.IsNaN(value))
			}
			counts, seen = append(counts, float64(beyond)), append(seen, float64(observed))
		}
		share, spread := stats.Sum(counts)/max(stats.Sum(seen), 1), 0.0
		for j, beyond := range counts {
			spread += (beyond - share*seen[j]) * (beyond - share*seen[j])
		}
		if share > 1e-3 && spread > (1.5+7/math.Sqrt(float64(len(counts))))*share*(1-share)*stats.Sum(seen) {
			return true
		}
	}
	return false
}

func (d *data) measureLevel(n *noise, s, low sample, fitted float64) {
	const probes = 1 << 13
	var size moments
	low.visit(probes, func(mode, at int) { size.add(low[mode].values.Data[at]) })
	n.signal = d.signal(size)

	residuals, least := make([]float64, 0, probes+probes/4), size.significant()
	collect := func(mode, at int) {
		f, fit := &s[mode], low[mode].values.Data[at]
		// Zeros are left out: in sparse data they would pass for an exact fit.
		if value := f.values.Data[at]; value != 0 && !math.IsNaN(value) && math.Abs(fit) >= least {
			scale := d.across(n.scales, d.position(f, at), -1)
			residuals = append(residuals, math.Abs(value-fit)/scale)
		}
	}
	if s.visit(int(probes/max(d.observed, 0.1)), collect); len(residuals) < probes/64 {
		least, residuals = 0, residuals[:0]
		s.visit(64*probes, collect)
	}
	n.level, n.inliers = tightestCluster(residuals, fitted)
	n.level = min(n.level/math.Sqrt(1-min(fitted, 0.75)), huge)
	if d.integers && n.signal > finelyQuantised && n.level < roundingDeviation && slices.ContainsFunc(residuals, func(e float64) bool { return e > 0.25 }) &&
		stats.Quantile(residuals, n.inliers+(1-n.inliers)/4) < 1.5 {
		n.level = roundingDeviation
	}
}

// Whole numbers with slight noise often equal the model exactly, and are otherwise 1 off. That is noise, not outliers,
// unless the signal itself is only a few steps high.
const (
	finelyQuantised   = 4
	roundingDeviation = 0.4
)

// tightestCluster returns the deviation of the narrowest cluster of residuals around zero that stands clear of the rest,
// and its share. With no such cluster it returns the deviation of the bulk. It reorders sizes.
func tightestCluster(sizes []float64, fitted float64) (deviation, share float64) {
	const reach, clear, enough = 3, 3, 24
	if len(sizes) == 0 {
		return 0, 1
	}
	settle := func(inside int) (float64, int) {
		deviation := 0.0
		for range 30 {
			deviation = stats.Quantile(sizes, float64(inside/2)/float64(len(sizes))) / stats.GaussianMagnitude(0.5)
			within := 0
			for _, size := range sizes {
				within += count(size <= reach*deviation)
			}
			if settled := 50*max(within-inside, inside-within) <= inside; settled {
				break
			}
			inside = within
		}
		return deviation, inside
	}
	bulk, inside := settle(len(sizes))
	least := max(int(max(0.02, 3*fitted)*float64(len(sizes))), enough)
	// Only a peak at zero, taller than the bulk's own, is worth the search.
	if least < inside && stats.Quantile(sizes, float64(least)/float64(len(sizes))) < 0.7*bulk*stats.GaussianMagnitude(float64(least)/float64(inside)) {
		if tight, members := settle(least); clear*tight < bulk && members >= least {
			bulk, inside = tight, members
		}
	}
	return bulk, float64(inside) / float64(len(sizes))
}

// measureSlices sets the sizes and the scales of the slices that the fibres cross.
func (d *data) measureSlices(ctx context.Context, n *noise, f, low fibres) error {
	size := f.values.Cols
	if len(f.starts) <= fewFibres && d.only < 0 {
		n.scales[f.mode], n.sizes[f.mode] = slices.Repeat([]float64{1}, size), slices.Repeat([]float64{1}, size)
		return nil
	}
	others := make([]float64, len(f.starts))
	for i, start := range f.starts {
		others[i] = 1 / d.across(n.scales, start, f.mode)
	}
	// A low quantile still describes the inliers of a slice that has many more outliers than the rest.
	q := min(0.5*n.inliers, 0.4)
	quantiles, counts, sizes := make([]float64, size), make([]float64, size), make([]float64, size)
	err := parallel.Ranges(ctx, size, 1+(1<<14)/len(others), func(_, from, to int) error {
		residuals := make([]float64, 0, len(others))
		for i := from; i < to; i++ {
			residuals = residuals[:0]
			for j, other := range others {
				value, fit := f.values.Data[j*size+i], low.values.Data[j*size+i]
				sizes[i] += math.Abs(fit)
				if value != 0 && !math.IsNaN(value) {
					residuals = append(residuals, math.Abs(value-fit)*other)
				}
			}
			quantiles[i], counts[i] = stats.Quantile(residuals, q), float64(len(residuals))
		}
		return nil
	})
	typical := max(stats.Median(slices.Clone(sizes)), tiny)
	for i := range sizes {
		sizes[i] = max(sizes[i]/typical, 1e-3)
	}
	scales := shrink(quantiles, counts, (1-q)/q, 0.01*d.tolerance*n.signal)
	for i, scale := range scales {
		// A fit can match a few of a slice's entries far better than the rest, so only a weak signal lowers a scale much.
		scales[i] = max(scale, 0.5*min(1, sizes[i]))
	}
	n.scales[f.mode], n.sizes[f.mode] = scales, sizes
	return err
}

// shrink turns quantiles into scales relative to their median, pulled towards 1 as far as chance could explain them.
// The logarithm of a quantile of counts[i] values has a variance of about odds/counts[i].
func shrink(quantiles, counts []float64, odds, floor float64) []float64 {
	const fewest = 4
	var logs, variances []float64
	for i, quantile := range quantiles {
		if quantiles[i] = math.Log(min(max(quantile, floor, tiny), huge)); counts[i] >= fewest {
			logs, variances = append(logs, quantiles[i]), append(variances, 1.25*odds/counts[i])
		}
	}
	centre := stats.Median(logs)
	for i := range logs {
		logs[i] = math.Abs(logs[i] - centre)
	}
	spread := deviation(logs, 0.5)
	between := max(0, spread*spread-stats.Median(variances))
	for i, log := range quantiles {
		offset, chance, kept := log-centre, 1.25*odds/counts[i], 0.0
		if counts[i] >= fewest && offset != 0 {
			// The second term keeps the rare slice that stands three deviations apart.
			kept = max(between/(between+chance), 1-9*chance/(offset*offset))
		}
		quantiles[i] = math.Exp(min(kept*offset, 30))
	}
	return quantiles
}
