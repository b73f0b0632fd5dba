package tensift

import (
	"slices"

	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Model is the low-rank structure of one input.
type Model struct {
	// Tucker has one axis for each entry of Axes.
	Tucker *tucker.Model
	// Shape is the input's, after any reshaping and before any merging.
	Shape []int
	// Axes lists, for each axis of Tucker, the axes of Shape that it merges, in C order.
	Axes [][]int
	// SampleAxis is the axis of Tucker along which samples lie.
	SampleAxis int
}

func (m *Model) view() view { return view{m.Shape, m.Axes} }

// Rank returns the shape of the core.
func (m *Model) Rank() []int { return m.Tucker.Rank() }

// LowRank returns the low-rank part, in the input's shape. Its entries are computed as they are read.
func (m *Model) LowRank() tensor.Source {
	low, _ := arrangement{m.view(), tensor.Count(len(m.Axes))}.restore(m.Tucker) // a model's shapes agree
	return low
}

func (m *Model) axisOrder() []int { return tensor.Inverse(slices.Concat(m.Axes...)) }
