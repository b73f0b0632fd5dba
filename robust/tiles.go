package robust

import (
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// tiles returns blocks over which a model is cheap to expand. Consecutive ones read fastest, but with a long last axis
// or a large core they would spend more on the model than on the entries.
func tiles(layout tensor.Layout, model *tucker.Model) tensor.Tiling {
	rank, compressedCore := model.Rank(), 1
	for k, factor := range model.Factors {
		compressedCore *= max(1, factor.Cols)
		if factor.IsZero() {
			rank[k] = 0
		}
	}
	entries := min(max(tensor.BlockEntries, 8*compressedCore), 1<<21)
	if layout.Chunk != nil {
		return layout.Tiles(entries)
	}
	best := tensor.Consecutive(layout.Shape, entries)
	boxes := tensor.Consecutive(layout.Shape, 256)
	for tensor.Len(boxes.Tile) < min(entries*3/4, layout.Len()) {
		var next []int
		for k, size := range slices.Backward(layout.Shape) {
			wider := slices.Clone(boxes.Tile)
			wider[k] = ints.CeilDiv(size, max(1, ints.CeilDiv(size, wider[k])/2))
			if wider[k] > boxes.Tile[k] && (next == nil || tileCost(wider, rank) < tileCost(next, rank)) {
				next = wider
			}
		}
		boxes.Tile = next
	}
	const copyCost = 10
	if tileCost(boxes.Tile, rank)+copyCost < tileCost(best.Tile, rank) {
		return boxes
	}
	return best
}

// tileCost estimates the multiply-adds that a pass spends on each entry of a tile. A rank of 0 is an uncompressed axis.
func tileCost(tile, rank []int) float64 {
	const sumCost = 40 // of clearing and adding one value of a block's sums
	factors, core := make([]tensor.Matrix, len(tile)), slices.Clone(tile)
	cost := newGrid(tensor.Block{Shape: tile}).cost()
	for k, r := range rank {
		if r > 0 {
			factors[k], core[k] = tensor.Matrix{Rows: tile[k], Cols: r}, r
		}
		cost += sumCost * tile[k] * r
	}
	cost += sumCost * tensor.Len(core)
	for _, k := range tensor.CheapestOrder(factors) {
		cost += 3 * tensor.Len(core) * tile[k]
		core[k] = tile[k]
	}
	return float64(cost) / float64(tensor.Len(tile))
}
