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
func Mul(c, a, b Matrix) { multiply(&c, &a, &b, false) }

// MulAdd adds A·B to C, as Mul would compute it.
func MulAdd(c, a, b Matrix) { multiply(&c, &a, &b, true) }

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
	const aligned = 4096 // an allocation this large starts on a cache line
	held := scratch.Get().(*[]float64)
	if len(*held) < rows*cols {
		*held = make([]float64, max(rows*cols, aligned))
	}
	return From(rows, cols, *held), held
}

// job is a product whose result may have any strides. It is changed in place, since copies would cost more than
// a small product does.
type job struct {
	kernel.Product
	cCol int
}

// multiply takes the cheapest of three routes: vectors along C's rows, along its columns, or along the depth.
func multiply(c, a, b *Matrix, add bool) {
	if a.Cols != b.Rows || c.Rows != a.Rows || c.Cols != b.Cols {
		panic(fmt.Sprintf("linalg: %d×%d is not %d×%d times %d×%d", c.Rows, c.Cols, a.Rows, a.Cols, b.Rows, b.Cols))
	}
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		if !add {
			c.Copy(Matrix{Rows: c.Rows, Cols: c.Cols, Data: []float64{0}})
		}
		return
	}
	var p job
	p.M, p.N, p.K, p.C, p.A, p.B, p.Add = c.Rows, c.Cols, a.Cols, c.Data, a.Data, b.Data, add
	p.LdC, p.cCol, p.ARow, p.ACol, p.BRow, p.BCol = c.RowStride, c.ColStride, a.RowStride, a.ColStride, b.RowStride, b.ColStride
	if p.M == 1 {
		p.LdC, p.ARow = 1, 1
	}
	if p.N == 1 {
		p.cCol, p.BCol = 1, 1
	}
	if p.K == 1 {
		p.ACol, p.BRow = 1, 1
	}
	if p.cCol != 1 {
		p.transpose()
	}
	const tiny = 128
	if p.cCol == 1 && p.BCol == 1 && p.M*p.K <= tiny {
		p.Outer()
		return
	}
	byRows, byColumns := outerCost(p.M, p.N, p.K, p.BCol, p.cCol), outerCost(p.N, p.M, p.K, p.ARow, p.LdC)
	if p.innerCost() < min(byRows, byColumns) {
		p.inBlocks(48, 48, innerDepth, true)
		return
	}
	if byColumns < byRows {
		p.transpose()
	}
	p.inBlocks(blockRows, blockCols, p.outerDepth(), false)
}

func (p *job) transpose() {
	p.M, p.N, p.A, p.B, p.LdC, p.cCol = p.N, p.M, p.B, p.A, p.cCol, p.LdC
	p.ARow, p.ACol, p.BRow, p.BCol = p.BCol, p.BRow, p.ACol, p.ARow
}

// outerDepth suits a thin product to its large operand, which may come straight from memory.
func (p *job) outerDepth() int {
	const thin, streams = 16, 16
	switch {
	case p.N <= thin && p.ACol == 1:
		return 4 * blockDepth // long stretches of A's rows
	case p.N <= thin && p.ACol >= blockDepth && p.M >= blockDepth, p.M <= thin && p.N >= blockDepth && p.BCol == 1:
		return streams // no more rows at once than the processor fetches ahead
	}
	return blockDepth
}

// Costs are in multiply-add instructions. moveCost is that of making the lines of a matrix contiguous.
func moveCost(entries, stride int) int {
	if stride == 1 {
		return 0
	}
	return 2*entries + 50
}

func outerCost(m, n, k, bCol, cCol int) int {
	return m*k*max(2*kernel.Vectors(n)+kernel.RowCost(), 3)/2 + moveCost(k*n, bCol) + moveCost(m*n, cCol)
}

func (p *job) innerCost() int {
	const sumLanes = 8
	return p.M*p.N*(kernel.Vectors(p.K)*9/8+sumLanes) + moveCost(p.M*p.K, p.ACol) + moveCost(p.K*p.N, p.BRow) + moveCost(p.M*p.N, p.cCol)
}

// inBlocks runs the inner or the outer kernel on blocks of at most the given size, copying those whose strides it cannot take.
func (p *job) inBlocks(rows, cols, depth int, inner bool) {
	var held [3]*[]float64
	// contiguous returns the storage and row stride of a block, or of its copy in scratch space.
	contiguous := func(slot, rows, cols, rowStride, colStride int, data []float64, keep bool) ([]float64, int) {
		if colStride == 1 {
			return data, rowStride
		}
		if held[slot] != nil {
			scratch.Put(held[slot])
		}
		var copied Matrix
		if copied, held[slot] = borrow(rows, cols); keep {
			copied.Copy(Matrix{rows, cols, rowStride, colStride, data})
		}
		return copied.Data, cols
	}
	var q kernel.Product
	q.ARow, q.ACol, q.BRow, q.BCol = p.ARow, p.ACol, 1, 1
	for j := 0; j < p.N; j += cols {
		for i := 0; i < p.M; i += rows {
			q.M, q.N = min(rows, p.M-i), min(cols, p.N-j)
			c := p.C[i*p.LdC+j*p.cCol:]
			q.C, q.LdC = contiguous(0, q.M, q.N, p.LdC, p.cCol, c, p.Add)
			for k := 0; k < p.K; k += depth {
				q.K, q.A, q.Add = min(depth, p.K-k), p.A[i*p.ARow+k*p.ACol:], p.Add || k > 0
				if b := p.B[k*p.BRow+j*p.BCol:]; inner {
					q.A, q.ARow = contiguous(1, q.M, q.K, p.ARow, p.ACol, q.A, true)
					q.B, q.BCol = contiguous(2, q.N, q.K, p.BCol, p.BRow, b, true)
					q.ACol = 1
					q.Inner()
				} else {
					q.B, q.BRow = contiguous(2, q.K, q.N, p.BRow, p.BCol, b, true)
					outerPacked(&q)
				}
			}
			if p.cCol != 1 {
				Matrix{q.M, q.N, p.LdC, p.cCol, c}.Copy(From(q.M, q.N, q.C))
			}
		}
	}
	for _, buffer := range held {
		if buffer != nil {
			scratch.Put(buffer)
		}
	}
}

// outerPacked is Outer, on a compact copy of each strip of B where enough rows of A use it to pay for the copy.
func outerPacked(p *kernel.Product) {
	const leastRows, leastEntries = 96, 4096
	width := kernel.TileColumns()
	if p.M < leastRows || p.K*p.N <= leastEntries || p.BRow <= width {
		p.Outer()
		return
	}
	strip, held := borrow(p.K, width)
	q := *p
	q.B, q.BRow = strip.Data, width
	for j := 0; j < p.N; j += width {
		q.C, q.N = p.C[j:], min(width, p.N-j)
		for k := range p.K {
			copy(strip.Data[k*width:], p.B[k*p.BRow+j:][:q.N])
		}
		q.Outer()
	}
	scratch.Put(held)
}

// AddGram adds A·Aᵀ to the lower triangle of the row-major C, at about half the cost of MulAdd.
// It may change the rest of C.
func AddGram(c, a Matrix) {
	const strip = 32
	if a.Rows <= strip {
		MulAdd(c, a, a.T())
		return
	}
	// Strides of a power of two would crowd the rows into a few sets of the cache, so the copy is padded.
	packed, held := borrow(min(blockDepth, a.Cols), (a.Rows+7)/8*8|8)
	defer scratch.Put(held)
	for k := 0; k < a.Cols; k += blockDepth {
		at := a.ColRange(k, min(k+blockDepth, a.Cols)).T()
		packed.RowRange(0, at.Rows).ColRange(0, at.Cols).Copy(at)
		for j := 0; j < a.Rows; j += strip {
			p := kernel.Product{M: a.Rows - j, N: min(strip, a.Rows-j), K: at.Rows, Add: true, C: c.Data[j*c.RowStride+j:], LdC: c.RowStride,
				A: packed.Data[j:], ARow: 1, ACol: packed.Cols, B: packed.Data[j:], BRow: packed.Cols, BCol: 1}
			p.Outer()
		}
	}
}
