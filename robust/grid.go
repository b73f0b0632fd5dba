package robust

import (
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/tensor"
)

// grid views a block as a matrix, whose rows are for the kernels.
type grid struct {
	tensor.Block
	// split is the first axis that runs along a row.
	split      int
	rows, cols int
}

// newGrid returns the view of a block that costs least.
func newGrid(b tensor.Block) grid {
	last := len(b.Shape) - 1
	g := grid{b, last, b.Len() / b.Shape[last], b.Shape[last]}
	for g.split > 0 {
		size := b.Shape[g.split-1]
		longer := grid{b, g.split - 1, g.rows / size, g.cols * size}
		if longer.cost() > g.cost() {
			break
		}
		g = longer
	}
	return g
}

// cost is that of setting up each row and each column, in the time of a multiply-add.
func (g grid) cost() int { return 1000*g.rows + 250*g.cols }

func times(a, b float64) float64 { return a * b }

// spread combines the numbers of a profile, from a first value, into one for each row and one for each column.
func (g grid) spread(p profile, first float64, combine func(a, b float64) float64, buf *tensor.Buffer) (rows, cols []float64) {
	values := buf.Take(g.rows + g.cols)
	rows, cols = values[:g.rows], values[g.rows:]
	fill := func(dst []float64, from, to int) {
		dst[0] = first
		for k, length := from, 1; k < to; k++ {
			numbers := p[k][g.Start[k]:][:g.Shape[k]]
			for a := length - 1; a >= 0; a-- {
				value := dst[a]
				for i, number := range numbers {
					dst[a*len(numbers)+i] = combine(value, number)
				}
			}
			length *= len(numbers)
		}
	}
	fill(rows, 0, g.split)
	fill(cols, g.split, len(g.Shape))
	return rows, cols
}

// multiplied stores the block's values times a profile in dst, and returns that.
func (g grid) multiplied(dst, values []float64, p profile, buf *tensor.Buffer) []float64 {
	rows, cols := g.spread(p, 1, times, buf)
	clear(dst)
	for i, number := range rows {
		row := dst[i*g.cols:][:g.cols]
		kernel.SubtractProduct(row, values[i*g.cols:], cols)
		kernel.Scale(row, -number, row)
	}
	return dst
}

// margins turns sums over the rows and over the columns into sums over each slice of the block.
func (g grid) margins(rows, cols []float64) profile {
	sums := make(profile, len(g.Shape))
	for k, size := range g.Shape {
		values, inner := cols, tensor.Len(g.Shape[k+1:])
		if k < g.split {
			values, inner = rows, inner/g.cols
		}
		if len(values) == size {
			sums[k] = slices.Clone(values)
			continue
		}
		sums[k] = make([]float64, size)
		for at, i := 0, 0; at < len(values); at, i = at+inner, (i+1)%size {
			for _, value := range values[at : at+inner] {
				sums[k][i] += value
			}
		}
	}
	return sums
}

// add adds the margins of a block with the given start.
func (p profile) add(start []int, margins profile) {
	for k, sums := range margins {
		kernel.AddScaled(p[k][start[k]:][:len(sums)], 1, sums)
	}
}

func zeros(shape []int) profile { return build(shape, func(int, int) float64 { return 0 }) }
