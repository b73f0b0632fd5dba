package tensift

import (
	"fmt"
	"hash/fnv"

	"github.com/tensift/tensift/cur"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Model is the low-rank structure of one input, and the noise around it.
type Model struct {
	// Tucker has one axis for each entry of Axes. A slice in which nothing was observed is NaN.
	Tucker *tucker.Model
	// Noise sets the threshold past which an entry is an outlier. It has the axes of Tucker.
	Noise robust.Noise
	// Shape is the input's, after any reshaping and before any merging.
	Shape []int
	// Axes lists, for each axis of Tucker, the axes of Shape that it merges, in C order.
	Axes [][]int
	// SampleAxis is the axis of Tucker along which samples lie.
	SampleAxis int
	// CUR holds the papers' R, Cᵢ, Uᵢ and indices, from the methods that have them. OpenModel leaves it nil.
	CUR *cur.Parts

	// labelKeys holds a hash of each input axis's labels, or 0.
	labelKeys []int
}

func (m *Model) view() view { return view{m.Shape, m.Axes} }

// LowRank returns the low-rank part, in the input's shape. Its entries are computed as they are read.
func (m *Model) LowRank() tensor.Source {
	low, _ := arrangement{m.view(), tensor.Count(len(m.Axes))}.restore(m.Tucker) // a model's shapes agree
	return low
}

// Coefficients returns one row for each sample: its row of the sample axis's factor or, where that axis is
// uncompressed, its slice of the core.
func (m *Model) Coefficients() tensor.Matrix {
	if factor := m.Tucker.Factors[m.SampleAxis]; !factor.IsZero() {
		return factor
	}
	return tensor.Unfold(m.Tucker.Core, m.SampleAxis).Clone()
}

func labelKeys(labels [][]string, shape []int) []int {
	keys := make([]int, len(shape))
	for k, names := range labels[:min(len(labels), len(shape))] {
		if len(names) == shape[k] {
			hash := fnv.New32a()
			for _, name := range names {
				hash.Write(append([]byte(name), 0))
			}
			keys[k] = int(hash.Sum32()>>1) + 1
		}
	}
	return keys
}

// Block returns the model of one block of its input, so that a chunk can be split where it lies.
func (m *Model) Block(b tensor.Block) (*Model, error) {
	for k, size := range m.Shape {
		if len(b.Start) != len(m.Shape) || len(b.Shape) != len(m.Shape) || b.Start[k] < 0 || b.Shape[k] < 1 || b.Start[k]+b.Shape[k] > size {
			return nil, fmt.Errorf("block %v lies outside the model's shape, %v", b, m.Shape)
		}
	}
	part := &Model{Tucker: m.Tucker, Noise: m.Noise, Shape: b.Shape, Axes: m.Axes, SampleAxis: m.SampleAxis}
	for k, axes := range m.Axes {
		indices := b.Along(axes).Positions(tensor.Permute(m.Shape, axes))
		part.Tucker = part.Tucker.Pick(k, indices)
		part.Noise = part.Noise.Pick(k, indices)
	}
	return part, nil
}
