// Package plate is the default background model of video. It is a robust low-rank fit of pixels × colour × frames:
//
//	background(p, c, t) = Σₖ plateₖ(p, c)·weightₖ(c, t) + offset(c, t)
//
// A plate is a picture of the empty scene in one light: the median of the sample frames that show that light, rid of
// objects that stood in most of them. Each frame's weights come from a robust regression on a few hundred pixels.
// So, as in a CUR decomposition, the fit reads only some rows and some columns.
package plate

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/video/internal/mask"
)

// Fitter fits one window of a clip after another.
type Fitter struct {
	shape   mask.Shape
	scene   *mask.Scene
	probes  []int
	last    *Model
	workers parallel.Scratch[scratch]
}

type scratch struct {
	regression
	probed, strips, picture []byte
}

// NewFitter returns a fitter that borrows the scene's scratch space.
func NewFitter(ctx context.Context, s mask.Shape, scene *mask.Scene) *Fitter {
	return &Fitter{shape: s, scene: scene, probes: probes(s), workers: parallel.NewScratch[scratch](ctx)}
}

// Model is the background of one window.
type Model struct {
	fitter *Fitter
	plates [][]byte
	design design
	// Hidden is nil, or nonzero at the pixels that an object hid in most samples.
	Hidden []byte
	// held is nil, or says for how many frames each pixel has been known only from earlier windows.
	held []uint16
}

// Rank returns the number of plates.
func (m *Model) Rank() int { return len(m.plates) }

// Render writes the background of a frame.
func (m *Model) Render(worker int, dst, frame []byte) {
	f := m.fitter
	w := f.workers.Of(worker)
	w.probed = gather(w.probed[:0], frame, f.probes[:len(m.design[0][0])], f.shape.Colours)
	w.fit(m.design, w.probed).apply(dst, m.plates...)
}

// Fit returns the model of up to 127 samples, which are in order of time. elapsed counts the frames since the last fit.
func (f *Fitter) Fit(ctx context.Context, samples [][]byte, elapsed int) (*Model, error) {
	g := grouping{regression: &f.workers.Of(0).regression, colours: f.shape.Colours}
	for _, sample := range samples {
		g.samples = append(g.samples, f.probe(sample))
	}
	m := &Model{fitter: f}
	for _, each := range g.split() {
		if err := f.addPlate(ctx, m, samples, each); err != nil {
			return nil, err
		}
	}
	for k, plate := range m.plates {
		for _, other := range slices.Concat(m.plates[:k], m.plates[k+1:]) {
			m.mend(plate, f.relit(other, plate), func(ghost *mask.Ghost) bool { return !f.blownOut(ghost, plate, other) })
		}
		if f.last != nil {
			m.inherit(plate, f.last, elapsed)
		}
	}
	n, probed := maxProbes, make([][]byte, m.Rank())
	if m.Rank() == 1 {
		n = fewProbes
	}
	for k, plate := range m.plates {
		probed[k] = f.probe(plate)
	}
	m.design, f.last = newDesign(f.shape.Colours, n, probed...), m
	return m, nil
}

func (f *Fitter) probe(frame []byte) []byte {
	return gather(make([]byte, 0, len(f.probes)*f.shape.Colours), frame, f.probes, f.shape.Colours)
}

func (f *Fitter) picture() []byte {
	w := f.workers.Of(0)
	if w.picture == nil {
		w.picture = make([]byte, f.shape.Len())
	}
	return w.picture
}

// relit returns a picture in the light of another, in scratch space.
func (f *Fitter) relit(picture, like []byte) []byte {
	f.workers.Of(0).fit(newDesign(f.shape.Colours, fewProbes, f.probe(picture)), f.probe(like)).apply(f.picture(), picture)
	return f.picture()
}

// addPlate takes the median of a group, and mends it from the medians of short stretches of time.
func (f *Fitter) addPlate(ctx context.Context, m *Model, samples [][]byte, g group) error {
	plate, n := make([]byte, f.shape.Len()), len(g.members)
	m.plates = append(m.plates, plate)
	if err := f.median(ctx, plate, samples, g, 0, n); err != nil {
		return err
	}
	for stretch, count := 0, n/smallestGroup; stretch < count && count > 1; stretch++ {
		from := stretch * (n - smallestGroup) / (count - 1)
		if err := f.median(ctx, f.picture(), samples, g, from, from+smallestGroup); err != nil {
			return err
		}
		m.mend(plate, f.picture(), func(ghost *mask.Ghost) bool { return f.witnessed(ghost, f.picture(), plate, samples, g) })
	}
	return nil
}

// median writes the median of the group's members from, …, to-1, in the group's light.
func (f *Fitter) median(ctx context.Context, dst []byte, samples [][]byte, g group, from, to int) error {
	const strip = 3 * 64 * 43 // whole pixels and vectors, and no multiple of a cache's way
	return parallel.Ranges(ctx, len(dst), strip, func(worker, start, end int) error {
		w, rows := f.workers.Of(worker), make([][]byte, to-from)
		w.strips = slices.Grow(w.strips[:0], strip*len(rows))
		for k := range rows {
			rows[k] = w.strips[k*strip : k*strip+end-start]
			g.relight[from+k].apply(rows[k], samples[g.members[from+k]][start:end])
		}
		kernel.Select(dst[start:end], rows, len(rows)/2)
		return nil
	})
}
