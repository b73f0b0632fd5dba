package cur

import (
	"context"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// panel is a matrix of sampled entries, beside the model's estimate of it: coefficients·basis.
type panel struct{ seen, coefficients, basis tensor.Matrix }

func (p panel) rows(from, to int) panel {
	return panel{p.seen.RowRange(from, to), p.coefficients.RowRange(from, to), p.basis}
}

func (p panel) columns(from, to int) panel {
	return panel{p.seen.ColRange(from, to), p.coefficients, p.basis.ColRange(from, to)}
}

// residual returns one entry of X − L.
func (p panel) residual(i, j int) float64 {
	residual := p.seen.At(i, j)
	for c := range p.basis.Rows {
		residual -= p.coefficients.At(i, c) * p.basis.At(c, j)
	}
	return residual
}

// tileEntries is the size of a piece of X − S that stays in the first cache from its making to its use.
const tileEntries = 2048

// clean passes X − S to use, a few rows at a time, and returns ‖X − L − S‖². S is never stored.
func (p panel) clean(limit float64, scratch *tensor.Buffer, use func(from int, cleaned tensor.Matrix)) (residual float64) {
	height, width := max(tileEntries/p.seen.Cols/6*6, 6, p.basis.Rows), p.seen.Cols
	for from := 0; from < p.seen.Rows; from += height {
		tile := p.rows(from, min(from+height, p.seen.Rows))
		cleaned := linalg.From(tile.seen.Rows, width, scratch.Take(height*width))
		linalg.Mul(cleaned, tile.coefficients, tile.basis)
		if tile.seen.RowStride == width {
			residual += kernel.HardThreshold(cleaned.Data, tile.seen.Data, limit)
		} else {
			for i := range cleaned.Rows {
				residual += kernel.HardThreshold(cleaned.Row(i), tile.seen.Row(i), limit)
			}
		}
		use(from, cleaned)
	}
	return residual
}

// cleanInto stores X − S in dst, which may be the panel's own entries.
func (p panel) cleanInto(dst tensor.Matrix, limit float64, scratch *tensor.Buffer) {
	p.clean(limit, scratch, func(from int, cleaned tensor.Matrix) { dst.RowRange(from, from+cleaned.Rows).Copy(cleaned) })
}

// project sets dst to weights·(X − S), and returns ‖X − L − S‖².
func (p panel) project(dst, weights tensor.Matrix, limit float64, scratch *tensor.Buffer) float64 {
	if dst.Rows <= kernel.FusedRank() {
		return p.projectFused(dst, weights, limit, scratch)
	}
	return p.clean(limit, scratch, func(from int, cleaned tensor.Matrix) {
		if part := weights.ColRange(from, from+cleaned.Rows); from == 0 {
			linalg.Mul(dst, part, cleaned)
		} else {
			linalg.MulAdd(dst, part, cleaned)
		}
	})
}

// projectFused takes weights·L from the factors, and adds weights·(X − L − S) in one pass over the entries.
func (p panel) projectFused(dst, weights tensor.Matrix, limit float64, scratch *tensor.Buffer) float64 {
	rows, rank := p.seen.Rows, dst.Rows
	space := scratch.Take((2*rows + rank) * rank)
	pairs, overlap := linalg.From(rows, 2*rank, space), linalg.From(rank, rank, space[2*rows*rank:])
	pairs.ColRange(0, rank).Copy(p.coefficients)
	pairs.ColRange(rank, 2*rank).Copy(weights.T())
	linalg.Mul(overlap, weights, p.coefficients)
	linalg.Mul(dst, overlap, p.basis)
	product := kernel.InlierProduct{Rows: rows, Cols: p.seen.Cols, Rank: rank, Pairs: pairs.Data, Limit: limit,
		G: dst.Data, LdG: dst.RowStride, B: p.basis.Data, LdB: p.basis.RowStride, X: p.seen.Data, LdX: p.seen.RowStride}
	return product.Run()
}

// projection is one call of project, to be shared out among threads.
type projection struct {
	panel
	dst, weights tensor.Matrix
}

// The largest piece of a panel that one thread takes at a time.
const (
	pieceRows    = 512
	pieceColumns = 512
)

// projector runs projections on several threads, with one answer at any thread count.
type projector struct {
	scratch  parallel.Scratch[tensor.Buffer]
	pieces   []piece
	partials []tensor.Buffer
}

// piece is a block of a projection. All but the first in a column of blocks give a partial sum, to be added to total.
type piece struct {
	projection
	total    tensor.Matrix
	residual float64
}

func (p *projector) cut(job projection) {
	strips := (job.seen.Cols-1)/pieceColumns + 1
	width := ((job.seen.Cols-1)/strips/8 + 1) * 8
	for left := 0; left < job.seen.Cols; left += width {
		right := min(left+width, job.seen.Cols)
		for top := 0; top < job.seen.Rows; top += pieceRows {
			bottom := min(top+pieceRows, job.seen.Rows)
			next := piece{projection: projection{job.columns(left, right).rows(top, bottom), job.dst.ColRange(left, right), job.weights.ColRange(top, bottom)}}
			if len(p.partials) == len(p.pieces) {
				p.partials = append(p.partials, nil)
			}
			if top > 0 {
				next.total = next.dst
				next.dst = linalg.From(job.dst.Rows, right-left, p.partials[len(p.pieces)].Take(job.dst.Rows*(right-left)))
			}
			p.pieces = append(p.pieces, next)
		}
	}
}

// run returns ‖X − L − S‖² over all the panels.
func (p *projector) run(ctx context.Context, limit float64, jobs []projection) (residual float64, err error) {
	p.pieces = p.pieces[:0]
	for _, job := range jobs {
		p.cut(job)
	}
	err = parallel.For(ctx, len(p.pieces), func(worker, i int) error {
		piece := &p.pieces[i]
		piece.residual = piece.project(piece.dst, piece.weights, limit, p.scratch.Of(worker))
		return nil
	})
	for _, piece := range p.pieces {
		if residual += piece.residual; !piece.total.IsZero() {
			piece.total.AddScaled(1, piece.dst)
		}
	}
	return residual, err
}
