// Package mask finds what does not belong to a background: it scores each pixel against its own noise, discounts
// shadows, and keeps the regions that hold together in space and time.
package mask

import "github.com/tensift/tensift/internal/kernel"

// Shape describes 8-bit frames, which lie row by row with a pixel's colours together.
type Shape struct {
	Height int `json:"height"`
	Width  int `json:"width"`
	// Colours is 1 for grey and 3 for RGB.
	Colours int `json:"colours"`
}

// Pixels returns the number of pixels in a frame.
func (s Shape) Pixels() int { return s.Height * s.Width }

// Len returns the number of bytes in a frame.
func (s Shape) Len() int { return s.Pixels() * s.Colours }

// Scale returns how many pixels stand for one of a 320×240 picture. Lengths in this package are multiples of it.
func (s Shape) Scale() int { return max(1, (min(s.Height, s.Width)+60)/240) }

// margin is how far smoothing reaches past a pixel.
const margin = 2

// stride is the length of a row with its margins, in whole words of a bitmap.
func (s Shape) stride() int { return (s.Width + 2*margin + 63) / 64 * 64 }

// Detector holds the scratch space in which one thread compares frames.
type Detector struct {
	Shape
	// score and shade are the results of kernel.Contrast, with margins. The first pixel is at origin.
	score, shade     []byte
	origin           int
	once, twice      []byte
	shaded, interior *bitmap
	regions
}

// NewDetector returns a detector for frames of one shape.
func NewDetector(s Shape) *Detector {
	stride := s.stride()
	plane := func() []byte { return make([]byte, (s.Height+2*margin+2)*stride) }
	return &Detector{Shape: s, score: plane(), shade: plane(), origin: margin*stride + 64, once: plane(), twice: plane(),
		shaded: newBitmap(s), interior: newBitmap(s)}
}

// Draft is what one frame alone says about its foreground.
type Draft struct {
	// changed is the pixels that exceed their tolerance, certain those that do so by far, and faint those that come near.
	changed, certain, faint *bitmap
}

// NewDraft returns an empty draft for frames of one shape.
func NewDraft(s Shape) *Draft { return &Draft{newBitmap(s), newBitmap(s), newBitmap(s)} }

// Levels of the smoothed score, whose unit is one tolerance.
const (
	faintScore   = kernel.ScoreUnit / 2
	changedScore = kernel.ScoreUnit + 1
	certainScore = kernel.ScoreUnit * 2
	// scoreCap limits a pixel's say in its neighbourhood, so that a strong object does not spread. Three fifths of it
	// must reach changedScore, or on a clean background the object would lose its rim.
	scoreCap = kernel.ScoreUnit * 7 / 4
)

// Detect compares a frame with its background.
func (d *Detector) Detect(draft *Draft, frame, background []byte, scene *Scene) {
	d.compare(frame, background, scene.noise, tolerance(background))
	d.threshold(draft.changed, d.smoothed(scoreCap), changedScore, 255)
	d.threshold(draft.faint, d.twice, faintScore, 255)
	d.threshold(draft.certain, d.smoothed(255), certainScore, 255)
	d.removeShadows(draft.changed, scene)
}

// tolerance allows for what noise at one pixel does not show: compression, blur and faint shadows.
// Those errors, like the contrast of objects, shrink in a dim picture.
func tolerance(background []byte) kernel.Tolerance {
	sum, count := 0, 0
	for i := 0; i < len(background); i += len(background)/768*3 + 1 {
		sum, count = sum+int(background[i]), count+1
	}
	const deviations, darker, brighter, colour = 2.2 / noiseUnit, 0.16, 0.05, 1.2
	floor := min(max(0.08*float32(sum)/float32(count), 2.5), 9)
	return kernel.Tolerance{Floor: floor * floor, Noise: deviations * deviations, Darker: darker * darker, Brighter: brighter * brighter, Colour: colour * colour}
}

// compare fills score and shade.
func (d *Detector) compare(frame, background, noise []byte, t kernel.Tolerance) {
	stride, line := d.stride(), d.Width*d.Colours
	for y := range d.Height {
		at := d.origin + y*stride
		kernel.Contrast(d.score[at:][:d.Width], d.shade[at:], frame[y*line:], background[y*line:], noise[y*d.Width:], d.Colours, t)
	}
	d.repeatEdges()
}

// repeatEdges fills the margins of score.
func (d *Detector) repeatEdges() {
	stride := d.stride()
	for y := range d.Height {
		at := d.origin + y*stride
		for k := range margin {
			d.score[at-1-k], d.score[at+d.Width+k] = d.score[at], d.score[at+d.Width-1]
		}
	}
	top, bottom := d.origin-margin, d.origin-margin+(d.Height-1)*stride
	for k := 1; k <= margin; k++ {
		copy(d.score[top-k*stride:][:stride], d.score[top:])
		copy(d.score[bottom+k*stride:][:stride], d.score[bottom:])
	}
}

// smoothed returns the 5×5 means of the scores, each cut off at limit.
func (d *Detector) smoothed(limit byte) []byte {
	stride := d.stride()
	kernel.Smooth(d.once[:d.Height*stride+64], d.score[d.origin-margin*stride-margin:], stride, limit)
	kernel.Smooth(d.twice[:d.Height*stride], d.once, 1, 255)
	return d.twice
}

func (d *Detector) threshold(dst *bitmap, plane []byte, low, high byte) {
	kernel.Between(dst.bits, plane, low, high)
	dst.clearPadding()
}

// Tracker turns the drafts of consecutive frames into masks.
type Tracker struct {
	scale int
	// earlier is what was certain in the frame before.
	earlier *bitmap
	regions
}

// NewTracker returns a tracker for frames of one shape.
func NewTracker(s Shape) *Tracker { return &Tracker{scale: s.Scale(), earlier: newBitmap(s)} }

// Next writes the next frame's mask, 255 for foreground and 0 elsewhere, and returns the number of foreground pixels.
// It uses the draft up.
func (t *Tracker) Next(mask []byte, draft *Draft) int {
	found, patch := draft.changed, t.scale*t.scale
	draft.certain.and(found)
	t.earlier.or(draft.certain)
	t.drop(found, t.earlier, func(r tally) bool { return r.marked < patch })
	t.earlier, draft.certain = draft.certain, t.earlier
	found.close(2 * t.scale)

	// A hole is a gap between objects if it is large and matches the background well; otherwise it is camouflage.
	found.invert()
	t.drop(found, draft.faint, func(r tally) bool {
		return !r.atEdge && (r.area < 60*patch || 3*r.marked > r.area) && r.area < len(mask)/8
	})
	found.invert()
	found.expand(mask)
	return found.count()
}
