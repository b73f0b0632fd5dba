package tensor

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
)

// Unfolding is the matrix A = X₍ₘ₎, or its transposition, as it is streamed: in panels of whole columns.
// Each method reads the source once.
type Unfolding struct {
	Source     Source
	Mode       int
	Transposed bool
}

// Rows returns the number of rows of A.
func (u Unfolding) Rows() int {
	shape := u.Source.Layout().Shape
	if u.Transposed {
		return Len(shape) / shape[u.Mode]
	}
	return shape[u.Mode]
}

// T returns the transposition.
func (u Unfolding) T() Unfolding { return Unfolding{u.Source, u.Mode, !u.Transposed} }

// Easier returns u or its transposition: the one with fewer rows, unless storage makes its panels awkward.
func (u Unfolding) Easier() Unfolding {
	if u.T().burden() < u.burden() {
		return u.T()
	}
	return u
}

// burden is about the memory that products need, with a penalty where tall panels leave short stretches of storage.
// Chunks can make a panel of the shorter side the whole tensor.
func (u Unfolding) burden() int {
	const tall = 1024
	t, rows := u.panels(), u.Rows()
	if last := len(t.Tile) - 1; rows > tall && t.Tile[last] < t.Shape[last] {
		rows *= 4
	}
	return 256*rows + Len(t.Tile)/4
}

func (u Unfolding) panels() Tiling {
	const leastColumns, goodColumns = 16, 256
	layout, rows := u.Source.Layout(), u.Rows()
	tile := slices.Clone(layout.Tiles(1).Tile)
	for k, size := range layout.Shape {
		if (k == u.Mode) != u.Transposed {
			tile[k] = size
		}
	}
	return grow(layout.Shape, tile, max(BlockEntries, leastColumns*rows, min(48*rows, 8*BlockEntries), min(goodColumns*rows, 2*BlockEntries)))
}

// Sum returns the total of what add puts into a matrix of A's height and the given width for each panel, and ‖A‖².
// Calls to add run on several threads. A panel's entries fill its Data.
func (u Unfolding) Sum(ctx context.Context, width int, add func(total, panel Matrix, b Block, scratch *Buffer)) (Matrix, float64, error) {
	const taskColumns, leastTasks = 512, 8 // a task's sum is merged once, so it should hold many columns
	tiling, rows := u.panels(), u.Rows()
	group := min(ints.CeilDiv(taskColumns*rows, Len(tiling.Tile)), ints.CeilDiv(tiling.Len(), leastTasks))
	type part struct {
		held   *Buffer
		energy float64
	}
	total, energy := linalg.New(rows, width), 0.0
	err := parallel.Ordered(ctx, ints.CeilDiv(tiling.Len(), group), func(_, task int) (part, error) {
		p, read, unfolded, scratch := part{held: Borrow()}, Borrow(), Borrow(), Borrow()
		defer read.Return()
		defer unfolded.Return()
		defer scratch.Return()
		sum := linalg.From(rows, width, p.held.Take(rows*width))
		clear(sum.Data)
		for i := task * group; i < min(tiling.Len(), (task+1)*group) && ctx.Err() == nil; i++ {
			b := tiling.At(i)
			values, err := u.Source.Read(b, read.Take(b.Len()))
			if err != nil {
				return p, err
			}
			p.energy += kernel.Dot(values, values)
			panel := unfoldInto(unfolded, &Dense[float64]{b.Shape, values}, u.Mode)
			if u.Transposed {
				panel = panel.T()
			}
			add(sum, panel, b, scratch)
		}
		return p, ctx.Err()
	}, func(_ int, p part) error {
		kernel.AddScaled(total.Data, 1, *p.held)
		energy += p.energy
		p.held.Return()
		return nil
	})
	return total, energy, err
}

// Gram returns A·Aᵀ, of which only the lower triangle counts, and ‖A‖².
func (u Unfolding) Gram(ctx context.Context) (Matrix, float64, error) {
	return u.Sum(ctx, u.Rows(), func(total, panel Matrix, _ Block, _ *Buffer) { linalg.AddGram(total, panel) })
}

// GramTimes returns A·Aᵀ·Q, and ‖A‖².
func (u Unfolding) GramTimes(ctx context.Context, q Matrix) (Matrix, float64, error) {
	return u.Sum(ctx, q.Cols, func(total, panel Matrix, _ Block, scratch *Buffer) {
		along := linalg.From(panel.Cols, q.Cols, scratch.Take(panel.Cols*q.Cols))
		linalg.Mul(along, panel.T(), q)
		linalg.MulAdd(total, panel, along)
	})
}

// ModeTimes returns X₍ₘ₎·V, whichever way u is turned.
func (u Unfolding) ModeTimes(ctx context.Context, v Matrix) (Matrix, error) {
	u.Transposed = true
	product := linalg.New(u.T().Rows(), v.Cols)
	_, _, err := u.Sum(ctx, 0, func(_, panel Matrix, b Block, _ *Buffer) {
		linalg.Mul(product.RowRange(b.Start[u.Mode], b.Start[u.Mode]+panel.Cols), panel.T(), v)
	})
	return product, err
}
