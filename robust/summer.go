package robust

import (
	"context"

	"github.com/tensift/tensift/tensor"
)

// A Summer is a source that runs passes where its data are, such as on other machines. It gives each block its
// Pass.Block, and adds up the results. Pass.Sum and Pass.Tally hand their work to a source that is one.
type Summer interface {
	Sum(ctx context.Context, p *Pass) (*Sums, error)
	Tally(ctx context.Context, p *Pass, limit float64) (Tallies, error)
}

// Tallies holds, for each slice of each axis: its observed entries, its outliers, and the sum of its residuals' sizes.
type Tallies [3][][]float64

// NewTallies returns the tallies of no entries.
func NewTallies(shape []int) Tallies { return Tallies{zeros(shape), zeros(shape), zeros(shape)} }

// Add adds the tallies of a block.
func (t Tallies) Add(b tensor.Block, part Tallies) {
	for i := range t {
		profile(t[i]).add(b.Start, part[i])
	}
}

// Pick returns the pass over the slices with the given indices along an axis.
func (p *Pass) Pick(axis int, indices []int) *Pass {
	picked := *p
	picked.Model = p.Model.Pick(axis, indices)
	for _, numbers := range []*[][]float64{&picked.Inverse, &picked.Importance, &picked.Gain, &picked.Codes} {
		*numbers = pickSlices(*numbers, axis, indices)
	}
	return &picked
}

// Pick returns the sums of the slices with the given indices along an axis.
func (s *Sums) Pick(axis int, indices []int) *Sums {
	picked := *s
	picked.Descent, picked.Weights = s.Descent.Pick(axis, indices), pickSlices(s.Weights, axis, indices)
	return &picked
}

// Pick returns the tallies of the slices with the given indices along an axis.
func (t Tallies) Pick(axis int, indices []int) Tallies {
	for i := range t {
		t[i] = pickSlices(t[i], axis, indices)
	}
	return t
}

func pickSlices(whole [][]float64, axis int, indices []int) (picked [][]float64) {
	for k, numbers := range whole {
		if k == axis {
			numbers = tensor.Permute(numbers, indices)
		}
		picked = append(picked, numbers)
	}
	return picked
}
