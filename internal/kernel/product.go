package kernel

// Product is C = A·B, or C += A·B, for an M×K matrix A and a K×N matrix B. All three sizes are positive.
// Rows of C are contiguous, LdC apart. Entry (i, p) of A is A[i*ARow+p*ACol], and likewise for B.
type Product struct {
	M, N, K    int
	C, A, B    []float64
	LdC        int
	ARow, ACol int
	BRow, BCol int
	Add        bool
}

const tileRows = 6

var (
	// outerTiles[level][rows-1][vectors-1] computes count tiles of C, moving each matrix on by its Next between them.
	outerTiles versions[[tileRows][4]func(c, a, b *float64, ldc, aRow, aCol, ldb, depth, lastLanes, add, count, cNext, aNext, bNext int)]
	// innerTiles[level][rows-1][cols-1] adds dot products of whole vectors and lastLanes more to count tiles down C.
	innerTiles versions[[4][4]func(c, a, b *float64, ldc, lda, ldb, whole, lastLanes, count int)]
)

// TileColumns returns the width of B that Outer works on at a time.
func TileColumns() int { return [levels]int{256, 8, 32}[level] }

// Vectors returns the number of vectors that n values take.
func Vectors(n int) int { return (n-1)>>[levels]uint8{0, 2, 3}[level] + 1 }

// RowCost is what Outer spends on starting a row of B, in halves of a multiply-add instruction.
func RowCost() int { return [levels]int{12, 0, 0}[level] }

// checkBounds panics unless the slices hold the matrices, since assembly checks nothing.
func (p *Product) checkBounds() {
	_ = p.C[(p.M-1)*p.LdC+p.N-1]
	_ = p.A[(p.M-1)*p.ARow+(p.K-1)*p.ACol]
	_ = p.B[(p.K-1)*p.BRow+(p.N-1)*p.BCol]
}

// Outer computes the product with vectors along the rows of B, so BCol must be 1. It does no cache blocking.
func (p *Product) Outer() {
	p.checkBounds()
	if level == Portable {
		p.outerPortable()
		return
	}
	width := TileColumns()
	if p.M <= tileRows && p.N <= width {
		p.outerRun(0, 0, 1, 0, 0, 0)
		return
	}
	across, down := p.N/width, p.M/tileRows
	// Go along rows, so that stores are consecutive, when all of B stays in the first cache.
	if across > 1 && (down == 0 || p.K*p.N <= 4096) {
		for i := 0; i < p.M; i += tileRows {
			p.outerRun(i, 0, across, width, 0, width)
		}
	} else {
		across = 0
	}
	for j := across * width; j < p.N; j += width {
		if down > 0 {
			p.outerRun(0, j, down, tileRows*p.LdC, tileRows*p.ARow, 0)
		}
		if down*tileRows < p.M {
			p.outerRun(down*tileRows, j, 1, 0, 0, 0)
		}
	}
}

// outerRun computes count equal tiles, starting with the one whose corner is (i, j).
func (p *Product) outerRun(i, j, count, cNext, aNext, bNext int) {
	lanes, cols, add := Lanes(), min(TileColumns(), p.N-j), 0
	if p.Add {
		add = 1
	}
	whole := Vectors(cols) - 1
	outerTiles[level][min(tileRows, p.M-i)-1][whole](&p.C[i*p.LdC+j], &p.A[i*p.ARow], &p.B[j],
		p.LdC, p.ARow, p.ACol, p.BRow, p.K, cols-whole*lanes, add, count, cNext, aNext, bNext)
}

func (p *Product) clearUnlessAdding() {
	for i := 0; i < p.M && !p.Add; i++ {
		clear(p.C[i*p.LdC:][:p.N])
	}
}

// Inner computes the product as dot products, so ACol and BRow must be 1. It suits a long K.
func (p *Product) Inner() {
	p.checkBounds()
	p.clearUnlessAdding()
	if level == Portable {
		p.innerPortable()
		return
	}
	side, whole, lastLanes := [levels]int{0, 3, 4}[level], p.K/Lanes(), p.K%Lanes()
	down, left := p.M/side, p.M%side
	for j := 0; j < p.N; j += side {
		cols, b := min(side, p.N-j), &p.B[j*p.BCol]
		if down > 0 {
			innerTiles[level][side-1][cols-1](&p.C[j], &p.A[0], b, p.LdC, p.ARow, p.BCol, whole, lastLanes, down)
		}
		if i := down * side; left > 0 {
			innerTiles[level][left-1][cols-1](&p.C[i*p.LdC+j], &p.A[i*p.ARow], b, p.LdC, p.ARow, p.BCol, whole, lastLanes, 1)
		}
	}
}

// MixRows sets dst to Σ weights[i]·rowᵢ, where the rows, each as long as dst, follow each other in rows.
func MixRows(dst, weights, rows []float64) {
	if len(dst) == 1 {
		dst[0] = Dot(weights, rows)
		return
	}
	var p Product
	p.M, p.N, p.K, p.C, p.A, p.B, p.ACol, p.BRow = 1, len(dst), len(weights), dst, weights, rows, 1, len(dst)
	p.Outer()
}
