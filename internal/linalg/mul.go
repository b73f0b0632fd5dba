package linalg

import (
	"context"
	"fmt"
	"sync"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
)

// Product returns A·B as a new row-major matrix.
func Product(a, b Matrix) Matrix {
	c := New(a.Rows, b.Cols)
	Mul(c, a, b)
	return c
}

// Mul sets C to A·B, on one thread. Any of them may be a transposed view; C must not overlap the others.
func Mul(c, a, b Matrix) { multiply(c, a, b, false) }

// MulAdd adds A·B to C, as Mul would compute it.
func MulAdd(c, a, b Matrix) { multiply(c, a, b, true) }

// ParallelMul is Mul on the context's threads.
func ParallelMul(ctx context.Context, c, a, b Matrix) error {
	const taskFlops, leastSide = 1 << 22, 192
	if c.Rows < c.Cols {
		c, a, b = c.T(), b.T(), a.T()
	}
	rows := (taskFlops/max(1, c.Cols*a.Cols)/leastSide + 1) * leastSide
	return parallel.Ranges(ctx, c.Rows, rows, func(_, from, to int) error {
		Mul(c.RowRange(from, to), a.RowRange(from, to), b)
		return nil
	})
}

// Block sizes: a depth × tile panel of B fills the first cache, and rows × depth of A stays in the second.
const (
	blockDepth = 128
	blockRows  = 384
	blockCols  = 512
	innerDepth = 1024
)

// scratch holds a rearranged operand or a block of the result.
var scratch = sync.Pool{New: func() any { return new([]float64) }}

func borrow(rows, cols int) (Matrix, *[]float64) {
	held := scratch.Get().(*[]float64)
	if len(*held) < rows*cols {
		*held = make([]float64, rows*cols)
	}
	return From(rows, cols, *held), held
}

// multiply takes the cheapest of three routes: vectors along C's rows, along its columns, or along the depth.
func multiply(c, a, b Matrix, add bool) {
	if a.Cols != b.Rows || c.Rows != a.Rows || c.Cols != b.Cols {
		panic(fmt.Sprintf("linalg: %d×%d is not %d×%d times %d×%d", c.Rows, c.Cols, a.Rows, a.Cols, b.Rows, b.Cols))
	}
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		if !add {
			c.Copy(Matrix{Rows: c.Rows, Cols: c.Cols, Data: []float64{0}})
		}
		return
	}
	if !c.rowsContiguous() {
		c, a, b = c.T(), b.T(), a.T()
	}
	byRows, byColumns := outerCost(c, b), outerCost(c.T(), a.T())
	switch {
	case innerCost(c, a, b) < min(byRows, byColumns):
		byInner(c, a, b, add)
	case byColumns < byRows:
		byOuter(c.T(), b.T(), a.T(), add)
	default:
		byOuter(c, a, b, add)
	}
}

// Costs are in multiply-add instructions. Moving one value across strides costs about moveCost of them.
const moveCost = 3

func rearrangeCost(m Matrix) int {
	if m.rowsContiguous() {
		return 0
	}
	return moveCost * m.Rows * m.Cols
}

func outerCost(c, b Matrix) int {
	vectors := (c.Cols-1)/kernel.Lanes() + 1
	return c.Rows*b.Rows*max(2*vectors, 3)/2 + rearrangeCost(b) + rearrangeCost(c)
}

func innerCost(c, a, b Matrix) int {
	const sumLanes = 8
	return c.Rows*c.Cols*(a.Cols/kernel.Lanes()*5/4+sumLanes) + rearrangeCost(a) + rearrangeCost(b.T()) + rearrangeCost(c)
}

func product(c, a, b Matrix, add bool) kernel.Product {
	return kernel.Product{M: c.Rows, N: c.Cols, K: a.Cols, C: c.Data, A: a.Data, B: b.Data, LdC: c.RowStride,
		ARow: a.RowStride, ACol: a.ColStride, BRow: b.RowStride, BCol: b.ColStride, Add: add}
}

// withRows passes m to use, or a copy of it if its rows are not contiguous.
func withRows(m Matrix, use func(m Matrix)) {
	if m.rowsContiguous() {
		use(m)
		return
	}
	copied, held := borrow(m.Rows, m.Cols)
	copied.Copy(m)
	use(copied)
	scratch.Put(held)
}

// overBlocks passes compute each block of C, with contiguous rows, and the matching parts of A and B.
func overBlocks(c, a, b Matrix, rows, cols int, compute func(c, a, b Matrix)) {
	for j := 0; j < c.Cols; j += cols {
		for i := 0; i < c.Rows; i += rows {
			right, bottom := min(j+cols, c.Cols), min(i+rows, c.Rows)
			block := c.RowRange(i, bottom).ColRange(j, right)
			withRows(block, func(part Matrix) {
				compute(part, a.RowRange(i, bottom), b.ColRange(j, right))
				if !block.rowsContiguous() {
					block.Copy(part)
				}
			})
		}
	}
}

func byOuter(c, a, b Matrix, add bool) {
	overBlocks(c, a, b, blockRows, blockCols, func(c, a, b Matrix) {
		for k := 0; k < a.Cols; k += blockDepth {
			end := min(k+blockDepth, a.Cols)
			withRows(b.RowRange(k, end), func(b Matrix) {
				p := product(c, a.ColRange(k, end), b, add || k > 0)
				p.Outer()
			})
		}
	})
}

func byInner(c, a, b Matrix, add bool) {
	overBlocks(c, a, b, 48, 48, func(c, a, b Matrix) {
		for k := 0; k < a.Cols; k += innerDepth {
			end := min(k+innerDepth, a.Cols)
			withRows(a.ColRange(k, end), func(a Matrix) {
				withRows(b.RowRange(k, end).T(), func(bt Matrix) {
					p := product(c, a, bt.T(), add || k > 0)
					p.Inner()
				})
			})
		}
	})
}

// AddGram adds A·Aᵀ to the lower triangle of C, at about half the cost of MulAdd. It may change the rest of C.
func AddGram(c, a Matrix) {
	const strip = 32
	if a.Rows <= strip {
		MulAdd(c, a, a.T())
		return
	}
	for k := 0; k < a.Cols; k += blockDepth {
		withRows(a.ColRange(k, min(k+blockDepth, a.Cols)).T(), func(at Matrix) {
			for j := 0; j < a.Rows; j += strip {
				end := min(j+strip, a.Rows)
				p := product(c.RowRange(j, a.Rows).ColRange(j, end), at.ColRange(j, a.Rows).T(), at.ColRange(j, end), true)
				p.Outer()
			}
		})
	}
}
