package plate

import (
	"slices"

	"github.com/tensift/tensift/video/internal/mask"
)

// longestPause is the number of frames after which an object that has not moved joins the background.
const longestPause = 9000

// mend copies from another picture wherever the plate holds an object that the other lacks, and allow agrees.
func (m *Model) mend(plate, other []byte, allow func(*mask.Ghost) bool) {
	shape := m.fitter.shape
	m.fitter.scene.Ghosts(plate, other, func(ghost *mask.Ghost) bool {
		if !allow(ghost) {
			return false
		}
		if m.Hidden == nil {
			m.Hidden = make([]byte, shape.Pixels())
		}
		ghost.Spans(func(from, to int) {
			copy(plate[from*shape.Colours:to*shape.Colours], other[from*shape.Colours:])
			for i := from; i < to; i++ {
				m.Hidden[i] = 1
			}
		})
		return true
	})
}

// inherit mends a plate from the window before, for an object that has stood through all the samples.
func (m *Model) inherit(plate []byte, last *Model, elapsed int) {
	before := m.fitter.picture()
	last.Render(0, before, plate)
	m.mend(plate, before, func(ghost *mask.Ghost) bool {
		held := elapsed
		if last.held != nil {
			pixels := ghost.Sample()
			held += int(last.held[pixels[len(pixels)/2]])
		}
		if held > longestPause || m.Rank()+last.Rank() > 2 && m.fitter.blownOut(ghost, append([][]byte{plate}, last.plates...)...) {
			return false
		}
		if m.held == nil {
			m.held = make([]uint16, m.fitter.shape.Pixels())
		}
		ghost.Spans(func(from, to int) {
			for i := from; i < to; i++ {
				m.held[i] = uint16(held)
			}
		})
		return true
	})
}

// witnessed reports whether several samples show the region as the picture does. The scene behind an object looks the
// same whenever it is seen, and someone who walks by does not.
func (f *Fitter) witnessed(ghost *mask.Ghost, picture, plate []byte, samples [][]byte, g group) bool {
	pixels, colours, witnesses := ghost.Sample(), f.shape.Colours, 0
	want := gather(nil, picture, pixels, colours)
	distance := func(values []byte) (sum int) {
		for i, value := range values {
			sum += max(int(value)-int(want[i]), int(want[i])-int(value))
		}
		return sum
	}
	gap := distance(gather(nil, plate, pixels, colours))
	for k, member := range g.members {
		if g.relight[k].weights[0][1] < 0.9 && f.blownOut(ghost, samples[member]) {
			continue
		}
		values := gather(nil, samples[member], pixels, colours)
		if g.relight[k].apply(values, values); 4*distance(values) < gap {
			witnesses++
		}
	}
	return witnesses >= min(smallestGroup, len(g.members)/4)
}

// blownOut reports whether most of the region is clipped in one of the pictures. It then looks smooth for want of range.
func (f *Fitter) blownOut(ghost *mask.Ghost, pictures ...[]byte) bool {
	return slices.ContainsFunc(pictures, func(picture []byte) bool {
		values := gather(nil, picture, ghost.Sample(), f.shape.Colours)
		return len(values) < 2*len(slices.DeleteFunc(values, func(value byte) bool { return value < brightest }))
	})
}
