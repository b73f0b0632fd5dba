package toolbox

import (
	"context"
	"slices"

	"github.com/tensift/tensift/format/internal/sparse"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/tensor"
)

// Kruskal is a weighted sum of outer products. Each factor has one column for each weight. It is a tensor.Source.
type Kruskal struct {
	Weights []float64
	Factors []*tensor.Dense[float64]
}

// Layout implements tensor.Source.
func (k Kruskal) Layout() tensor.Layout {
	shape := make([]int, len(k.Factors))
	for axis, factor := range k.Factors {
		shape[axis] = factor.Shape[0]
	}
	return tensor.Layout{Shape: shape}
}

// line fills dst with entries along the last axis, from an index.
func (k Kruskal) line(dst []float64, index []int) {
	product, rank, last := slices.Clone(k.Weights), len(k.Weights), len(index)-1
	for axis, i := range index[:last] {
		for r, value := range k.Factors[axis].Data[i*rank:][:rank] {
			product[r] *= value
		}
	}
	for j := range dst {
		dst[j] = kernel.Dot(product, k.Factors[last].Data[(index[last]+j)*rank:][:rank])
	}
}

// Read implements tensor.Source.
func (k Kruskal) Read(b tensor.Block, buf []float64) ([]float64, error) {
	for at, length := 0, b.Shape[len(b.Shape)-1]; at < b.Len(); at += length {
		index := tensor.Index(b.Shape, at)
		for axis, start := range b.Start {
			index[axis] += start
		}
		k.line(buf[at:at+length], index)
	}
	return buf[:b.Len()], nil
}

// Gather implements tensor.Source.
func (k Kruskal) Gather(ctx context.Context, picks ...tensor.Pick) error {
	shape := k.Layout().Shape
	return sparse.GatherEach(ctx, picks, func(position int) float64 {
		var value [1]float64
		k.line(value[:], tensor.Index(shape, position))
		return value[0]
	})
}
