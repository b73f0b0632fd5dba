package tensift

import (
	"fmt"
	"slices"

	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// view arranges a tensor's axes for a method, without a copy, and brings results back.
type view struct {
	shape []int
	// groups lists, for each axis that the method sees, the axes of shape that it merges, from the slowest.
	groups [][]int
}

// newView merges the given axes into one, which takes the place of the first of them.
func newView(shape, merged []int) (view, error) {
	merged = slices.Sorted(slices.Values(merged))
	for i, k := range merged {
		if k < 0 || k >= len(shape) || i > 0 && k == merged[i-1] {
			return view{}, fmt.Errorf("cannot merge axes %v: each must be listed once, and shape %v has axes 0 to %d", merged, shape, len(shape)-1)
		}
	}
	v := view{shape: shape}
	for k := range shape {
		if i := slices.Index(merged, k); i < 0 {
			v.groups = append(v.groups, []int{k})
		} else if i == 0 {
			v.groups = append(v.groups, merged)
		}
	}
	if len(v.groups) < 2 {
		return view{}, fmt.Errorf("a tensor needs at least 2 axes, but shape %v leaves %d", shape, len(v.groups))
	}
	return v, nil
}

// axisOf returns the method's axis that holds an axis of the input.
func (v view) axisOf(k int) int {
	return slices.IndexFunc(v.groups, func(group []int) bool { return slices.Contains(group, k) })
}

func (v view) mergedShape() []int {
	shape := make([]int, len(v.groups))
	for k, group := range v.groups {
		shape[k] = tensor.Len(tensor.Permute(v.shape, group))
	}
	return shape
}

// arrangement is a view that follows one source's storage: merged axes count in the stored order, so that merging
// them moves nothing.
type arrangement struct {
	view
	// order lists the method's axes from the slowest in storage.
	order []int
}

func (v view) arrange(src tensor.Source) arrangement {
	_, depth := tensor.Stored(src)
	a := arrangement{view{shape: v.shape}, tensor.Count(len(v.groups))}
	for _, group := range v.groups {
		a.groups = append(a.groups, slices.SortedFunc(slices.Values(group), func(i, j int) int { return depth[i] - depth[j] }))
	}
	slices.SortFunc(a.order, func(i, j int) int { return depth[a.groups[i][0]] - depth[a.groups[j][0]] })
	return a
}

// storedAxes lists the input's axes in the order in which stored runs through them.
func (a arrangement) storedAxes() []int { return slices.Concat(tensor.Permute(a.groups, a.order)...) }

// stored returns src with its axes merged and in storage order.
func (a arrangement) stored(src tensor.Source) (tensor.Source, error) {
	return tensor.Reshape(tensor.Transpose(src, a.storedAxes()), tensor.Permute(a.mergedShape(), a.order))
}

// logical returns the method's view of a tensor that stored has arranged.
func (a arrangement) logical(stored tensor.Source) tensor.Source {
	return tensor.Transpose(stored, tensor.Inverse(a.order))
}

// restore is the inverse of stored.
func (a arrangement) restore(stored tensor.Source) (tensor.Source, error) {
	split, err := tensor.Reshape(stored, tensor.Permute(a.shape, a.storedAxes()))
	if err != nil {
		return nil, err
	}
	return tensor.Transpose(split, tensor.Inverse(a.storedAxes())), nil
}

// inputIndex returns the input's index of the entry at a position of stored.
func (a arrangement) inputIndex(position int) []int {
	axes := a.storedAxes()
	return tensor.Permute(tensor.Index(tensor.Permute(a.shape, axes), position), tensor.Inverse(axes))
}

// indicesIn returns, for each index of axis k in v, the same slice's index in other. It is nil where they agree.
func (v view) indicesIn(other view, k int) []int {
	if slices.Equal(v.groups[k], other.groups[k]) {
		return nil
	}
	shape := tensor.Permute(v.shape, other.groups[k])
	order := make([]int, len(shape))
	for i, axis := range v.groups[k] {
		order[i] = slices.Index(other.groups[k], axis)
	}
	indices := make([]int, 0, tensor.Len(shape))
	for run := range tensor.Whole(tensor.Permute(shape, order)).Runs(tensor.Permute(tensor.Strides(shape), order)) {
		for i := range run.Len {
			indices = append(indices, run.Offset+i*run.Step)
		}
	}
	return indices
}

// adopt returns a model of other's axes with its merged indices counted as v counts them.
func (v view) adopt(model *tucker.Model, other view) *tucker.Model {
	for k := range v.groups {
		if indices := v.indicesIn(other, k); indices != nil {
			model = model.Pick(k, indices)
		}
	}
	return model
}

// adoptNoise does for the slices of a noise what adopt does for a model's.
func (v view) adoptNoise(n robust.Noise, other view) robust.Noise {
	for k := range v.groups {
		if indices := v.indicesIn(other, k); indices != nil {
			n = n.Pick(k, indices)
		}
	}
	return n
}
