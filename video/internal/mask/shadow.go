package mask

import (
	"math"

	"github.com/tensift/tensift/internal/kernel"
)

// A shadow keeps the background's hue, and dims it by a ratio that varies little from pixel to pixel.
const (
	evenShade = kernel.ShadeUnit * 8 / 100
	// softShadow is the darkest ratio that counts as shadow in a scene that has shown no darker one.
	softShadow = kernel.ShadeUnit * 7 / 10
)

// findShade sets shaded to the changed pixels with the background's hue and a ratio from low to high,
// and interior to those of them around which the ratio is even.
func (d *Detector) findShade(changed *bitmap, low, high byte) {
	stride := d.stride()
	d.threshold(d.shaded, d.shade[d.origin:], low, high)
	d.shaded.and(changed)
	kernel.Slope(d.once[:d.Height*stride], d.shade[d.origin-stride:], stride)
	d.threshold(d.interior, d.once, 0, evenShade)
	d.interior.and(d.shaded)
	d.interior.erode(d.Scale())
}

// removeShadows clears each patch of even shade, with the penumbra around it.
func (d *Detector) removeShadows(changed *bitmap, scene *Scene) {
	d.findShade(changed, scene.darkest, kernel.ShadeUnit)
	if d.interior.count() == 0 {
		return
	}
	d.drop(d.interior, d.interior, func(r tally) bool { return r.area < 8*d.Scale()*d.Scale() })
	d.interior.dilate(4 * d.Scale())
	d.shaded.and(d.interior)
	// The rim that is left of a shadow is thin, and goes too.
	changed.remove(d.shaded)
	copy(d.shaded.bits, changed.bits)
	d.shaded.open(d.Scale())
	d.interior.dilate(d.Scale())
	d.interior.remove(d.shaded)
	changed.remove(d.interior)
}

// texture sums the products of two pictures' fine detail.
type texture struct{ n, first, second, both float64 }

func (t *texture) add(a, b float64) { t.merge(texture{1, a * a, b * b, a * b}) }

func (t *texture) merge(u texture) {
	t.n, t.first, t.second, t.both = t.n+u.n, t.first+u.first, t.second+u.second, t.both+u.both
}

func (t *texture) correlation() float64 { return t.both / math.Sqrt(t.first*t.second+1e-9) }

func (t *texture) same() bool { return t.correlation() >= 0.7 }

// brightness returns the mean colour of a pixel.
func (s Shape) brightness(picture []byte, x, y int) float64 {
	at := (y*s.Width + x) * s.Colours
	if s.Colours == 1 {
		return float64(picture[at])
	}
	return float64(int(picture[at])+int(picture[at+1])+int(picture[at+2])) / 3
}

// detail returns how far a pixel, at least reach from the picture's edge, stands out from those around it.
func (s Shape) detail(picture []byte, x, y, reach int) float64 {
	around := s.brightness(picture, x-reach, y) + s.brightness(picture, x+reach, y) +
		s.brightness(picture, x, y-reach) + s.brightness(picture, x, y+reach)
	return s.brightness(picture, x, y) - around/4
}

// eachInner visits the pixels of a run, at steps of the scale, that lie at least reach from the picture's edge.
func (s Shape) eachInner(r run, reach int, visit func(x int)) {
	if step := s.Scale(); r.y >= reach && r.y < s.Height-reach && r.y%step == 0 {
		for x := max(r.from, reach); x < min(r.to, s.Width-reach); x += step {
			visit(x)
		}
	}
}

const shadeBin = kernel.ShadeUnit / 16

// shadeCensus holds, for each ratio of brightness, the detail seen in even shade and the detail that a shadow would show.
type shadeCensus [kernel.ShadeUnit / shadeBin]texture

func (d *Detector) surveyShade(draft *Draft, frame, background []byte, scene *Scene) (census shadeCensus) {
	d.compare(frame, background, scene.noise, tolerance(background))
	d.threshold(draft.changed, d.smoothed(scoreCap), changedScore, 255)
	d.findShade(draft.changed, 1, kernel.ShadeUnit-1)
	d.find(d.interior)
	reach, stride := 2*d.Scale(), d.stride()
	for _, r := range d.runs {
		d.eachInner(r, reach, func(x int) {
			shade := d.shade[d.origin+r.y*stride+x]
			census[shade/shadeBin].add(d.detail(frame, x, r.y, reach), d.detail(background, x, r.y, reach)*float64(shade)/kernel.ShadeUnit)
		})
	}
	return census
}

// darkest returns the lowest common ratio at which the ground's detail still shows through, as it does in a shadow
// and not behind a dark object.
func (c *shadeCensus) darkest() byte {
	var all texture
	for _, t := range c {
		all.merge(t)
	}
	for bin, t := range c {
		if t.n > 0.05*all.n && t.both > 0.6*t.second && t.correlation() > max(0.2, 10/math.Sqrt(t.n)) {
			return min(softShadow, byte(bin*shadeBin))
		}
	}
	return softShadow
}
