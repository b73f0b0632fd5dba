package video

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video/internal/mask"
	"github.com/tensift/tensift/video/internal/plate"
)

// window is what a model is fitted to: frames from the index first, samples of them, and samples from before.
type window struct {
	first            int
	frames           [][]byte
	samples, history []sample
}

// background is the model of one window.
type background struct {
	// render writes the background of one of the samples, or of a frame of the window, which stops before end.
	render  func(worker int, dst []byte, frame sample) error
	end     int
	samples []sample
	rank    int
	// hidden is as mask.Scene.Learn takes it.
	hidden []byte
}

type fitter func(ctx context.Context, w window) (*background, error)

// plates fits the default model.
func plates(ctx context.Context, shape Shape, scene *mask.Scene) fitter {
	f, previous := plate.NewFitter(ctx, shape, scene), 0
	return func(ctx context.Context, w window) (*background, error) {
		samples := slices.Concat(w.history, w.samples)
		model, err := f.Fit(ctx, pixelsOf(samples), w.first-previous)
		if previous = w.first; err != nil {
			return nil, err
		}
		return &background{samples: samples, rank: model.Rank(), hidden: model.Hidden, render: func(worker int, dst []byte, frame sample) error {
			model.Render(worker, dst, frame.pixels)
			return nil
		}}, nil
	}
}

// Methods lists the names that Options.Method takes, the default first.
func Methods() []string {
	names := []string{DefaultMethod}
	for _, m := range tensift.Methods() {
		if m.Robust {
			names = append(names, m.Name)
		}
	}
	return names
}

// fitOptions returns the options for a window of frames × pixels × colour, or frames × pixels if it is grey.
func (o *Options) fitOptions(shape Shape, frames int) (tensift.Options, error) {
	fit, methods := tensift.Options{Method: o.Method, Resample: o.Resample, Seed: o.Seed}, tensift.Methods()
	i := slices.IndexFunc(methods, func(m tensift.MethodInfo) bool { return m.Robust && m.Name == o.Method })
	if i < 0 {
		return fit, tensift.UsageError(fmt.Sprintf("method %q is not one for video: use one of %s", o.Method, strings.Join(Methods(), ", ")))
	}
	if o.Rank < 0 {
		return fit, tensift.UsageError("rank must be at least 1")
	}
	rank := min(max(o.Rank, 1), frames, shape.Pixels())
	if methods[i].TakesRank || o.Rank > 0 {
		fit.Rank = []int{rank}
	}
	if fit.Rank != nil && !methods[i].Unfolds && shape.Colours > 1 {
		// Each colour of each of the rank pictures is a direction among the pixels.
		pixels := min(rank*shape.Colours, shape.Pixels())
		fit.Rank = []int{rank, pixels, min(shape.Colours, rank*pixels)}
	}
	return fit, fit.Check()
}

// method fits whole windows with tensift.Fit.
func method(shape Shape, o Options) fitter {
	x := new(tensor.Dense[uint8])
	return func(ctx context.Context, w window) (*background, error) {
		x.Shape, x.Data = []int{len(w.frames), shape.Pixels()}, slices.Grow(x.Data[:0], len(w.frames)*shape.Len())
		if shape.Colours > 1 {
			x.Shape = append(x.Shape, shape.Colours)
		}
		for _, frame := range w.frames {
			x.Data = append(x.Data, frame...)
		}
		options, err := o.fitOptions(shape, len(w.frames))
		if err != nil {
			return nil, err
		}
		result, err := tensift.Fit(progress.With(ctx, nil), x, options)
		if err != nil {
			return nil, fmt.Errorf("frames %d to %d: %w", w.first, w.first+len(w.frames)-1, err)
		}
		low, buffers := result.Model.LowRank(), parallel.NewScratch[tensor.Buffer](ctx)
		return &background{samples: w.samples, rank: result.Rank[0], render: func(worker int, dst []byte, frame sample) error {
			values, err := readFrame(low, frame.index-w.first, buffers.Of(worker))
			quantise(dst, values, 0, 1)
			return err
		}}, nil
	}
}

func readFrame(x tensor.Source, i int, buffer *tensor.Buffer) ([]float64, error) {
	b := tensor.Whole(slices.Clone(x.Layout().Shape))
	b.Start[0], b.Shape[0] = i, 1
	return x.Read(b, buffer.Take(b.Len()))
}

// quantise writes (value - black)·gain, rounded and clamped.
func quantise(dst []byte, values []float64, black, gain float64) {
	for i, value := range values {
		dst[i] = byte(min(max(int64((value-black)*gain+0.5), 0), math.MaxUint8))
	}
}
