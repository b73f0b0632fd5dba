package tensift

import (
	"context"

	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// Remote is an input whose chunks lie on other machines, where robust fits then run their passes over all entries.
// The Python package makes one of a Dask array.
// It takes no Options.Mask or Options.Reshape, which would bring every entry here.
type Remote interface {
	tensor.Source
	// Summer runs passes over the input as r reads it.
	Summer(r Reading) robust.Summer
}

// Reading says how a method sees an input, or one chunk of it.
type Reading struct {
	// Axes lists, for each axis that the method sees, the axes that it merges.
	Axes [][]int
	// Missing is empty, or has the value that stands for a missing entry.
	Missing []float64
	Unit    float64
}

// Of returns x as the method sees it. The mask may be nil.
func (r Reading) Of(x, mask tensor.Source) (tensor.Source, error) {
	o := Options{Mask: mask}
	if len(r.Missing) > 0 {
		o.Missing = &r.Missing[0]
	}
	in, err := newIntake(x, arrangement{view{x.Layout().Shape, r.Axes}, tensor.Count(len(r.Axes))}, &o)
	if err != nil {
		return nil, err
	}
	in.unit = r.Unit
	return in, nil
}

// onWorkers returns the intake of x, which sums on the workers if x is remote.
func (in *intake) onWorkers(x tensor.Source, a arrangement) tensor.Source {
	remote, ok := x.(Remote)
	if !ok || in.mask != nil {
		return in
	}
	reading, layout, input := Reading{Axes: tensor.Permute(a.groups, a.order), Unit: in.unit}, in.Layout(), x.Layout()
	if in.missing != nil {
		reading.Missing = []float64{*in.missing}
	}
	layout.Chunk = nil
	for _, axes := range reading.Axes {
		layout.Chunk = append(layout.Chunk, input.Chunk[axes[0]]*tensor.Len(tensor.Permute(input.Shape, axes[1:])))
	}
	return &remoteIntake{in, layout, remote.Summer(reading)}
}

type remoteIntake struct {
	*intake
	layout tensor.Layout
	summer robust.Summer
}

func (in *remoteIntake) Layout() tensor.Layout { return in.layout }

func (in *remoteIntake) Sum(ctx context.Context, p *robust.Pass) (*robust.Sums, error) {
	in.entries.Add(int64(in.layout.Len()))
	return in.summer.Sum(ctx, p)
}

func (in *remoteIntake) Tally(ctx context.Context, p *robust.Pass, limit float64) (robust.Tallies, error) {
	in.entries.Add(int64(in.layout.Len()))
	return in.summer.Tally(ctx, p, limit)
}
