package mask

import (
	"context"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
)

// noiseUnit is how many steps of a noise map make one grey level.
const noiseUnit = 4

// Scene is what a stretch of video has shown of its noise and shadows.
type Scene struct {
	shape   Shape
	noise   []byte
	darkest byte

	zeros     []byte
	distances [][]byte
	workers   []*surveyor
}

type surveyor struct {
	*Detector
	draft      *Draft
	background []byte
}

// NewScene returns a scene that has yet to learn.
func NewScene(ctx context.Context, s Shape) *Scene {
	return &Scene{shape: s, noise: make([]byte, s.Pixels()), zeros: make([]byte, s.Pixels()), workers: make([]*surveyor, parallel.Threads(ctx))}
}

func (s *Scene) worker(i int) *surveyor {
	if s.workers[i] == nil {
		s.workers[i] = &surveyor{NewDetector(s.shape), NewDraft(s.shape), make([]byte, s.shape.Len())}
	}
	return s.workers[i]
}

// Learn measures noise and shadows on sample frames, whose backgrounds render gives.
// Where hidden, if not nil, is nonzero, most samples show an object, so the picture's usual noise is taken instead.
func (s *Scene) Learn(ctx context.Context, samples [][]byte, hidden []byte, render func(worker, i int, dst []byte) error) error {
	for len(s.distances) < len(samples) {
		s.distances = append(s.distances, make([]byte, s.shape.Pixels()))
	}
	const levels = kernel.ScoreUnit / noiseUnit
	err := parallel.For(ctx, len(samples), func(worker, i int) error {
		w := s.worker(worker)
		err := render(worker, i, w.background)
		kernel.Contrast(s.distances[i], w.once, samples[i], w.background, s.zeros, s.shape.Colours, kernel.Tolerance{Floor: levels * levels, Colour: 1})
		return err
	})
	if err != nil {
		return err
	}
	s.poolNoise(s.distances[:len(samples)], hidden)

	var census shadeCensus
	every := min(1+s.shape.Scale(), 4) // larger frames hold more evidence
	err = parallel.Ordered(ctx, ints.CeilDiv(len(samples), every), func(worker, i int) (shadeCensus, error) {
		w := s.worker(worker)
		err := render(worker, i*every, w.background)
		return w.surveyShade(w.draft, samples[i*every], w.background, s), err
	}, func(_ int, part shadeCensus) error {
		for bin, t := range part {
			census[bin].merge(t)
		}
		return nil
	})
	s.darkest = census.darkest()
	return err
}

// poolNoise takes a low quantile of each pixel's distances, which busy traffic does not reach, and smooths the map.
func (s *Scene) poolNoise(distances [][]byte, hidden []byte) {
	kernel.Select(s.noise, distances, len(distances)*35/100)
	var sample [][]byte
	for i := range 127 {
		sample = append(sample, s.noise[i*len(s.noise)/127:])
	}
	var usual [1]byte
	kernel.Select(usual[:], sample, len(sample)/2)
	for i, h := range hidden {
		if h != 0 {
			s.noise[i] = min(s.noise[i], usual[0])
		}
	}
	d, width := s.worker(0), s.shape.Width
	for y := range d.Height {
		copy(d.score[d.origin+y*d.stride():], s.noise[y*width:][:width])
	}
	d.repeatEdges()
	// Far more than the usual noise is traffic that never lets up, and must not hide itself.
	smooth := d.smoothed(byte(min(2*int(usual[0])+6*noiseUnit, 255)))
	for y := range d.Height {
		copy(s.noise[y*width:][:width], smooth[y*d.stride():])
	}
	const factor = 1.35 // from the quantile to the deviation, for Gaussian noise in three colours
	kernel.Mix(s.noise, [][]byte{s.noise}, []kernel.Weights{{factor, factor, factor}}, kernel.Weights{})
}
