package cluster

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/tensift/tensift/tensor"
)

// stretch is part of a fibre: Len entries of one chunk, from the position Start within it, at equal steps.
type stretch struct{ Start, Step, Len int }

// Gather sends one task to each chunk that has a wanted entry. Only those entries travel.
func (r *remote) Gather(ctx context.Context, picks ...tensor.Pick) error {
	stretches, places := map[int][]stretch{}, map[int][][]float64{}
	for _, p := range picks {
		axis := r.fibreAxis(p.Cols)
		for i, row := range p.Rows {
			for j := 0; j < len(p.Cols); {
				chunk, s := r.locate(row+p.Cols[j], axis)
				s.Len = min(s.Len, len(p.Cols)-j)
				stretches[chunk], places[chunk] = append(stretches[chunk], s), append(places[chunk], p.Dst[i*len(p.Cols)+j:][:s.Len])
				j += s.Len
			}
		}
	}
	chunks := slices.Sorted(maps.Keys(stretches))
	return exchange(ctx, r.workers, len(chunks), func(i int) ([]int, request) {
		return tensor.Index(r.counts, chunks[i]), request{Stretches: stretches[chunks[i]]}
	}, func(i int, got reply) { got.Values.unpack(places[chunks[i]]) })
}

// fibreAxis returns the axis along which the offsets take single steps, or -1.
func (r *remote) fibreAxis(offsets []int) int {
	if len(offsets) < 2 {
		return -1
	}
	step := offsets[1] - offsets[0]
	for i, offset := range offsets {
		if offset != offsets[0]+i*step {
			return -1
		}
	}
	return slices.Index(tensor.Strides(r.Layout().Shape), step)
}

// locate returns the number of the chunk that holds a position, and the stretch from there to its end along an axis.
func (r *remote) locate(position, axis int) (chunk int, s stretch) {
	chunkStride, innerStride := 1, 1
	s.Len = 1
	for k, edges := range slices.Backward(r.edges) {
		size := edges[r.counts[k]]
		index := position % size
		i := sort.SearchInts(edges, index+1) - 1
		if k == axis {
			s.Step, s.Len = innerStride, edges[i+1]-index
		}
		chunk, s.Start = chunk+i*chunkStride, s.Start+(index-edges[i])*innerStride
		chunkStride, innerStride, position = chunkStride*r.counts[k], innerStride*(edges[i+1]-edges[i]), position/size
	}
	return chunk, s
}

// gather is the worker's side of Gather.
func gather(ctx context.Context, chunk tensor.Source, stretches []stretch) (packed, error) {
	total := 0
	for _, s := range stretches {
		total += s.Len
	}
	positions, values := make([]int, 0, total), make([]float64, total)
	for _, s := range stretches {
		for i := range s.Len {
			positions = append(positions, s.Start+i*s.Step)
		}
	}
	err := chunk.Gather(ctx, tensor.Scattered(positions, values))
	return pack(values), err
}

// packed holds values as float32 where that loses nothing. It is smaller than gob's own form, and far quicker.
type packed struct {
	Wide bool
	Data []byte
}

func pack(values []float64) (p packed) {
	p.Wide = slices.ContainsFunc(values, func(value float64) bool { return float64(float32(value)) != value && !math.IsNaN(value) })
	p.Data = make([]byte, 0, 8*len(values))
	for _, value := range values {
		if p.Wide {
			p.Data = binary.LittleEndian.AppendUint64(p.Data, math.Float64bits(value))
		} else {
			p.Data = binary.LittleEndian.AppendUint32(p.Data, math.Float32bits(float32(value)))
		}
	}
	return p
}

func (p packed) unpack(places [][]float64) {
	for _, place := range places {
		for i := range place {
			if p.Wide {
				place[i], p.Data = math.Float64frombits(binary.LittleEndian.Uint64(p.Data)), p.Data[8:]
			} else {
				place[i], p.Data = float64(math.Float32frombits(binary.LittleEndian.Uint32(p.Data))), p.Data[4:]
			}
		}
	}
}
