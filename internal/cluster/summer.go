package cluster

import (
	"context"
	"slices"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// summer runs passes as block sums. A chunk's slices of a merged axis need not be neighbours, so it first reorders
// each such axis chunk by chunk.
type summer struct {
	workers Workers
	reading tensift.Reading
	// orders holds that order for each axis that needs one.
	orders map[int][]int
	// chunks lists those that are not empty, and blocks their places in the reordered tensor.
	chunks [][]int
	blocks []tensor.Block
}

// Summer implements tensift.Remote.
func (r *remote) Summer(reading tensift.Reading) robust.Summer {
	s, shape := &summer{workers: r.workers, reading: reading, orders: map[int][]int{}}, r.Layout().Shape
	type place struct{ axis, piece int }
	starts, orders := map[place]int{}, make([][]int, len(reading.Axes))
	for n := range tensor.Len(r.counts) {
		index := tensor.Index(r.counts, n)
		chunk, b := r.block(index), tensor.Block{}
		if chunk.Len() == 0 {
			continue
		}
		for k, axes := range reading.Axes {
			along := chunk.Along(axes)
			p := place{k, along.Position(tensor.Permute(shape, axes), 0)}
			if _, seen := starts[p]; !seen {
				starts[p], orders[k] = len(orders[k]), append(orders[k], along.Positions(tensor.Permute(shape, axes))...)
			}
			b.Start, b.Shape = append(b.Start, starts[p]), append(b.Shape, along.Len())
		}
		s.chunks, s.blocks = append(s.chunks, index), append(s.blocks, b)
	}
	for k, order := range orders {
		if !slices.IsSorted(order) {
			s.orders[k] = order
		}
	}
	return s
}

func (s *summer) Sum(ctx context.Context, p *robust.Pass) (*robust.Sums, error) {
	total := p.Zero()
	err := s.each(ctx, p, 0, func(b tensor.Block, got reply) { total.Add(b, got.Sums) })
	for k, order := range s.orders {
		total = total.Pick(k, tensor.Inverse(order))
	}
	return total, err
}

func (s *summer) Tally(ctx context.Context, p *robust.Pass, limit float64) (robust.Tallies, error) {
	total := robust.NewTallies(p.Model.Shape())
	err := s.each(ctx, p, limit, func(b tensor.Block, got reply) { total.Add(b, got.Tallies) })
	for k, order := range s.orders {
		total = total.Pick(k, tensor.Inverse(order))
	}
	return total, err
}

func (s *summer) each(ctx context.Context, p *robust.Pass, limit float64, add func(tensor.Block, reply)) error {
	for k, order := range s.orders {
		p = p.Pick(k, order)
	}
	return exchange(ctx, s.workers, len(s.chunks), func(i int) ([]int, request) {
		part := p.Block(s.blocks[i])
		part.Model = part.Model.Clone() // a view would take the rest of each factor along
		return s.chunks[i], request{Pass: part, Reading: s.reading, TallyLimit: limit}
	}, func(i int, got reply) { add(s.blocks[i], got) })
}
