package mask

import (
	"math/bits"
	"slices"
)

// run is the pixels from, …, to-1 of row y.
type run struct {
	y, from, to int
	// region is the index of the first run of the connected region that this one belongs to.
	region int
}

// regions is a bitmap's set pixels, as runs that are grouped by shared sides.
type regions struct {
	runs    []run
	tallies []tally
}

// tally is a region's size, and how much of it another bitmap has set.
type tally struct {
	area, marked int
	atEdge       bool
}

func (g *regions) find(b *bitmap) {
	g.runs = g.runs[:0]
	above := 0 // the first run that can still touch one in this row
	for y := range b.height {
		first, from, carry := len(g.runs), -1, uint64(0)
		for i, word := range b.row(y) {
			for turns := word ^ (word<<1 | carry); turns != 0; turns &= turns - 1 {
				if x := 64*i + bits.TrailingZeros64(turns); from < 0 {
					from = x
				} else {
					g.runs, from = append(g.runs, run{y, from, x, len(g.runs)}), -1
				}
			}
			carry = word >> 63
		}
		for here := first; above < first && here < len(g.runs); {
			upper, lower := g.runs[above], g.runs[here]
			if upper.from < lower.to && lower.from < upper.to {
				one, other := g.root(above), g.root(here)
				g.runs[max(one, other)].region = min(one, other)
			}
			if upper.to < lower.to {
				above++
			} else {
				here++
			}
		}
		above = first
	}
	for i := range g.runs {
		g.runs[i].region = g.runs[g.runs[i].region].region
	}
}

func (g *regions) root(i int) int {
	for g.runs[i].region != i {
		g.runs[i].region = g.runs[g.runs[i].region].region
		i = g.runs[i].region
	}
	return i
}

// drop clears each region of b for which unwanted holds.
func (g *regions) drop(b, marks *bitmap, unwanted func(tally) bool) {
	g.find(b)
	g.tallies = slices.Grow(g.tallies[:0], len(g.runs))[:len(g.runs)]
	clear(g.tallies)
	for _, r := range g.runs {
		t := &g.tallies[r.region]
		t.area += r.to - r.from
		t.marked += marks.countIn(r)
		t.atEdge = t.atEdge || r.y == 0 || r.y == b.height-1 || r.from == 0 || r.to == b.width
	}
	for _, r := range g.runs {
		if unwanted(g.tallies[r.region]) {
			b.flip(r)
		}
	}
}
