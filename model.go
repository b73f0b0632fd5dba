package tensift

import (
	"hash/fnv"
	"slices"

	"github.com/tensift/tensift/cur"
	"github.com/tensift/tensift/internal/kernel"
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

// restate puts CUR parts in the input's unit, and counts their merged axes in C order. It takes them over.
func (j *job) restate(parts *cur.Parts) *cur.Parts {
	if unit := j.problem.unit; unit != 1 {
		kernel.Scale(parts.R.Data, unit, parts.R.Data)
		for _, m := range slices.Concat(parts.C, parts.U) {
			kernel.Scale(m.Data, unit, m.Data)
		}
	}
	shape := j.plan.mergedShape()
	for k := range shape {
		inPlan := j.arrangement.indicesIn(j.plan.view, k)
		if inPlan == nil {
			continue
		}
		parts.I[k], parts.C[k] = tensor.Permute(inPlan, parts.I[k]), parts.C[k].PickRows(tensor.Inverse(inPlan)).T().Clone().T()
		for mode, columns := range parts.J {
			others := slices.Clone(shape)
			others[mode] = 1
			for c := 0; c < len(columns) && mode != k; c++ {
				stride := tensor.Len(others[k+1:])
				index := columns[c] / stride % shape[k]
				columns[c] += (inPlan[index] - index) * stride
			}
		}
	}
	return parts
}
