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
const tileEntries = 3072

// tiles yields the panel a few rows at a time, each with the number of its first row.
func (p panel) tiles(yield func(from int, tile panel) bool) {
	height := max(tileEntries/p.seen.Cols/6*6, 6, p.basis.Rows)
	for from := 0; from < p.seen.Rows && yield(from, p.rows(from, min(from+height, p.seen.Rows))); {
		from += height
	}
}

// cleanTile stores X − S in space, and returns it with ‖X − L − S‖². S is never stored.
func (p panel) cleanTile(space []float64, limit float64) (cleaned tensor.Matrix, residual float64) {
	cleaned = linalg.From(p.seen.Rows, p.seen.Cols, space)
	linalg.Mul(cleaned, p.coefficients, p.basis)
	if p.seen.RowStride == p.seen.Cols {
		return cleaned, kernel.HardThreshold(cleaned.Data, p.seen.Data, limit)
	}
	for i := range cleaned.Rows {
		residual += kernel.HardThreshold(cleaned.Row(i), p.seen.Row(i), limit)
	}
	return cleaned, residual
}

// cleanInto stores X − S in dst, row by row, and returns ‖X − L − S‖².
func (p panel) cleanInto(dst []float64, limit float64) (residual float64) {
	for from, tile := range p.tiles {
		_, part := tile.cleanTile(dst[from*p.seen.Cols:], limit)
		residual += part
	}
	return residual
}

// cleanInPlace replaces X by X − S.
func (p panel) cleanInPlace(limit float64, scratch *tensor.Buffer) {
	for _, tile := range p.tiles {
		cleaned, _ := tile.cleanTile(scratch.Take(tile.seen.Rows*tile.seen.Cols), limit)
		tile.seen.Copy(cleaned)
	}
}

// project sets dst to weights·(X − S), and returns ‖X − L − S‖².
func (p panel) project(dst, weights tensor.Matrix, limit float64, scratch *tensor.Buffer) (residual float64) {
	if dst.Rows <= kernel.FusedRank() {
		return p.projectFused(dst, weights, limit, scratch)
	}
	multiply := linalg.Mul
	for from, tile := range p.tiles {
		cleaned, part := tile.cleanTile(scratch.Take(tile.seen.Rows*tile.seen.Cols), limit)
		multiply(dst, weights.ColRange(from, from+cleaned.Rows), cleaned)
		residual, multiply = residual+part, linalg.MulAdd
	}
	return residual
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
	scratch   parallel.Scratch[tensor.Buffer]
	pieces    []piece
	partials  []tensor.Buffer
	backwards bool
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
// Each run goes through them in the opposite order to the last, and so starts with what is still in the cache.
func (p *projector) run(ctx context.Context, limit float64, jobs []projection) (residual float64, err error) {
	p.pieces, p.backwards = p.pieces[:0], !p.backwards
	for _, job := range jobs {
		p.cut(job)
	}
	err = parallel.For(ctx, len(p.pieces), func(worker, i int) error {
		if p.backwards {
			i = len(p.pieces) - 1 - i
		}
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
