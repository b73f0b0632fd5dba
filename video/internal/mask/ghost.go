package mask

import (
	"math"

	"github.com/tensift/tensift/internal/kernel"
)

// Ghost is a region where a picture of the empty scene holds an object that another picture lacks.
type Ghost struct {
	shape Shape
	runs  []run
}

// Sample returns the indices of some pixels from all over the region.
func (g *Ghost) Sample() (pixels []int) {
	for i := 0; i < len(g.runs); i += len(g.runs)/48 + 1 {
		r := g.runs[i]
		for x := r.from + (r.to-r.from)/8; x < r.to; x += (r.to-r.from)/4 + 1 {
			pixels = append(pixels, r.y*g.shape.Width+x)
		}
	}
	return pixels
}

// Spans visits stretches of pixel indices, from, …, to-1, that cover the region and its blurred rim. They may overlap.
func (g *Ghost) Spans(visit func(from, to int)) {
	s, rim := g.shape, 2*g.shape.Scale()
	for _, r := range g.runs {
		for y := max(r.y-rim, 0); y <= min(r.y+rim, s.Height-1); y++ {
			visit(y*s.Width+max(r.from-rim, 0), y*s.Width+min(r.to+rim, s.Width))
		}
	}
}

// outline sums how strongly two pictures change across the border of a region where they differ.
type outline struct {
	Ghost
	points       int
	plate, other float64
	inside       texture
}

// isGhost asks for a clearer difference from a short border, which chance can make smooth.
func (o *outline) isGhost(scale int) bool {
	return o.points >= 24*scale && o.other < (0.85-2.5*math.Sqrt(float64(scale)/float64(o.points)))*o.plate && !o.inside.same()
}

// Ghosts compares two pictures of one scene in one light. Where they differ, the one that holds an object has an edge
// along the region's border, while the other runs on smoothly; how long the object stayed plays no part. Where both show
// the same detail inside, the difference is one of light, and no ghost.
//
// mend receives each ghost, and reports whether it changed the plate.
func (s *Scene) Ghosts(plate, other []byte, mend func(*Ghost) bool) {
	d, t := s.worker(0), tolerance(plate)
	look := func(t kernel.Tolerance) (mended bool) {
		d.compare(other, plate, s.zeros, t)
		for _, ghost := range d.ghosts(plate, other) {
			mended = mend(ghost) || mended
		}
		return mended
	}
	fine := kernel.Tolerance{Floor: t.Floor, Darker: t.Brighter, Brighter: t.Brighter, Colour: 1}
	look(fine)
	// A coarse look parts objects that a shadow or a change of light has joined. It leaves their faint parts.
	if len(d.runs) > 0 && look(kernel.Tolerance{Floor: 4 * t.Floor, Darker: 0.1, Brighter: 0.2, Colour: 2}) {
		look(fine)
	}
}

func (d *surveyor) ghosts(plate, other []byte) (ghosts []*Ghost) {
	differ, scale := d.draft.changed, d.Scale()
	d.threshold(differ, d.smoothed(scoreCap), changedScore, 255)
	if 2*differ.count() > d.Pixels() {
		return nil // another scene
	}
	differ.close(2 * scale)
	d.find(differ)
	outlines, reach := map[int]*outline{}, 2*scale
	for _, r := range d.runs {
		o := outlines[r.region]
		if o == nil {
			o = &outline{Ghost: Ghost{shape: d.Shape}}
			outlines[r.region] = o
		}
		o.runs = append(o.runs, r)
		cross := func(x, dx, dy int) {
			if min(x, r.y, d.Width-1-x, d.Height-1-r.y) >= reach && !differ.at(x+dx, r.y+dy) {
				o.points++
				o.plate += d.step(plate, x, r.y, dx*reach, dy*reach)
				o.other += d.step(other, x, r.y, dx*reach, dy*reach)
			}
		}
		cross(r.from, -1, 0)
		cross(r.to-1, 1, 0)
		for x := r.from; x < r.to; x++ {
			cross(x, 0, -1)
			cross(x, 0, 1)
		}
		d.eachInner(r, 2*reach, func(x int) {
			if differ.at(x-2*reach, r.y) && differ.at(x+2*reach, r.y) && differ.at(x, r.y-2*reach) && differ.at(x, r.y+2*reach) {
				o.inside.add(d.detail(plate, x, r.y, reach), d.detail(other, x, r.y, reach))
			}
		})
	}
	for i := range d.runs {
		if o := outlines[i]; o != nil && o.isGhost(scale) {
			ghosts = append(ghosts, &o.Ghost)
		}
	}
	return ghosts
}

// step returns the size of the change between the pixels on either side of one. The root keeps a few strong edges of
// the scene itself from deciding.
func (s Shape) step(picture []byte, x, y, dx, dy int) float64 {
	at, offset, sum := (y*s.Width+x)*s.Colours, (dy*s.Width+dx)*s.Colours, 0
	for i := at; i < at+s.Colours; i++ {
		d := int(picture[i+offset]) - int(picture[i-offset])
		sum += max(d, -d)
	}
	return math.Sqrt(float64(sum))
}

// SameDetail reports whether paired differences between nearby pixels of two pictures show the same texture.
func SameDetail(a, b []float64) bool {
	var t texture
	for i := range a {
		t.add(a[i], b[i])
	}
	return t.same()
}
