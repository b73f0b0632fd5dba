package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tensift/tensift/tensor"
)

// plane lays some axes out as an image or, if there is only one, as a curve.
type plane struct {
	// Several axes on one side count in C order. channels is empty, or the axis of red, green and blue.
	rows, columns, channels []int
	// indices holds, for each axis of the input, those that are shown: all but 0 are left out of the other axes.
	indices [][]int
	// picture is set for photographs, which are shown in grey or in their own colours.
	picture bool
}

// plane lays out the given axes, with at most limit entries on a side.
func (f Fit) plane(axes []int, limit int) plane {
	p := plane{indices: slices.Repeat([][]int{{0}}, len(f.Shape))}
	if long := slices.DeleteFunc(slices.Clone(axes), func(k int) bool { return f.Shape[k] == 1 }); len(long) > 0 {
		axes = long
	}
	p.picture = f.arePixels(axes)
	if p.picture && len(axes) == 3 {
		axes, p.channels, p.indices[axes[2]] = axes[:2], axes[2:], tensor.Count(3)
	}
	cut := halve(tensor.Permute(f.Shape, axes))
	if p.rows, p.columns = axes[:cut], axes[cut:]; cut == 0 {
		limit = mostPoints
	}
	for _, side := range [][]int{p.rows, p.columns} {
		for i, step := range thin(tensor.Permute(f.Shape, side), limit) {
			p.indices[side[i]] = every(f.Shape[side[i]], step)
		}
	}
	return p
}

// arePixels reports whether axes are the height, the width and any channels of images that are the samples.
func (f Fit) arePixels(axes []int) bool {
	if len(axes) != 2 && (len(axes) != 3 || f.Shape[axes[2]] != 3) || slices.Contains(axes, f.SampleAxis) {
		return false
	}
	merged := slices.ContainsFunc(f.Axes, func(group []int) bool { return slices.Equal(group, axes) })
	return f.Meta.Images && axes[0] > 0 || f.Meta.Depth == tensor.Uint8 && (merged || len(axes) == 3)
}

func (p plane) count(axes []int) int { return tensor.Len(lengths(tensor.Permute(p.indices, axes))) }

func (p plane) axes() []int { return slices.Concat(p.rows, p.columns, p.channels) }

func (p plane) canvas() canvas {
	return canvas{width: p.count(p.columns), height: p.count(p.rows), channels: p.count(p.channels), picture: p.picture}
}

// aspect returns the width over the height at which to show a plane. Only pictures need square pixels.
func (f Fit) aspect(p plane) float64 {
	ratio := float64(tensor.Len(tensor.Permute(f.Shape, p.columns))) / float64(tensor.Len(tensor.Permute(f.Shape, p.rows)))
	if p.picture {
		return min(max(ratio, 0.5), 4)
	}
	return min(max(ratio, 1), 1.6)
}

// side names one side of a plane, and marks indices of its slowest axis.
func (f Fit) side(p plane, axes []int) side {
	if len(axes) == 0 {
		return side{}
	}
	s, shown := side{Name: f.axesName(axes)}, p.indices[axes[0]]
	if len(p.rows) == 0 {
		s.Indices = shown
		return s
	}
	size, span, half := f.Shape[axes[0]], 1.0, 0.5/float64(p.count(axes))
	if len(shown) > 1 {
		span = float64(len(shown) * shown[1])
	}
	for _, i := range every(min(size, int(span)), roundStep(size)) {
		s.Ticks = append(s.Ticks, tick{min(float64(i)/span+half, 1), cmp.Or(clip(f.label(axes[0], i), 10), strconv.Itoa(i))})
	}
	return s
}

// roundStep returns the round step that puts at most five ticks on n indices.
func roundStep(n int) int {
	for power := 1; ; power *= 10 {
		for _, step := range []int{power, 2 * power, 5 * power} {
			if 5*step >= n {
				return step
			}
		}
	}
}

func (f Fit) axesName(axes []int) string {
	names := make([]string, len(axes))
	for i, k := range axes {
		names[i] = f.axisName(k)
	}
	return clip(strings.Join(names, " × "), longestLabel)
}

// thinning says which entries a plane leaves out.
func (f Fit) thinning(p plane) string {
	shown, all := p.count(p.axes()), tensor.Len(tensor.Permute(f.Shape, p.axes()))
	if shown == all {
		return ""
	}
	return fmt.Sprintf(" Each shows an even grid of %d of its %d entries.", shown, all)
}
