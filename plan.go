package tensift

import (
	"fmt"
	"slices"

	"github.com/tensift/tensift/tensor"
)

// plan is how the options and the method's form apply to one shape.
type plan struct {
	view
	// sampleAxis is an axis of the view.
	sampleAxis int
	// rank has one entry for each axis of the view, and 0 where it is still to be chosen.
	rank []int
}

func newPlan(shape []int, m method, o *Options) (plan, error) {
	v, err := newView(shape, o.MergeAxes)
	if err != nil {
		return plan{}, err
	}
	p := plan{view: v}
	if len(o.Rank) > 1 && len(o.Rank) != len(v.groups) && !m.form.unfolds() {
		return p, fmt.Errorf("the rank has %d entries, but the tensor has %d axes, of lengths %v", len(o.Rank), len(v.groups), v.mergedShape())
	}
	if err := p.findSampleAxis(o); err != nil {
		return p, err
	}
	rank := o.Rank
	if m.form.unfolds() {
		if rank, err = p.unfold(m, rank); err != nil {
			return p, err
		}
	}
	return p, p.assignRank(m, rank)
}

func (p *plan) findSampleAxis(o *Options) error {
	marked := -1
	if len(o.Rank) == len(p.groups) {
		marked = slices.Index(o.Rank, All)
	}
	switch {
	case o.SampleAxis != nil && (*o.SampleAxis < 0 || *o.SampleAxis >= len(p.shape)):
		return fmt.Errorf("sample axis %d does not exist: shape %v has axes 0 to %d", *o.SampleAxis, p.shape, len(p.shape)-1)
	case o.SampleAxis != nil:
		p.sampleAxis = p.axisOf(*o.SampleAxis)
	case o.ColumnMajor:
		p.sampleAxis = p.axisOf(len(p.shape) - 1)
	}
	if o.SampleAxis == nil && marked >= 0 && o.Rank[p.sampleAxis] != All {
		p.sampleAxis = marked
	}
	if o.SampleAxis == nil && marked < 0 && len(p.groups[p.sampleAxis]) > 1 && len(p.groups) == 2 {
		p.sampleAxis = 1 - p.sampleAxis // merged axes describe one sample
	}
	return nil
}

// unfold merges all axes but the samples', and returns the matrix's one rank.
func (p *plan) unfold(m method, rank []int) ([]int, error) {
	samples := p.groups[p.sampleAxis]
	rest := slices.Sorted(slices.Values(slices.Concat(slices.Delete(slices.Clone(p.groups), p.sampleAxis, p.sampleAxis+1)...)))
	if p.groups, p.sampleAxis = [][]int{samples, rest}, 0; rest[0] < samples[0] {
		p.groups, p.sampleAxis = [][]int{rest, samples}, 1
	}
	given := slices.Compact(slices.DeleteFunc(slices.Clone(rank), func(r int) bool { return r == All }))
	if len(rank) > 0 && len(given) != 1 {
		return nil, fmt.Errorf("method %s works on a %v matrix, so its rank is one number", m.name, p.mergedShape())
	}
	if shape := p.mergedShape(); len(given) == 1 && given[0] > slices.Min(shape) {
		return nil, fmt.Errorf("rank %d is above the shorter side of the %v matrix that method %s works on", given[0], shape, m.name)
	}
	return given, nil
}

// assignRank gives each axis its rank.
func (p *plan) assignRank(m method, rank []int) error {
	shape := p.mergedShape()
	p.rank = make([]int, len(shape))
	if len(rank) == 1 {
		p.rank = slices.Repeat(rank, len(shape))
	} else {
		copy(p.rank, rank)
	}
	if m.form.leavesSamples() {
		if given := p.rank[p.sampleAxis]; len(rank) > 1 && given != All && given != shape[p.sampleAxis] {
			return fmt.Errorf("method %s leaves the sample axis uncompressed: give all as its rank, as in 2,2,all", m.name)
		}
		p.rank[p.sampleAxis] = All
	}
	for k, size := range shape {
		if p.rank[k] == All || len(rank) == 1 && size == 1 {
			p.rank[k] = size
		}
		if p.rank[k] > size {
			return fmt.Errorf("rank %d is above the length of axis %d, which is %d", p.rank[k], k, size)
		}
	}
	return nil
}

func (p *plan) rankGiven() bool { return tensor.Len(p.rank) > 0 }
