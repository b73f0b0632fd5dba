package tucker

import (
	"cmp"
	"context"
	"math"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
)

const (
	// longAxis is the length above which no Gram matrix is built, unless the rank makes the factor about as large.
	longAxis = 2048
	// gramRounding is the share of ‖X‖² below which eigenvalues of a Gram matrix mean nothing.
	gramRounding = 2e-15
)

// search describes the leading left singular vectors that are wanted of one unfolding.
type search struct {
	// rank is their number. If it is 0, it is the least that leaves out no more of ‖X‖² than spare returns.
	rank  int
	spare func(energy float64) float64
	// accuracy bounds the energy that better vectors would gain, as a share of the energy left out.
	accuracy float64
	// rough also accepts any vectors that keep nine tenths of the energy, which one pass often finds.
	rough bool
	// start, if not zero, is a guess at the vectors.
	start tensor.Matrix
	seed  uint64
}

// subspace is the result of a search.
type subspace struct {
	basis tensor.Matrix
	// energy is ‖X‖², and kept the part of it in the basis.
	energy, kept float64
}

// leading runs the search on the shorter side of X₍ₘ₎.
func (s search) leading(ctx context.Context, x tensor.Source, mode int) (subspace, error) {
	a := tensor.Unfolding{Source: x, Mode: mode}.Easier()
	if !a.Transposed {
		return s.eigenvectors(ctx, a)
	}
	s.start = tensor.Matrix{}
	found, err := s.eigenvectors(ctx, a)
	if err != nil {
		return found, err
	}
	right := linalg.New(a.Rows(), max(s.rank, found.basis.Cols)) // QR completes the columns that stay zero
	right.ColRange(0, found.basis.Cols).Copy(found.basis)
	left, err := a.ModeTimes(ctx, right)
	if err == nil {
		found.basis, _ = linalg.QR(left)
	}
	return found, err
}

// eigenvectors returns the leading eigenvectors of A·Aᵀ. It iterates for as long as that costs less than building A·Aᵀ.
func (s search) eigenvectors(ctx context.Context, a tensor.Unfolding) (subspace, error) {
	n := a.Rows()
	for rank := cmp.Or(s.rank, firstGuess); 6*blockWidth(rank) <= n; rank = 2*rank + 3 {
		passes := maxPasses
		if n <= longAxis {
			if passes = passesPerGram(a, blockWidth(rank)); passes < 2 || s.rank == 0 && (passes < 6 || rank > firstGuess) {
				break
			}
		}
		found, values, converged, err := s.iterate(ctx, a, rank, passes)
		if err != nil {
			return found, err
		}
		if !converged && n <= longAxis {
			break
		}
		if count := s.count(values, found.energy); count <= rank {
			found.basis = found.basis.ColRange(0, count).Clone()
			return found, nil
		}
	}
	gram, energy, err := a.Gram(ctx)
	if err != nil {
		return subspace{}, err
	}
	spectrum, err := linalg.NewSpectrum(gram)
	if err != nil {
		return subspace{}, err
	}
	count := min(n, s.count(spectrum.Values, energy))
	return subspace{spectrum.Vectors(count), energy, stats.Sum(spectrum.Values[:count])}, nil
}

// count returns the rank, given the leading eigenvalues. It exceeds their number if they do not suffice.
func (s search) count(values []float64, energy float64) int {
	if s.rank > 0 {
		return s.rank
	}
	excess := energy - s.spare(energy)
	for j, value := range values {
		if excess -= value; excess <= 0 || j+1 < len(values) && values[j+1] <= gramRounding*energy {
			return j + 1
		}
	}
	return len(values) + 1
}

const (
	maxPasses = 100
	// firstGuess is the rank that is tried first where it is not given.
	firstGuess = 13
)

// blockWidth leaves a few vectors to spare, and fills whole vector registers.
func blockWidth(rank int) int { return (rank + 10) / 8 * 8 }

// passesPerGram estimates, from multiply-adds, how many iterations cost as much as A·Aᵀ and its spectrum.
func passesPerGram(a tensor.Unfolding, width int) int {
	const read, call = 20, 2e6
	n, entries, b := float64(a.Rows()), float64(a.Source.Layout().Len()), float64(width)
	gram := entries*(read+0.7*n) + n*n*(3*n+1500)
	pass := entries*(read+2.2*b) + b*b*(40*n+30000) + call
	return int(gram / pass)
}

// iterate is block Lanczos with thick restarts: each pass over the data extends a basis by the residuals
// of its best vectors. It returns rank vectors with their eigenvalues.
func (s search) iterate(ctx context.Context, a tensor.Unfolding, rank, passes int) (found subspace, values []float64, converged bool, err error) {
	const mostBlocks, keptBlocks = 5, 2
	n, width, used := a.Rows(), blockWidth(rank), 0
	// Vectors are rows here, so that only those in use take up memory. images is basis·A·Aᵀ.
	basis, images := linalg.New(mostBlocks*width, n), linalg.New(mostBlocks*width, n)
	block := linalg.Gaussian(random.New(s.seed, uint64(a.Mode)), n, width)
	block.ColRange(0, s.start.Cols).Copy(s.start)
	for pass := 1; ; pass++ {
		block = orthogonalTo(basis.RowRange(0, used), block)
		image, energy, err := a.GramTimes(ctx, block)
		if err != nil {
			return found, nil, false, err
		}
		basis.RowRange(used, used+width).Copy(block.T())
		images.RowRange(used, used+width).Copy(image.T())
		used += width
		spectrum, err := linalg.NewSpectrum(linalg.Product(basis.RowRange(0, used), images.RowRange(0, used).T()))
		if err != nil {
			return found, nil, false, err
		}
		values, mix := spectrum.Values[:rank], spectrum.Vectors(min(used, keptBlocks*width)).T()
		best, bestImages := linalg.Product(mix, basis.RowRange(0, used)), linalg.Product(mix, images.RowRange(0, used))
		// The result is taken from the images, a power step ahead of the basis, which shrinks each error by about
		// the next eigenvalue over its own. The energy left out bounds that eigenvalue, and later passes estimate it.
		residuals, gain, leftOut := linalg.New(width, n), 0.0, max(0, energy-stats.Sum(values))
		next, inImages := leftOut+gramRounding*energy, 0.0
		if pass > 1 {
			next = min(next, 4*spectrum.Values[rank])
		}
		for j := range width {
			residual := residuals.Row(j)
			if kernel.Combine(residual, 1, bestImages.Row(j), -spectrum.Values[j], best.Row(j)); j < min(rank, s.count(values, energy)) {
				value := max(values[j], gramRounding*energy, math.SmallestNonzeroFloat64)
				step := kernel.Dot(residual, residual) / value
				gain, inImages = gain+step*math.Pow(min(1, next/value), 2), inImages+values[j]+step
			}
		}
		converged = gain <= s.accuracy*leftOut+gramRounding*energy || s.rough && inImages >= 0.9*energy
		if converged || pass == passes {
			vectors, _ := linalg.QR(bestImages.RowRange(0, rank).T())
			return subspace{vectors, energy, inImages}, values, converged, nil
		}
		if block = residuals.T(); used == basis.Rows {
			used = best.Rows
			basis.RowRange(0, used).Copy(best)
			images.RowRange(0, used).Copy(bestImages)
		}
	}
}

// orthogonalTo returns orthonormal columns that span block, but for its part along the orthonormal rows of basis.
func orthogonalTo(basis, block tensor.Matrix) tensor.Matrix {
	const rounds = 4
	for round := range rounds {
		block, _ = linalg.QR(block)
		along := linalg.Product(basis, block)
		overlap := kernel.Norm(along.Data)
		kernel.Scale(along.Data, -1, along.Data)
		if linalg.MulAdd(block, basis.T(), along); overlap < 1e-8 {
			break
		}
		if round == 1 { // QR has twice filled a gap in the block's rank with directions that the basis has
			block.AddScaled(1e-3, linalg.Gaussian(random.New(0, uint64(basis.Rows)), block.Rows, block.Cols))
		}
	}
	return block
}
