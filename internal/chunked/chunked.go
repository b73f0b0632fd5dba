// Package chunked serves a tensor that is stored in chunks, through a bounded cache.
package chunked

import (
	"context"
	"maps"
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// Fetch fills dst with a whole chunk. The block is the part of it that lies inside the tensor.
type Fetch func(b tensor.Block, dst []byte) error

// Alloc returns bytes that last as long as the source.
type Alloc func(size int) ([]byte, error)

// Heap is the Alloc of Go's own memory.
func Heap(size int) ([]byte, error) { return make([]byte, size), nil }

type source struct {
	tiling tensor.Tiling
	chunk  tensor.Raw
	counts []int // chunks along each axis
	fetch  Fetch
	cache  *cache
	// revisit reports that a chunk which was read whole is worth keeping for the next pass.
	revisit bool
}

// New returns a source whose chunks each look like chunk, which has no bytes. They take up to an eighth of the memory.
// A chunk that was read whole is kept only if it is costly to fetch and all chunks fit.
func New(alloc Alloc, shape []int, chunk tensor.Raw, costly bool, fetch Fetch) tensor.Source {
	const overhead = 512
	s := &source{tiling: tensor.Tiling{Shape: shape, Tile: chunk.Shape}, chunk: chunk, fetch: fetch}
	for k, size := range shape {
		s.counts = append(s.counts, ints.CeilDiv(size, chunk.Shape[k]))
	}
	size := tensor.Len(chunk.Shape) * chunk.Type.Size()
	capacity := min(int(min(memory.Limit()/8, 1<<36))/(size+overhead), s.tiling.Len())
	s.cache, s.revisit = newCache(alloc, capacity, size), costly && capacity == s.tiling.Len()
	return s
}

func (s *source) Layout() tensor.Layout {
	layout := tensor.Layout{Shape: s.tiling.Shape, Type: s.chunk.Type}
	for k, size := range s.chunk.Shape {
		layout.Chunk = append(layout.Chunk, min(size, layout.Shape[k]))
	}
	return layout
}

// visit lends chunk i to use, which reads the given number of its entries.
func (s *source) visit(i, entries int, use func(tensor.Source) error) error {
	k, err := s.cache.acquire(i)
	if err != nil {
		return err
	}
	b := s.tiling.At(i)
	defer s.cache.release(i, k, s.revisit || entries < b.Len())
	k.once.Do(func() {
		raw := s.chunk
		if raw.Bytes, k.err = k.bytes, s.fetch(b, k.bytes); k.err == nil {
			k.source, k.err = raw.Source()
		}
	})
	if k.err != nil {
		return k.err
	}
	return use(k.source)
}

func (s *source) Read(b tensor.Block, buf []float64) ([]float64, error) {
	order := len(b.Shape)
	spanned, result := make([]int, order), tensor.Dense[float64]{Shape: b.Shape, Data: buf[:b.Len()]}
	for k, size := range s.chunk.Shape {
		spanned[k] = (b.Start[k]+b.Shape[k]-1)/size - b.Start[k]/size + 1
	}
	scratch := tensor.Borrow()
	defer scratch.Return()
	inChunk := tensor.Whole(make([]int, order))
	inResult := tensor.Whole(inChunk.Shape)
	for n := range tensor.Len(spanned) {
		i := 0
		for k, step := range tensor.Index(spanned, n) {
			size := s.chunk.Shape[k]
			index := b.Start[k]/size + step
			from, to := max(b.Start[k], index*size), min(b.Start[k]+b.Shape[k], (index+1)*size)
			inChunk.Start[k], inResult.Start[k], inChunk.Shape[k] = from-index*size, from-b.Start[k], to-from
			i = i*s.counts[k] + index
		}
		err := s.visit(i, inChunk.Len(), func(chunk tensor.Source) error {
			if inChunk.Len() == b.Len() {
				return tensor.ReadInto(chunk, inChunk, result.Data)
			}
			values, err := chunk.Read(inChunk, scratch.Take(inChunk.Len()))
			if err == nil {
				result.Write(inResult, values)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return result.Data, nil
}

// wanted lists positions inside one chunk, and where their values go.
type wanted struct {
	positions []int
	places    []*float64
}

// Gather visits each chunk once, in storage order.
func (s *source) Gather(ctx context.Context, picks ...tensor.Pick) error {
	byChunk, chunkStrides, innerStrides := map[int]*wanted{}, tensor.Strides(s.counts), tensor.Strides(s.chunk.Shape)
	for _, p := range picks {
		for r, row := range p.Rows {
			if err := ctx.Err(); err != nil {
				return err
			}
			for c, col := range p.Cols {
				i, inner, position := 0, 0, row+col
				for k, size := range slices.Backward(s.tiling.Shape) {
					index := position % size
					i, inner = i+index/s.chunk.Shape[k]*chunkStrides[k], inner+index%s.chunk.Shape[k]*innerStrides[k]
					position /= size
				}
				w := byChunk[i]
				if w == nil {
					w = new(wanted)
					byChunk[i] = w
				}
				w.positions, w.places = append(w.positions, inner), append(w.places, &p.Dst[r*len(p.Cols)+c])
			}
		}
	}
	chunks, serial := slices.Sorted(maps.Keys(byChunk)), parallel.WithThreads(ctx, 1)
	return parallel.For(ctx, len(chunks), func(_, n int) error {
		w := byChunk[chunks[n]]
		values := make([]float64, len(w.positions))
		err := s.visit(chunks[n], len(values), func(chunk tensor.Source) error { return chunk.Gather(serial, tensor.Scattered(w.positions, values)) })
		for j, place := range w.places {
			*place = values[j]
		}
		return err
	})
}
