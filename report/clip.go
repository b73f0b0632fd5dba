package report

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

// Clip gathers what a page shows of a video while its frames go by, in memory that does not grow with their number.
type Clip struct {
	// Title names the input.
	Title string

	plane plane
	// pixels lists those of a frame that the plane shows.
	pixels []int
	// even holds every step-th frame. When it has most, every other one goes and the step doubles.
	even       []*still
	step, most int
	// busiest holds the frames with the most foreground, from the highest, each from another moment.
	busiest []*still
}

// still is a kept frame, cut down to the plane's pixels.
type still struct {
	index, foreground       int
	input, background, mask []byte
}

func (c *Clip) start(s video.Shape) {
	c.step, c.plane = 1, frames(1, s).across(0, pictureSide)
	c.pixels = positions(c.plane.indices[1:3], []int{s.Width, 1})
	c.most = min(2*sliceEntries/(len(c.pixels)*s.Colours), mostSlices/2) &^ 1
}

// frames describes a clip as a stack of images, for the parts of a page that need no model.
func frames(count int, s video.Shape) Fit {
	return Fit{
		Result: &tensift.Result{Summary: tensift.Summary{Shape: []int{count, s.Height, s.Width, s.Colours}}},
		Meta:   format.Meta{Images: true, Depth: tensor.Uint8, AxisNames: []string{"frame"}},
	}
}

// Add takes the next frame that video.Separate emits.
func (c *Clip) Add(f *video.Frame) {
	if f.Index == 0 {
		c.start(f.Shape)
	}
	s := &still{index: f.Index, foreground: bytes.Count(f.Mask, []byte{255})}
	if even, busy := c.keepEven(s), c.keepBusy(s); even || busy {
		s.input, s.background, s.mask = c.cut(f.Input, f.Colours), c.cut(f.Background, f.Colours), c.cut(f.Mask, 1)
	}
}

func (c *Clip) keepEven(s *still) bool {
	if s.index%c.step != 0 {
		return false
	}
	if len(c.even) == c.most {
		c.step *= 2
		c.even = slices.DeleteFunc(c.even, func(old *still) bool { return old.index%c.step != 0 })
	}
	c.even = append(c.even, s)
	return true
}

func (c *Clip) keepBusy(s *still) bool {
	const moment = 12 // frames this close show the same event
	if near := slices.IndexFunc(c.busiest, func(old *still) bool { return s.index-old.index <= moment }); near >= 0 {
		if c.busiest[near].foreground >= s.foreground {
			return false
		}
		c.busiest = slices.Delete(c.busiest, near, near+1)
	}
	c.busiest = append(c.busiest, s)
	slices.SortStableFunc(c.busiest, func(a, b *still) int { return cmp.Compare(b.foreground, a.foreground) })
	c.busiest = c.busiest[:min(len(c.busiest), mostWorst)]
	return slices.Contains(c.busiest, s)
}

func (c *Clip) cut(frame []byte, colours int) []byte {
	if len(frame) == len(c.pixels)*colours {
		return bytes.Clone(frame)
	}
	kept := make([]byte, len(c.pixels)*colours)
	for i, pixel := range c.pixels {
		for k := range colours {
			kept[i*colours+k] = frame[pixel*colours+k]
		}
	}
	return kept
}
