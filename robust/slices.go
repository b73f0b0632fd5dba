package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// evidence counts what a slice's entries say of a model.
type evidence struct{ observed, matched, telling, tellingMatched int }

func (e *evidence) add(value, fit, limit float64) {
	if math.IsNaN(value) {
		return
	}
	match, tells := count(math.Abs(value-fit) <= limit), count(math.Abs(fit) > limit)
	e.observed, e.matched, e.telling, e.tellingMatched = e.observed+1, e.matched+match, e.telling+tells, e.tellingMatched+match*tells
}

// confirms reports whether all of the entries match, or a share of them and at least a number.
// Entries where the model is zero count only if there are no others, and then most must match, as drop-outs would not.
func (e evidence) confirms(share float64, least int) bool {
	if e.telling > 0 {
		e.observed, e.matched = e.telling, e.tellingMatched
	} else {
		share = 0.5
	}
	return e.matched == e.observed && e.observed > 0 || e.matched >= least && float64(e.matched) >= share*float64(e.observed)
}

func gatherEvidence(f, low fibres, limit float64) []evidence {
	seen := make([]evidence, f.values.Cols)
	for j := range f.starts {
		fits := low.values.Row(j)
		for i, value := range f.values.Row(j) {
			seen[i].add(value, fits[i], limit)
		}
	}
	return seen
}

// checkNarrow checks the directions that a few slices have to themselves, which fibres drawn anywhere would not cross.
func (d *data) checkNarrow(ctx context.Context, c *candidate) error {
	const crossing = 24
	if !c.recovered() || d.only >= 0 {
		return nil
	}
	for axis, indices := range narrowSlices(c.model) {
		if len(indices) == 0 || len(d.shape) == 2 || 4*len(indices) > d.shape[axis] {
			continue
		}
		listed := make([][]int, len(d.shape))
		listed[axis] = indices
		through, err := d.drawThrough(ctx, listed, int(crossing/c.matched/d.observed))
		if err != nil {
			return err
		}
		low, err := predict(ctx, c.model, through)
		if err != nil {
			return err
		}
		for k, f := range through {
			for i, e := range gatherEvidence(f, low[k], d.matchLimit(c)) {
				if float64(e.observed)*c.matched >= crossing/2 && e.matched <= 1 && !slices.Contains(c.unmatched[k], i) {
					c.unmatched[k] = append(c.unmatched[k], i)
				}
			}
			slices.Sort(c.unmatched[k])
		}
	}
	return nil
}

// checkSlices looks closer at each slice of which the fresh fibres saw nothing or, for an exact model, matched little.
func (d *data) checkSlices(ctx context.Context, c *candidate) error {
	const budget = 1 << 20
	limit := d.matchLimit(c)
	c.unmatched, c.unseen = make([][]int, len(d.shape)), make([][]int, len(d.shape))
	for k, f := range c.fresh {
		if !d.fits(k) || !c.exact && !slices.ContainsFunc(f.values.Row(0), math.IsNaN) {
			continue
		}
		seen := gatherEvidence(f, c.low[k], limit)
		// A slice can match as many fitted entries as its rank, right or wrong. Fresh fibres include some of those only
		// where they are a good share of all.
		twiceRank, least := 2*c.model.Core.Shape[k]+1, 2
		if 8*len(f.starts) > d.fibreCount(k) {
			least = twiceRank
		}
		var suspects, positions []int
		for i, e := range seen {
			if e.observed == 0 || c.exact && !e.confirms(c.matched/4, least) {
				suspects = append(suspects, i)
			}
		}
		for _, i := range suspects {
			positions = append(positions, d.positionsIn(k, i, min(max(budget/len(suspects), 32), int(256/max(d.observed, 0.02))))...)
		}
		values, fits, err := d.entriesAt(ctx, c.model, positions)
		if err != nil {
			return err
		}
		closer := map[int]evidence{}
		for at, position := range positions {
			e := closer[d.index(position, k)]
			e.add(values[at], fits[at], limit)
			closer[d.index(position, k)] = e
		}
		for _, i := range suspects {
			if e := closer[i]; e.observed == 0 {
				c.unseen[k] = append(c.unseen[k], i)
			} else if c.exact && !e.confirms(c.matched/10, min(twiceRank, e.observed*3/4)) {
				c.unmatched[k] = append(c.unmatched[k], i)
			}
		}
	}
	return nil
}

// entriesAt returns the data and the model at the given positions.
func (d *data) entriesAt(ctx context.Context, model *tucker.Model, positions []int) (values, fits []float64, err error) {
	if len(positions) == 0 {
		return nil, nil, nil
	}
	values, fits = make([]float64, len(positions)), make([]float64, len(positions))
	if err := d.x.Gather(ctx, tensor.Scattered(positions, values)); err != nil {
		return nil, nil, err
	}
	for i, position := range positions {
		values[i] /= d.across(d.units, position, -1)
	}
	return values, fits, model.Gather(ctx, tensor.Scattered(positions, fits))
}
