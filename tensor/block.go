package tensor

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/parallel"
)

// Block is a box of entries: Shape[k] indices along each axis k, from Start[k].
type Block struct{ Start, Shape []int }

// Whole returns the block that covers a shape.
func Whole(shape []int) Block { return Block{make([]int, len(shape)), shape} }

// Len returns the number of entries in the block.
func (b Block) Len() int { return Len(b.Shape) }

// Position returns the position, in a tensor of the given shape, of the block's entry number i.
func (b Block) Position(shape []int, i int) int {
	position := 0
	for k, index := range Index(b.Shape, i) {
		position = position*shape[k] + b.Start[k] + index
	}
	return position
}

// Positions lists the positions of the block's entries in a tensor of the given shape.
func (b Block) Positions(shape []int) []int {
	positions := make([]int, 0, b.Len())
	for run := range b.Runs(Strides(shape)) {
		for i := range run.Len {
			positions = append(positions, run.Offset+i*run.Step)
		}
	}
	return positions
}

// Along returns the block's extent along the listed axes.
func (b Block) Along(axes []int) Block { return Block{Permute(b.Start, axes), Permute(b.Shape, axes)} }

// Run is a stretch of a block's entries that lie at equal steps in storage.
type Run struct {
	At     int // where it starts among the block's entries
	Offset int // where it starts in storage
	Step   int
	Len    int
}

// Runs yields the block's entries in C order as the longest runs that the storage's strides allow.
func (b Block) Runs(strides []int) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		run, outer := Run{Step: 1, Len: 1}, len(b.Shape)
		for k, start := range b.Start {
			run.Offset += start * strides[k]
		}
		for ; outer > 0; outer-- {
			if k := outer - 1; b.Shape[k] > 1 {
				if run.Len == 1 {
					run.Step = strides[k]
				} else if strides[k] != run.Step*run.Len {
					break
				}
				run.Len *= b.Shape[k]
			}
		}
		var index [MaxOrder]int
		for total := b.Len(); run.At < total && yield(run); run.At += run.Len {
			for k := outer - 1; k >= 0; k-- {
				run.Offset += strides[k]
				if index[k]++; index[k] < b.Shape[k] {
					break
				}
				run.Offset -= index[k] * strides[k]
				index[k] = 0
			}
		}
	}
}

// Tiling cuts a shape into blocks of the shape Tile, smaller at the far edges, numbered in C order.
type Tiling struct{ Shape, Tile []int }

// BlockEntries is the size of a block that stays in a core's cache beside a few others.
const BlockEntries = 1 << 15

// Consecutive returns a tiling whose blocks, of at most the given number of entries, follow each other in C order.
func Consecutive(shape []int, entries int) Tiling {
	return grow(shape, slices.Repeat([]int{1}, len(shape)), entries)
}

// Tiles returns the tiling in which the layout reads fastest: whole chunks, or else consecutive blocks.
func (l Layout) Tiles(entries int) Tiling {
	if l.Chunk == nil {
		return Consecutive(l.Shape, entries)
	}
	return grow(l.Shape, slices.Clone(l.Chunk), entries)
}

// grow repeats tile along the last axes, in even pieces, while it has at most the given number of entries.
func grow(shape, tile []int, entries int) Tiling {
	t := Tiling{shape, tile}
	for k, size := range slices.Backward(shape) {
		if t.extend(k, entries); tile[k] < size {
			break
		}
	}
	return t
}

// extend is grow along one axis.
func (t Tiling) extend(axis, entries int) {
	units := ints.CeilDiv(t.Shape[axis], t.Tile[axis])
	pieces := ints.CeilDiv(units, max(1, entries/Len(t.Tile)))
	t.Tile[axis] = min(t.Shape[axis], t.Tile[axis]*ints.CeilDiv(units, pieces))
}

// Len returns the number of blocks.
func (t Tiling) Len() int {
	blocks := 1
	for k, size := range t.Shape {
		blocks *= ints.CeilDiv(size, t.Tile[k])
	}
	return blocks
}

// At returns block i.
func (t Tiling) At(i int) Block {
	b := Block{make([]int, len(t.Shape)), make([]int, len(t.Shape))}
	for k, size := range slices.Backward(t.Shape) {
		count := ints.CeilDiv(size, t.Tile[k])
		b.Start[k] = i % count * t.Tile[k]
		b.Shape[k] = min(t.Tile[k], size-b.Start[k])
		i /= count
	}
	return b
}

// Stream reads each block of a tiling on some thread, passes it to task, and hands the results to merge one at a time
// in block order, so that sums do not depend on the thread count. A task must not change or keep its values.
func Stream[T any](ctx context.Context, src Source, tiling Tiling,
	task func(worker int, b Block, values []float64) (T, error), merge func(b Block, result T) error,
) error {
	scratch := parallel.NewScratch[Buffer](ctx)
	return parallel.Ordered(ctx, tiling.Len(), func(worker, i int) (result T, err error) {
		b := tiling.At(i)
		values, err := src.Read(b, scratch.Of(worker).Take(b.Len()))
		if err != nil {
			return result, err
		}
		return task(worker, b, values)
	}, func(i int, result T) error { return merge(tiling.At(i), result) })
}

// Buffer is scratch space that grows to the largest size asked of it.
type Buffer []float64

// Take returns n values of scratch space, with whatever they last held.
func (b *Buffer) Take(n int) []float64 {
	if len(*b) < n {
		*b = memory.Zeros[float64](n)
	}
	return (*b)[:n]
}

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// Borrow returns a buffer from a shared pool, for a Source that needs scratch space during a Read.
func Borrow() *Buffer { return buffers.Get().(*Buffer) }

// Return gives a borrowed buffer back.
func (b *Buffer) Return() { buffers.Put(b) }

// ReadInto copies a block of src to dst, for callers that will change the values.
func ReadInto(src Source, b Block, dst []float64) error {
	values, err := src.Read(b, dst)
	if err != nil || &values[0] == &dst[0] {
		return err
	}
	return fault.Guard(func() error { copy(dst, values); return nil })
}

// Load copies a whole source into memory.
func Load(ctx context.Context, src Source) (*Dense[float64], error) {
	layout := src.Layout()
	loaded := New[float64](layout.Shape...)
	tiling, scratch := layout.Tiles(4*BlockEntries), parallel.NewScratch[Buffer](ctx)
	return loaded, parallel.For(ctx, tiling.Len(), func(worker, i int) error {
		b := tiling.At(i)
		values, err := src.Read(b, scratch.Of(worker).Take(b.Len()))
		if err == nil {
			loaded.Write(b, values)
		}
		return err
	})
}
