package report

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/video"
)

type separation struct {
	*Clip
	summary video.Summary
}

func (s separation) write(ctx context.Context, w io.Writer) error { return s.Write(ctx, w, &s.summary) }

// separated feeds a Clip grey or random frames. The top half is foreground in the frame two thirds along.
func separated(title string, count int, shape video.Shape, noisy bool) separation {
	s := separation{&Clip{Title: title}, video.Summary{Shape: shape, Frames: count, Verdict: tensift.Approximate}}
	f := &video.Frame{Shape: shape, Input: bytes.Repeat([]byte{200}, shape.Len()), Background: bytes.Repeat([]byte{90}, shape.Len()), Mask: make([]byte, shape.Pixels())}
	noise := rand.NewChaCha8([32]byte{})
	for f.Index = range count {
		if clear(f.Mask); f.Index == count*2/3 {
			copy(f.Mask, bytes.Repeat([]byte{255}, shape.Pixels()/2))
		}
		if noisy {
			_, _ = noise.Read(f.Input)
			_, _ = noise.Read(f.Background)
		}
		s.Add(f)
		s.summary.FrameForeground = append(s.summary.FrameForeground, float32(bytes.Count(f.Mask, []byte{255}))/float32(shape.Pixels()))
	}
	return s
}

func TestALongClipKeepsItsBusiestFrameAndAnEvenFew(t *testing.T) {
	const count, busiest = 30_001, 20_000
	s := separated("", count, video.Shape{Height: 6, Width: 8, Colours: 1}, false)
	if len(s.even) > s.most || len(s.even) < s.most/2 || s.even[len(s.even)-1].index != (len(s.even)-1)*s.step || len(s.even)*s.step < count {
		t.Errorf("%d frames are kept, at steps of %d", len(s.even), s.step)
	}
	_, p := written(t, s.write)
	v := p.Views[0]
	at := slices.IndexFunc(v.Slices, func(s slice) bool { return s.Index == busiest })
	if v.Worst[0] != (score{Index: busiest, Score: 50}) || at < 0 {
		t.Fatalf("frame %d is not shown as the busiest: %v", busiest, v.Worst)
	}
	if sparse, white := decode(v.Slices[at].Images[2]), rgb(0xffffff); sparse.At(7, 2) == white || sparse.At(0, 3) != white {
		t.Error("the sparse panel does not follow the mask")
	}
}

func TestAClipsPageIsSmall(t *testing.T) {
	text, p := written(t, separated("", 48, video.Shape{Height: 400, Width: 799, Colours: 3}, true).write)
	if shown := len(p.Views[0].Slices); len(text) >= 10e6 || shown < mostWorst {
		t.Errorf("%d frames take %d bytes", shown, len(text))
	}
}
