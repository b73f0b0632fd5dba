package video

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/video/internal/mask"
)

const (
	// A model is fitted to at most sampleCount frames, of which historyLength may lie before its window.
	sampleCount, historyLength = 39, 15
	// Frames so large that a window is short would make fitting dear. They get fewer samples and less overlap.
	shortWindow, fewSamples, shortHistory = 150, 23, 8
	// Each window adds historyStep frames to the history.
	historyStep = 4
	// fadeLength is the number of frames over which one window's background gives way to the next's.
	fadeLength = 16
)

// pipeline holds a window of frames, fits a model to it, lets the older part out, and repeats.
type pipeline struct {
	info Info
	// window counts the frames held, and step those that are let out before the next fit.
	window, step int
	// samples counts the frames in a fit, and kept those of them that may come from the history.
	samples, kept int
	emit          func(*Frame) error
	summary       Summary

	fit       fitter
	scene     *mask.Scene
	tracker   *mask.Tracker
	detectors []*mask.Detector
	// slots is a ring with room for all the frames that parallel.Ordered can have under way.
	slots []*slot
	// history is a few frames that have been let out, oldest first.
	history []sample
}

type slot struct {
	background, fading []byte
	draft              *mask.Draft
	match              match
}

// sample is a frame and its index in the clip.
type sample struct {
	index  int
	pixels []byte
}

func newPipeline(ctx context.Context, info Info, o Options, emit func(*Frame) error) (*pipeline, error) {
	threads := parallel.Threads(ctx)
	p := &pipeline{info: info, emit: emit, window: cmp.Or(o.Window, min(defaultWindow, max(windowBytes/info.Len(), shortestWindow))),
		summary: Summary{Method: cmp.Or(o.Method, DefaultMethod), Shape: info.Shape}}
	if p.step, p.samples, p.kept = p.window/2, sampleCount, historyLength; p.window < shortWindow {
		p.step, p.samples, p.kept = p.window*3/4, fewSamples, shortHistory
	}
	held := min(p.window, cmp.Or(info.Frames, p.window)) + p.kept + readAhead + p.samples/info.Colours + 10*threads
	if err := memory.Require(float64(held)*float64(info.Len()), fmt.Sprintf("a window of %d frames", p.window), "a shorter window or smaller frames"); err != nil {
		return nil, err
	}
	p.scene, p.tracker = mask.NewScene(ctx, info.Shape), mask.NewTracker(info.Shape)
	p.detectors, p.slots = make([]*mask.Detector, threads), make([]*slot, 4*threads)
	if p.fit = plates(ctx, info.Shape, p.scene); !o.isDefault() {
		p.fit = method(info.Shape, o)
	}
	return p, nil
}

func (p *pipeline) run(ctx context.Context, q *queue) (err error) {
	var (
		frames [][]byte
		ended  bool
		before *background
		result = Frame{Shape: p.info.Shape, Mask: make([]byte, p.info.Pixels())}
	)
	for !ended {
		if frames, ended, err = q.fill(frames, p.window); err != nil || len(frames) == 0 {
			return err
		}
		model, err := p.learn(ctx, frames)
		if err != nil {
			return err
		}
		count := len(frames)
		if count == p.window {
			count = p.step
		}
		if err := p.letOut(ctx, q, frames[:count], before, model, &result); err != nil {
			return err
		}
		frames, before = slices.Delete(frames, 0, count), model
	}
	return nil
}

// learn fits the background of the frames that wait, and measures the noise and shadows around it.
func (p *pipeline) learn(ctx context.Context, frames [][]byte) (*background, error) {
	w := window{first: p.summary.Frames, frames: frames, history: p.history}
	for i, n := 0, min(p.samples-len(p.history), len(frames)); i < n; i++ {
		at := i * (len(frames) - 1) / max(n-1, 1)
		w.samples = append(w.samples, sample{w.first + at, frames[at]})
	}
	model, err := p.fit(ctx, w)
	if err != nil {
		return nil, err
	}
	model.end = w.first + len(frames)
	p.summary.Windows, p.summary.Rank = p.summary.Windows+1, max(p.summary.Rank, model.rank)
	return model, p.scene.Learn(ctx, pixelsOf(model.samples), model.hidden, func(worker, i int, dst []byte) error {
		return model.render(worker, dst, model.samples[i])
	})
}

func pixelsOf(samples []sample) (frames [][]byte) {
	for _, s := range samples {
		frames = append(frames, s.pixels)
	}
	return frames
}

// letOut separates frames on all threads and emits them in order.
func (p *pipeline) letOut(ctx context.Context, q *queue, frames [][]byte, before, model *background, result *Frame) error {
	first, shape, fade := p.summary.Frames, p.info.Shape, 0
	if before != nil {
		fade = min(fadeLength, before.end-first, len(frames))
	}
	return parallel.Ordered(ctx, len(frames), func(worker, i int) (*slot, error) {
		if p.detectors[worker] == nil {
			p.detectors[worker] = mask.NewDetector(shape)
		}
		if p.slots[i%len(p.slots)] == nil {
			p.slots[i%len(p.slots)] = &slot{background: make([]byte, shape.Len()), draft: mask.NewDraft(shape)}
		}
		s, frame := p.slots[i%len(p.slots)], sample{first + i, frames[i]}
		if err := model.render(worker, s.background, frame); err != nil {
			return nil, err
		}
		p.detectors[worker].Detect(s.draft, frame.pixels, s.background, p.scene)
		s.match = compare(shape, frame.pixels, s.background)
		if i >= fade {
			return s, nil
		}
		s.fading = slices.Grow(s.fading[:0], shape.Len())[:shape.Len()]
		err := before.render(worker, s.fading, frame)
		now := float32(i+1) / float32(fade+1)
		kernel.Mix(s.background, [][]byte{s.background, s.fading}, []kernel.Weights{{now, now, now}, {1 - now, 1 - now, 1 - now}}, kernel.Weights{})
		return s, err
	}, func(i int, s *slot) error {
		result.Index, result.Input, result.Background = first+i, frames[i], s.background
		share := float64(p.tracker.Next(result.Mask, s.draft)) / float64(shape.Pixels())
		if err := p.emit(result); err != nil {
			return err
		}
		p.summary.add(result, share, s.match)
		progress.Report(ctx, "frames", p.summary.Frames, p.info.Frames)
		p.retire(q, sample{first + i, frames[i]}, i%ints.CeilDiv(len(frames), historyStep) == 0)
		return nil
	})
}

// retire gives a frame's buffer back, or keeps the frame in place of the oldest of the history.
func (p *pipeline) retire(q *queue, frame sample, keep bool) {
	if !keep {
		q.release(frame.pixels)
		return
	}
	if len(p.history) == p.kept {
		q.release(p.history[0].pixels)
		p.history = p.history[1:]
	}
	p.history = append(p.history, frame)
}
