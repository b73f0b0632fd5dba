package video_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

func separate(t *testing.T, x tensor.Source, o video.Options) (video.Arrays, *video.Summary) {
	t.Helper()
	layout := x.Layout()
	out := video.Arrays{Background: make([]byte, layout.Len()), Foreground: make([]byte, layout.Len()), Masks: make([]byte, tensor.Len(layout.Shape[:3]))}
	summary, err := video.SeparateArray(t.Context(), x, out, o)
	if err != nil {
		t.Fatal(err)
	}
	return out, summary
}

func distance(a, b []byte) float64 {
	sum := 0
	for i := range a {
		sum += (int(a[i]) - int(b[i])) * (int(a[i]) - int(b[i]))
	}
	return math.Sqrt(float64(sum) / float64(len(a)))
}

// scene is a fixed grey texture of odd size, in which paint may change each frame.
func scene(frames int, paint func(t int, frame []byte)) *tensor.Dense[uint8] {
	x, rng := tensor.New[uint8](frames, 61, 83), random.New(1, 0)
	for i := range x.Data {
		x.Data[i] = byte(120 + 25*math.Sin(float64(i%83)/3) + 25*math.Sin(float64(i/83%61)/4) + 2*rng.NormFloat64())
	}
	for t := range frames {
		paint(t, x.Data[t*61*83:][:61*83])
	}
	return x
}

const boxPixels = 20 * 14

func box(frame []byte, left int) {
	for i := range boxPixels {
		frame[(20+i/14)*83+left+i%14] = 10
	}
}

func expectBoxes(t *testing.T, s *video.Summary, boxes func(t int) int) {
	t.Helper()
	for i, share := range s.FrameForeground {
		if found := float64(share) * 61 * 83 / boxPixels; math.Abs(found-float64(boxes(i))) > 0.15 {
			t.Fatalf("frame %d has %.2f boxes of foreground, want %d", i, found, boxes(i))
		}
	}
}

func TestStreetWithLampAndStandingPerson(t *testing.T) {
	for seed := range uint64(2) {
		truth := synth.Clip{Frames: 120, Height: 181, Width: 243, Noise: 3, Seed: seed}.Generate()
		out, s := separate(t, truth.Frames, video.Options{})
		f, off := truth.FMeasure(out.Masks), distance(out.Background, truth.Background.Data)
		if f < 0.93 || off > 4 || s.Verdict != tensift.Approximate || s.Rank < 2 || math.Abs(s.Noise-3) > 1 {
			t.Errorf("seed %d: F = %.3f, background off by %.1f, %s at rank %d with noise %.1f", seed, f, off, s.Verdict, s.Rank, s.Noise)
		}
		for i, value := range out.Foreground {
			if value != truth.Frames.Data[i]&out.Masks[i/3] {
				t.Fatalf("foreground entry %d is not the masked input", i)
			}
		}
	}
}

func TestThreadsAndStoredTypeChangeNothing(t *testing.T) {
	x := synth.Clip{Frames: 90, Height: 61, Width: 83, Noise: 3}.Generate().Frames
	unit := tensor.New[float32](x.Shape...)
	for i, value := range x.Data {
		unit.Data[i] = float32(value) / 255
	}
	one, _ := separate(t, x, video.Options{Threads: 1, Window: 32})
	many, _ := separate(t, unit, video.Options{Threads: 5, Window: 32})
	if !bytes.Equal(one.Background, many.Background) || !bytes.Equal(one.Masks, many.Masks) {
		t.Error("the results differ")
	}
}

func TestPauseOfManyWindowsStaysForeground(t *testing.T) {
	_, s := separate(t, scene(400, func(t int, frame []byte) { box(frame, min(2*t, 60)) }), video.Options{Window: 32})
	expectBoxes(t, s, func(int) int { return 1 })
}

func TestLightIsBackgroundAndWindowsHaveNoSeam(t *testing.T) {
	for name, light := range map[string]func(t, i int, value float64) float64{
		"ramp":       func(t, _ int, v float64) float64 { return v * (1 - float64(t)/300) },
		"flicker":    func(t, _ int, v float64) float64 { return v*(1+0.3*math.Sin(float64(t*t))) + 10 },
		"half lit":   func(t, i int, v float64) float64 { return v * (1 - 0.4*float64(t/100*(i%83/42))) },
		"cut":        func(t, _ int, v float64) float64 { return v + float64(t/100)*(250-2*v) },
		"blown out":  func(t, _ int, v float64) float64 { return min(v*(1+0.8*float64(t/100)), 255) },
		"black once": func(t, _ int, v float64) float64 { return v * float64(min((t-70)*(t-70), 1)) },
	} {
		t.Run(name, func(t *testing.T) {
			x := scene(200, func(t int, frame []byte) {
				for i, value := range frame {
					frame[i] = byte(light(t, i, float64(value)))
				}
			})
			out, s := separate(t, x, video.Options{Window: 48})
			expectBoxes(t, s, func(int) int { return 0 })
			for at := 0; at < len(x.Data); at += 61 * 83 {
				if off := distance(x.Data[at:][:61*83], out.Background[at:]); off > 5 {
					t.Fatalf("the background of frame %d is off by %.1f", at/(61*83), off)
				}
			}
		})
	}
}

func TestEveryMethodFindsAMovingBox(t *testing.T) {
	x := scene(40, func(t int, frame []byte) { box(frame, t*17%68) })
	colour := synth.Clip{Frames: 12, Height: 15, Width: 17, Noise: 2}.Generate().Frames
	for _, method := range video.Methods() {
		t.Run(method, func(t *testing.T) {
			_, s := separate(t, x, video.Options{Method: method, Window: 32})
			expectBoxes(t, s, func(int) int { return 1 })
			separate(t, colour, video.Options{Method: method})
		})
	}
}

func TestMovingCameraFails(t *testing.T) {
	x := scene(60, func(t int, frame []byte) { copy(frame, slices.Concat(frame[84*t:], frame[:84*t])) })
	for i := range x.Data {
		x.Data[i] += byte(40 * math.Sin(float64(i%(61*83)/83+i/(61*83)*3)/7))
	}
	if _, s := separate(t, x, video.Options{}); s.Verdict != tensift.Failed {
		t.Errorf("verdict %s: %s", s.Verdict, s.Reason)
	}
}

func TestAnySmallShape(t *testing.T) {
	rng := random.New(2, 0)
	for range 150 {
		x := tensor.New[uint8](1+rng.IntN(40), 1+rng.IntN(12), 1+rng.IntN(130), 1+2*rng.IntN(2))
		levels := []int{1, 2, 256}[rng.IntN(3)]
		for i := range x.Data {
			x.Data[i] = byte(255 * rng.IntN(levels))
		}
		if _, s := separate(t, x, video.Options{Window: 16}); s.Frames != x.Shape[0] {
			t.Fatalf("shape %v gave %d frames", x.Shape, s.Frames)
		}
	}
}

// camera yields some frames, and then nothing until it is stopped.
type camera struct{ left int }

func (c *camera) Info() video.Info {
	return video.Info{Shape: video.Shape{Height: 9, Width: 9, Colours: 1}, Live: true}
}

func (c *camera) Read(ctx context.Context, _ [][]byte) (int, error) {
	if c.left--; c.left < 0 {
		<-ctx.Done()
		return 0, io.EOF
	}
	return 1, nil
}

func TestSilentPipeLetsItsFramesOut(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := video.Separate(ctx, &camera{left: 350}, video.Options{}, func(f *video.Frame) error {
		if f.Index == 349 {
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || s.Frames != 350 {
		t.Errorf("%d frames, %v", s.Frames, err)
	}
}

func TestBadInput(t *testing.T) {
	good, holed := tensor.New[uint8](4, 5, 6), tensor.New[float64](4, 5, 6)
	holed.Data[7] = math.NaN()
	for want, c := range map[string]struct {
		x   tensor.Source
		out video.Arrays
		o   video.Options
	}{
		"frames×height×width": {x: tensor.New[uint8](4, 5, 6, 2)},
		"NaN":                 {x: holed},
		"output array":        {x: good, out: video.Arrays{Masks: make([]byte, 3)}},
		"not one for video":   {x: good, o: video.Options{Method: "hosvd"}},
		"window must":         {x: good, o: video.Options{Window: 2}},
		"neither rank":        {x: good, o: video.Options{Rank: 2}},
	} {
		if _, err := video.SeparateArray(t.Context(), c.x, c.out, c.o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error about %q, got %v", want, err)
		}
	}
}

func TestRecoveredMeansAMatchOutsideTheMask(t *testing.T) {
	still := scene(1, func(int, []byte) {}).Data
	for flicker, want := range map[byte]tensift.Verdict{0: tensift.Recovered, 3: tensift.Approximate} {
		_, s := separate(t, scene(30, func(t int, frame []byte) {
			copy(frame, still)
			for i := t; i < len(frame); i += 97 {
				frame[i] += flicker
			}
		}), video.Options{})
		if s.Verdict != want {
			t.Errorf("with 1%% of the pixels off by %d: %s, want %s", flicker, s.Verdict, want)
		}
	}
}

func TestObjectsKeepTheirRimWithoutNoise(t *testing.T) {
	still := scene(1, func(int, []byte) {}).Data
	_, s := separate(t, scene(30, func(t int, frame []byte) {
		copy(frame, still)
		box(frame, 2*t)
	}), video.Options{})
	expectBoxes(t, s, func(int) int { return 1 })
}
