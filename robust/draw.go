package robust

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
)

// pageEntries is how many neighbouring entries come with any one that is read from a file.
const pageEntries = 512

func (d *data) fibreCount(mode int) int { return d.entries() / d.shape[mode] }

// drawScattered returns count(mode) fibres along each mode, chosen uniformly.
func (d *data) drawScattered(ctx context.Context, count func(mode int) int) (sample, error) {
	starts := make([][]int, len(d.shape))
	for k := range starts {
		starts[k] = d.scatteredStarts(k, count(k))
	}
	return d.gather(ctx, starts)
}

func (d *data) scatteredStarts(mode, count int) []int {
	starts, inner := random.Subset(d.rng, d.fibreCount(mode), count), d.strides[mode]
	for i, fibre := range starts {
		starts[i] = fibre/inner*inner*d.shape[mode] + fibre%inner
	}
	return starts
}

// drawGrouped returns count(mode) fibres along each mode from few pages or chunks, since few entries are not few bytes.
// They still cross about spread(axis) different slices of each other axis.
func (d *data) drawGrouped(ctx context.Context, count, spread func(mode int) int) (sample, error) {
	starts := make([][]int, len(d.shape))
	for k := range starts {
		starts[k] = d.groupedStarts(k, count(k), spread)
	}
	return d.gather(ctx, starts)
}

func (d *data) groupedStarts(mode, count int, spread func(axis int) int) []int {
	cell, least := d.x.Layout().Chunk, 2
	if cell == nil {
		cell, least = tensor.Consecutive(d.shape, pageEntries).Tile, 4
	}
	// Each cell of this tiling holds the starts of fibres that cross the same pages or chunks.
	cells := tensor.Tiling{Shape: slices.Clone(d.shape), Tile: slices.Clone(cell)}
	cells.Shape[mode], cells.Tile[mode] = 1, 1
	groups := max(least, 2*count/tensor.Len(cells.Tile))
	for k, size := range cells.Shape {
		groups = max(groups, min(spread(k), 2*size-1)/cells.Tile[k])
	}
	if groups >= min(count, cells.Len()) {
		return d.scatteredStarts(mode, count)
	}
	starts := make([]int, 0, count)
	for g, i := range random.Subset(d.rng, cells.Len(), groups) {
		block := cells.At(i)
		for _, at := range random.Subset(d.rng, block.Len(), (count-len(starts))/(groups-g)) {
			starts = append(starts, block.Position(d.shape, at))
		}
	}
	return starts
}

// drawThrough returns up to count fibres along each mode that cross the listed slices of the other axes.
// An axis with no list is drawn uniformly.
func (d *data) drawThrough(ctx context.Context, listed [][]int, count int) (sample, error) {
	starts := make([][]int, len(d.shape))
	for mode := range starts {
		for range count {
			start := 0
			for k, indices := range listed {
				if k != mode && len(indices) > 0 {
					start += indices[d.rng.IntN(len(indices))] * d.strides[k]
				} else if k != mode {
					start += d.rng.IntN(d.shape[k]) * d.strides[k]
				}
			}
			starts[mode] = append(starts[mode], start)
		}
		slices.Sort(starts[mode])
		starts[mode] = slices.Compact(starts[mode])
	}
	return d.gather(ctx, starts)
}

// positionsIn returns up to count positions in one slice, chosen uniformly.
func (d *data) positionsIn(axis, index, count int) []int {
	positions := d.scatteredStarts(axis, count)
	for i := range positions {
		positions[i] += index * d.strides[axis]
	}
	return positions
}
