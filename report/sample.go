package report

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// parts holds the same entries of the input, the low-rank part and the sparse part.
type parts [3][]float64

// read returns the sub-tensor that has the given indices along each axis, with its axes in the given order.
// It costs one gather and one small product, where gathering from the model would cost a core for each entry.
func (f Fit) read(ctx context.Context, indices [][]int, order []int) (parts, error) {
	model, noise := f.Model.Tucker, f.Model.Noise
	for k, axes := range f.Axes {
		merged := positions(tensor.Permute(indices, axes), tensor.Strides(tensor.Permute(f.Shape, axes)))
		model, noise = model.Pick(k, merged), noise.Pick(k, merged)
	}

	axes := slices.Concat(f.Axes...)
	lists, strides := tensor.Permute(indices, axes), tensor.Permute(tensor.Strides(f.Shape), axes)
	x, cut := tensor.New[float64](model.Shape()...), halve(lengths(lists))
	pick := tensor.Pick{Rows: positions(lists[:cut], strides[:cut]), Cols: positions(lists[cut:], strides[cut:]), Dst: x.Data}
	if err := f.Input().Gather(ctx, pick); err != nil {
		return parts{}, err
	}
	sparse, err := tensor.Load(ctx, robust.Sparse(x, model, noise))
	if err != nil {
		return parts{}, err
	}
	p := parts{x.Data, model.Expand().Data, sparse.Data}
	if moves := tensor.Permute(tensor.Inverse(axes), order); !slices.IsSorted(moves) {
		for i, values := range p {
			p[i] = (&tensor.Dense[float64]{Shape: lengths(lists), Data: values}).Transposed(moves).Data
		}
	}
	return p, nil
}

// positions lists the position of each combination of indices, in C order.
func positions(indices [][]int, strides []int) []int {
	all := []int{0}
	for k, list := range indices {
		steps := slices.Clone(list)
		for i := range steps {
			steps[i] *= strides[k]
		}
		all = tensor.Pick{Rows: all, Cols: steps}.Positions()
	}
	return all
}

func lengths(lists [][]int) []int {
	shape := make([]int, len(lists))
	for k, list := range lists {
		shape[k] = len(list)
	}
	return shape
}

// halve returns where to cut a shape so that the two sides are nearest in size. Only a single axis leaves a side empty.
func halve(shape []int) int {
	larger := func(cut int) int { return max(tensor.Len(shape[:cut]), tensor.Len(shape[cut:])) }
	best := len(shape) - 1
	for cut := best - 1; cut > 0; cut-- {
		if larger(cut) < larger(best) {
			best = cut
		}
	}
	return best
}

// thin returns a step for each axis of a shape that leaves at most the given number of entries.
func thin(shape []int, entries int) []int {
	steps, counts := slices.Repeat([]int{1}, len(shape)), slices.Clone(shape)
	for tensor.Len(counts) > entries {
		k := slices.Index(counts, slices.Max(counts))
		steps[k] += 1 + steps[k]/16
		counts[k] = ints.CeilDiv(shape[k], steps[k])
	}
	return steps
}

// every returns 0, step, 2·step, … below n.
func every(n, step int) []int {
	indices := make([]int, ints.CeilDiv(n, step))
	for i := range indices {
		indices[i] = i * step
	}
	return indices
}
