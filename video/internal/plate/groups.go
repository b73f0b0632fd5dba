package plate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video/internal/mask"
)

const (
	maxRank = 6
	// Light is judged at maxProbes pixels. A lone plate needs only the first fewProbes.
	maxProbes, fewProbes = 1024, 384
	// A plate is the median of at least smallestGroup samples.
	smallestGroup = 3
	// visible is the smallest misfit, in grey levels, that calls for another plate.
	visible = 6
)

// probes lists maxProbes pixels that cover the picture evenly, as does any leading part of them, and then a near
// neighbour of each.
func probes(s mask.Shape) []int {
	const plastic = 1.324717957244746 // its powers give a two-dimensional golden sequence
	pixels, reach := make([]int, 2*maxProbes), 3*s.Scale()
	for i := range maxProbes {
		_, u := math.Modf(0.5 + float64(i)/plastic)
		_, v := math.Modf(0.5 + float64(i)/(plastic*plastic))
		x, y := int(u*float64(s.Width)), int(v*float64(s.Height))
		pixels[i], pixels[maxProbes+i] = y*s.Width+x, min(y+reach, s.Height-1)*s.Width+min(x+reach, s.Width-1)
	}
	return pixels
}

func gather(dst, frame []byte, pixels []int, colours int) []byte {
	for _, p := range pixels {
		if colours == 1 {
			dst = append(dst, frame[p])
		} else {
			dst = append(dst, frame[3*p], frame[3*p+1], frame[3*p+2])
		}
	}
	return dst
}

// group is samples that differ only in gain and offset.
type group struct {
	members []int
	// relight brings each member to the light of the plate, whose values at the probes are probed.
	relight []light
	probed  []byte
}

// grouping sorts samples by their light, looking only at the probes.
type grouping struct {
	*regression
	colours int
	samples [][]byte
}

func (g *grouping) newGroup(members []int) group {
	plate, rows := make([]byte, len(g.samples[0])), tensor.Permute(g.samples, members)
	kernel.Select(plate, rows, len(rows)/2)
	made, d := group{probed: plate}, newDesign(g.colours, fewProbes, plate)
	rows = nil
	for _, i := range members {
		if l := g.fit(d, g.samples[i]); slices.Min(l.weights[0][:]) > dimmest {
			relit := make([]byte, len(plate))
			l.inverse().apply(relit, g.samples[i])
			made.members, made.relight, rows = append(made.members, i), append(made.relight, l.inverse()), append(rows, relit)
		}
	}
	if 2*len(rows) < len(members) { // a picture without contrast, or no fixed scene at all
		return group{members, slices.Repeat([]light{{weights: []kernel.Weights{{1, 1, 1}}}}, len(members)), plate}
	}
	kernel.Select(plate, rows, len(rows)/2)
	return made
}

func probedPlates(groups []group) (plates [][]byte) {
	for _, each := range groups {
		plates = append(plates, each.probed)
	}
	return plates
}

// split starts from one group, and takes out another for as long as some samples share a change of light that the
// plates so far cannot make.
func (g *grouping) split() []group {
	parts := [][]int{tensor.Count(len(g.samples))}
	groups := []group{g.newGroup(parts[0])}
	for range 2 * maxRank {
		members := g.nextLight(probedPlates(groups))
		if members == nil {
			break
		}
		var rest [][]int
		for _, part := range parts {
			part = slices.DeleteFunc(slices.Clone(part), func(i int) bool { return slices.Contains(members, i) })
			if len(part) >= smallestGroup {
				rest = append(rest, part)
			}
		}
		if len(rest) == 0 || len(rest) == maxRank {
			break
		}
		parts, groups = append(rest, members), nil
		for _, part := range parts {
			groups = append(groups, g.newGroup(part))
		}
	}
	return groups
}

// signature marks the probes at which a sample is brighter than its fit, and then those at which it is darker.
type signature [2 * maxProbes / 64]uint64

func (g *grouping) signature(d design, sample []byte) (s signature) {
	g.fit(d, sample)
	limit := max(visible, 3*min(g.scale, visible))
	for i, misfit := range g.misfit {
		if misfit > limit*limit {
			darker := g.residual[g.colours/2][i] < 0
			if darker && slices.Max(sample[i*g.colours:][:g.colours]) >= brightest {
				continue // the fit is clipped in the same way
			}
			at := i / 64
			if darker {
				at += maxProbes / 64
			}
			s[at] |= 1 << (i % 64)
		}
	}
	return s
}

func (s *signature) overlap(t *signature) (n int) {
	for i, word := range s {
		n += bits.OnesCount64(word & t[i])
	}
	return n
}

// nextLight returns samples that misfit in the same way because of their light, or nil.
func (g *grouping) nextLight(plates [][]byte) []int {
	n := len(g.samples)
	if n < 2*smallestGroup {
		return nil
	}
	signatures, overlaps, shared := make([]signature, n), make([][]int, n), make([]int, n)
	d := newDesign(g.colours, maxProbes, plates...)
	for i, sample := range g.samples {
		signatures[i] = g.signature(d, sample)
	}
	for i := range n {
		for j := range n {
			overlaps[i] = append(overlaps[i], signatures[i].overlap(&signatures[j]))
		}
		shared[i] = slices.Sorted(slices.Values(overlaps[i]))[n-smallestGroup]
	}
	for range 4 {
		most := slices.Max(shared)
		if most < maxProbes/100 {
			break
		}
		var members []int
		for j, overlap := range overlaps[slices.Index(shared, most)] {
			if 3*overlap >= 2*most {
				members, shared[j] = append(members, j), 0
			}
		}
		if g.isLight(plates, g.newGroup(members).probed) {
			return members
		}
	}
	return nil
}

// isLight tells a new light or a new scene from an object that stays and from leaves that sway. What the present plates
// miss of it must fill much of the picture, or be lost to clipping in brighter samples, or be smooth and keep the detail.
func (g *grouping) isLight(plates [][]byte, plate []byte) bool {
	fitted := make([]byte, len(plate))
	g.fit(newDesign(g.colours, maxProbes, plates...), plate).apply(fitted, plates...)
	miss := func(at int) float64 { return float64(plate[at]) - float64(fitted[at]) }
	own := total(plate)
	brighter := slices.DeleteFunc(slices.Clone(g.samples), func(s []byte) bool { return 10*total(s) < 11*own })
	var missed, lost int
	var detail, fittedDetail []float64
	for probe := range maxProbes {
		i := probe * g.colours // and then the colour that misses most
		for at := i + 1; at < (probe+1)*g.colours; at++ {
			if math.Abs(miss(at)) > math.Abs(miss(i)) {
				i = at
			}
		}
		if math.Abs(miss(i)) <= visible+0.03*float64(plate[i]) {
			continue
		}
		missed++
		if slices.ContainsFunc(brighter, func(s []byte) bool { return s[i] >= brightest }) {
			lost++
		}
		if j := maxProbes*g.colours + i; miss(j)/miss(i) > 0.5 {
			detail, fittedDetail = append(detail, float64(plate[i])-float64(plate[j])), append(fittedDetail, float64(fitted[i])-float64(fitted[j]))
		}
	}
	return missed > maxProbes*2/5 || missed >= maxProbes/100 && 3*lost > missed ||
		len(detail) >= max(maxProbes/40, missed*3/5) && mask.SameDetail(detail, fittedDetail)
}

func total(values []byte) (sum int) {
	for _, value := range values {
		sum += int(value)
	}
	return sum
}
