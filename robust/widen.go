package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/stats"
)

// surveyed is the size up to which every entry is looked at before a chosen rank is called exact.
const surveyed = 1 << 25

// widen looks for structure that an exact model took for outliers, because it lies in a few slices or one block.
// If outliers crowd together, it fits a higher rank, or all of the given one, with a cut that starts above them.
func (f *fitter) widen(ctx context.Context, c *candidate, given []int) (*candidate, error) {
	room := given == nil && f.entries() <= surveyed || given != nil && unattained(c.model, given)
	if !room && c.recovered() && (!c.clumped || f.entries() > surveyed) || f.spent() {
		return c, nil
	}
	before, err := f.surveyExact(ctx, c)
	if err != nil {
		return nil, err
	}
	crowded, size := before.crowded(f.units)
	if size == 0 && c.clumped {
		size = stats.Sum(before.size[0]) / max(stats.Sum(before.beyond[0]), 1)
	}
	if size == 0 {
		return c, nil
	}
	rank := given
	if given == nil {
		rank = f.wider(c.model.Rank())
	}
	wide, err := f.fitCrowd(ctx, c, rank, crowded, size*matchWidth*f.tolerance*c.signal)
	if err != nil || wide == nil {
		return c, err
	}
	explained, touched, err := f.explains(ctx, c, wide)
	switch {
	case err != nil || explained == 0 || stats.Sum(wide.tallies.size[0])*wide.signal > stats.Sum(before.size[0])*c.signal:
		return c, err
	case given == nil && c.recovered() && unattained(c.model, wide.model.Rank()) && explained < 0.01*float64(f.entries()):
		// A small block is as good an outlier as it is structure, so that is the user's to say.
		c.block = touched
		return c, nil
	}
	return f.widen(ctx, wide, given)
}

// fitCrowd fits a rank to all entries, from a cut above outliers of the given size, with new directions from the
// crowded slices. It returns nil if that explains nothing.
func (f *fitter) fitCrowd(ctx context.Context, c *candidate, rank []int, crowded [][]int, size float64) (*candidate, error) {
	through, err := f.drawThrough(ctx, crowded, 128)
	if err != nil {
		return nil, err
	}
	grown, err := f.grow(ctx, c.model, through, 3*size, rank)
	if err != nil {
		return nil, err
	}
	if c.zero {
		grown = f.seed(through.clipped(nil, 3*size), rank)
	}
	s, err := f.drawForNoise(ctx)
	if err != nil {
		return nil, err
	}
	r := refinement{data: f.data, sample: s, slack: 1, cut: cutWidth, first: size}
	wide, err := f.converge(ctx, r, grown)
	if err != nil {
		return nil, err
	}
	if explained, _, err := f.explains(ctx, c, wide); err != nil || explained == 0 {
		return nil, err
	}
	f.focus = through
	return f.trim(ctx, wide, f.refitter(ctx, r))
}

// explains returns how many of c's outliers an exact model matches, and the slices that they lie in. It returns 0 unless
// they are far more than its new parameters in those slices, which could match as many of any values.
func (f *fitter) explains(ctx context.Context, c, wide *candidate) (explained float64, touched [][]int, err error) {
	if !wide.exact {
		return 0, nil, nil
	}
	after, err := f.surveyExact(ctx, wide)
	if err != nil {
		return 0, nil, err
	}
	before, spent := c.tallies, 0
	touched = before.where(func(k, i int) bool { return after.beyond[k][i] < before.beyond[k][i] })
	for k, indices := range touched {
		spent += len(indices) * max(1, wide.model.Core.Shape[k]-c.model.Core.Shape[k])
	}
	if explained = stats.Sum(before.beyond[0]) - stats.Sum(after.beyond[0]); explained <= 1.5*float64(spent) {
		return 0, nil, nil
	}
	return explained, touched, nil
}

func (f *fitter) surveyExact(ctx context.Context, c *candidate) (tallies, error) {
	if c.tallies != nil {
		return *c.tallies, nil
	}
	t, err := survey(ctx, f.x, scaled(c.model, f.units, 1), f.exactNoise(c))
	c.tallies = &t
	return t, err
}

// crowded lists the slices with far more outliers, or far larger ones, than chance would give. It also returns the mean
// size, in thresholds, of the excess outliers of the worst, or 0 if there is none.
func (t tallies) crowded(units profile) (indices [][]int, size float64) {
	const deviations = 6
	indices = make([][]int, len(t.seen))
	for k, seen := range t.seen {
		shares, means := make([]float64, len(seen)), make([]float64, len(seen))
		for i, n := range seen {
			shares[i], means[i] = t.beyond[k][i]/max(n, 1), t.size[k][i]/max(n, 1)
		}
		share, usual := stats.Median(slices.Clone(shares)), stats.Median(slices.Clone(means))
		for i, n := range seen {
			chance := math.Sqrt((share*(1-share) + 0.5/max(n, 1)) / max(n, 1))
			typical := max(usual/max(share, tiny), 1)
			many := shares[i]-share > deviations*chance
			large := units.at(k, i) == 1 && share*n > 30 && means[i]-usual > deviations*1.5*typical*math.Sqrt(share/n)
			if many || large {
				indices[k] = append(indices[k], i)
				size = max(size, min((means[i]-usual)/max(shares[i]-share, chance), means[i]*n))
			}
		}
	}
	return indices, size
}

// joined returns the fibres of two samples together.
func joined(a, b sample) sample {
	both := slices.Clone(a)
	for k, f := range b {
		both[k].starts = slices.Concat(a[k].starts, f.starts)
		both[k].values.Rows, both[k].values.Data = len(both[k].starts), slices.Concat(a[k].values.Data, f.values.Data)
	}
	return both
}
