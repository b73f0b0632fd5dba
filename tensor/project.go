package tensor

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
)

// Project returns X ×₀ U₀ᵀ ×₁ U₁ᵀ …, skipping each zero Matrix, and ‖X‖². It reads src once, and holds only the result.
func Project(ctx context.Context, src Source, factors []Matrix) (y *Dense[float64], energy float64, err error) {
	src, order := Stored(src)
	factors = Permute(factors, Inverse(order))
	layout := src.Layout()
	tiling, shape, overlap := layout.deepTiles(func(k int) bool { return !factors[k].IsZero() }), slices.Clone(layout.Shape), false
	for k, factor := range factors {
		if !factor.IsZero() {
			shape[k], overlap = factor.Cols, overlap || tiling.Tile[k] < shape[k]
		}
	}
	y = New[float64](shape...)
	type piece struct {
		Block
		held   *Buffer
		energy float64
	}
	workspaces := parallel.NewScratch[Workspace](ctx)
	err = Stream(ctx, src, tiling, func(worker int, b Block, values []float64) (piece, error) {
		p := piece{Block{slices.Clone(b.Start), slices.Clone(b.Shape)}, Borrow(), kernel.Dot(values, values)}
		matrices := make([]Matrix, len(factors))
		for k, factor := range factors {
			if !factor.IsZero() {
				matrices[k], p.Start[k], p.Shape[k] = factor.RowRange(b.Start[k], b.Start[k]+b.Shape[k]).T(), 0, factor.Cols
			}
		}
		product := workspaces.Of(worker).Multiply(p.held.Take(p.Len()), &Dense[float64]{b.Shape, values}, matrices)
		if !overlap {
			y.Write(p.Block, product.Data)
		}
		return p, nil
	}, func(_ Block, p piece) error {
		if energy += p.energy; overlap {
			addBlock(y, p.Block, *p.held)
		}
		p.held.Return()
		return nil
	})
	if err != nil || slices.IsSorted(order) {
		return y, energy, err
	}
	return y.Transposed(order), energy, nil
}

func addBlock(d *Dense[float64], b Block, values []float64) {
	for run := range b.Runs(Strides(d.Shape)) {
		if run.Step == 1 {
			kernel.AddScaled(d.Data[run.Offset:][:run.Len], 1, values[run.At:])
			continue
		}
		for i, value := range values[run.At : run.At+run.Len] {
			d.Data[run.Offset+i*run.Step] += value
		}
	}
}

// deepTiles returns a tiling for products that sum along the axes that deep selects. Its blocks reach far along
// those axes, so that each gives a small result, and keep stretches of storage that are long enough to read fast.
func (l Layout) deepTiles(deep func(axis int) bool) Tiling {
	const stretch, depth, leastDepth, mostEntries = 512, 4096, 16, 1 << 22
	t := l.Tiles(stretch)
	t.Tile = slices.Clone(t.Tile)
	for k := range slices.Backward(l.Shape) {
		if deep(k) {
			across := Len(t.Tile) / t.Tile[k]
			t.extend(k, max(min(2*BlockEntries, depth*across), min(mostEntries, leastDepth*across)))
		}
	}
	for k := range slices.Backward(l.Shape) {
		if !deep(k) {
			t.extend(k, 2*BlockEntries)
		}
	}
	return t
}
