package rpca

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// splitting is ADMM's state in Douglas–Rachford form, which needs one tensor Zₖ for each nuclear norm:
// the copy Lₖ of L is Zₖ with its singular values shrunk, and the scaled multiplier is Zₖ − Lₖ.
type splitting struct {
	x      tensor.Source
	tiling tensor.Tiling
	terms  []*term
	sample *sample
	rng    *rand.Rand
}

// term is the nuclear norm of one unfolding. Its singular vectors take one step of subspace iteration for each
// step of ADMM, so no SVD is ever computed whole.
type term struct {
	mode int
	z    *tensor.Dense[float64]
	// along is Z projected on a basis, and L is along ×ₘ back.
	along *tensor.Dense[float64]
	back  tensor.Matrix
	// ahead is Z₍ₘ₎·along₍ₘ₎ᵀ, which spans the next basis once rotation has sorted its columns by singular value.
	ahead, rotation tensor.Matrix
	// vectors are the singular vectors that the shrinking has left.
	vectors tensor.Matrix
}

func newSplitting(ctx context.Context, x tensor.Source, settings ADMMSettings) (*splitting, error) {
	layout := x.Layout()
	modes := penalisedModes(layout.Shape)
	copies := float64(len(modes)) * 1.25
	if layout.Chunk != nil {
		copies++
	}
	if err := memory.Require(8*copies*float64(layout.Len()), "method admm", "method auto"); err != nil {
		return nil, err
	}
	s := &splitting{x: x, tiling: boxes(layout.Shape), sample: newSample(layout.Shape), rng: random.New(settings.Seed, 0xadd)}
	for _, mode := range modes {
		s.terms = append(s.terms, &term{mode: mode, z: tensor.New[float64](layout.Shape...)})
	}
	var err error
	if layout.Chunk != nil {
		s.x, err = tensor.Load(ctx, x)
	}
	return s, err
}

// penalisedModes leaves out axes as short as colour, whose rank is seldom low, and one of the two equal terms of a matrix.
func penalisedModes(shape []int) []int {
	const short = 4
	modes := slices.DeleteFunc(tensor.Count(len(shape)), func(k int) bool { return shape[k] <= short })
	if len(modes) == 0 {
		modes = slices.DeleteFunc(tensor.Count(len(shape)), func(k int) bool { return shape[k] < slices.Max(shape) })
	}
	if len(modes) == 2 && shape[modes[0]]*shape[modes[1]] == tensor.Len(shape) {
		if shape[modes[0]] < shape[modes[1]] {
			return modes[:1]
		}
		return modes[1:]
	}
	return modes
}

// shrink sets each Lₖ, and returns about ‖L‖. The threshold on singular values is that of noise with the given deviation.
func (s *splitting) shrink(ctx context.Context, deviation float64, convex bool) (size float64, err error) {
	for _, t := range s.terms {
		rows := t.z.Shape[t.mode]
		// In a tiny matrix, noise reaches the largest singular value that entries of its size can have.
		threshold := deviation * min(math.Sqrt(float64(rows))+math.Sqrt(float64(len(t.z.Data)/rows)), 0.55*math.Sqrt(float64(len(t.z.Data))))
		basis := t.nextBasis(s.rng)
		if t.along, _, err = tensor.Project(ctx, t.z, t.only(basis)); err != nil {
			return 0, err
		}
		gram, _, err := tensor.Unfolding{Source: t.along, Mode: t.mode}.Gram(ctx)
		if err != nil {
			return 0, err
		}
		var squares, kept []float64
		if squares, t.rotation, err = linalg.Eigen(gram); err != nil {
			return 0, err
		}
		energy := 0.0
		for _, square := range squares {
			if square <= max(threshold*threshold, 1e-15*squares[0]) {
				break
			}
			cut := threshold * threshold / square
			if convex {
				cut = math.Sqrt(cut)
			}
			kept, energy = append(kept, 1-cut), energy+square*(1-cut)*(1-cut)
		}
		leading := t.rotation.ColRange(0, len(kept))
		t.vectors = linalg.Product(basis, leading)
		t.back, size = linalg.Product(scaled(t.vectors, kept), leading.T()), max(size, math.Sqrt(energy))
	}
	return size, nil
}

// nextBasis spans the leading directions found so far and a few more, or half as many again if all were kept.
func (t *term) nextBasis(rng *rand.Rand) tensor.Matrix {
	rows, width := t.z.Shape[t.mode], t.vectors.Cols+3
	if t.vectors.Cols == t.ahead.Cols {
		width += t.vectors.Cols / 2
	}
	width = min((width+7)/8*8, rows, len(t.z.Data)/rows)
	known, basis := min(width, t.ahead.Cols), linalg.New(rows, width)
	if known > 0 {
		linalg.Mul(basis.ColRange(0, known), t.ahead, t.rotation.ColRange(0, known))
	}
	basis.ColRange(known, width).Copy(linalg.Gaussian(rng, rows, width-known))
	basis, _ = linalg.QR(basis)
	return basis
}

// only returns the factors of a model that has one, on the term's mode.
func (t *term) only(factor tensor.Matrix) []tensor.Matrix {
	factors := make([]tensor.Matrix, len(t.z.Shape))
	factors[t.mode] = factor
	return factors
}

// model returns the first copy of L, projected on the singular vectors of all.
func (s *splitting) model(ctx context.Context) (*tucker.Model, error) {
	first, shape := s.terms[0], s.tiling.Shape
	factors := make([]tensor.Matrix, len(shape))
	for _, t := range s.terms {
		if factors[t.mode] = t.vectors; t.vectors.Cols == 0 {
			factors[t.mode] = linalg.Identity(shape[t.mode], 1)
		}
	}
	others := slices.Clone(factors)
	others[first.mode] = linalg.Product(first.back.T(), factors[first.mode])
	core, _, err := tensor.Project(ctx, first.along, others)
	if err != nil {
		return nil, err
	}
	if rank := core.Shape[first.mode]; len(s.terms) == 1 && len(shape) == 2 {
		// A matrix's other side has the same rank.
		var mix tensor.Matrix
		factors[1-first.mode], mix = linalg.QR(tensor.Unfold(core, 1-first.mode))
		if first.mode == 0 {
			mix = mix.T().Clone()
		}
		core = &tensor.Dense[float64]{Shape: []int{rank, rank}, Data: mix.Data}
	}
	return &tucker.Model{Core: core, Factors: factors}, nil
}
