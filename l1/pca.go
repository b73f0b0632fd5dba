package l1

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// PCA is L1-PCA of the samples xᵢ of a matrix: the K orthonormal columns Q that maximise Σ‖Qᵀ·xᵢ‖₁. They are the polar
// factor of Xᵀ·B for the N×K signs B that maximise its nuclear norm (Markopoulos, Karystinos and Pados, 2014).
//
// It flips bits of B until no single flip gains, and then searches exactly if that takes milliseconds, or for as long
// as a time limit allows. Iterations counts the rounds of flips. Up to 1,024 samples it works on their Gram matrix;
// beyond that each round is about one pass, and rounds end once they gain less than the tolerance.
func PCA(ctx context.Context, x tensor.Source, settings Settings) (*Result, error) {
	if shape := x.Layout().Shape; len(shape) != 2 {
		return nil, fmt.Errorf("L1-PCA takes a matrix, and the tensor has shape %v", shape)
	}
	limited, cancel := settings.limited(ctx)
	defer cancel()
	s, start, err := newSamples(ctx, x, settings)
	if err != nil {
		return nil, err
	}
	best, err := s.flipFromStarts(ctx, start, settings)
	if err != nil {
		return nil, err
	}
	fit := tucker.Fit{Stop: best.stop, Iterations: len(best.history), History: best.history}
	proof, err := s.prove(limited, best, settings.TimeLimit > 0)
	if err != nil {
		if fit.Stop, err = stopFor(err); err != nil || proof == nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		ctx = context.WithoutCancel(ctx)
	}
	if fit.Model, err = s.model(ctx, best.signs); err != nil {
		return nil, err
	}
	result := newResult(fit)
	if result.Proof = proof; proof != nil {
		proof.UpperBound = max(proof.UpperBound, result.Objective)
	}
	return result, nil
}

// samples are the rows of X, known through their products with each other.
type samples struct {
	x    tensor.Source
	axis int
	// gram is X·Xᵀ, or the zero Matrix where the samples are many. squares is its diagonal.
	gram    linalg.Matrix
	squares []float64
	// start is the basis that the first signs come from.
	start linalg.Matrix
}

// newSamples also returns the signs to start from, one row for each component.
func newSamples(ctx context.Context, x tensor.Source, settings Settings) (s *samples, start linalg.Matrix, err error) {
	shape := x.Layout().Shape
	if err := settings.check(shape, settings.SampleAxis); err != nil {
		return nil, start, err
	}
	s = &samples{x: x, axis: settings.SampleAxis}
	count, length, components := shape[s.axis], shape[1-s.axis], settings.Rank[1-s.axis]
	if components <= count && (count <= 256 || count <= min(1024, 4*length)) {
		start, err = s.readGram(ctx, components)
	} else {
		start, err = s.stream(ctx, settings)
	}
	kernel.Signs(start.Data, start.Data)
	return s, start, err
}

// readGram returns the samples' least-squares scores, up to scale.
func (s *samples) readGram(ctx context.Context, components int) (scores linalg.Matrix, err error) {
	if s.gram, _, err = unfolding(s.x, s.axis).Gram(ctx); err != nil {
		return scores, err
	}
	mirror(s.gram)
	for i := range s.gram.Rows {
		s.squares = append(s.squares, s.gram.At(i, i))
	}
	eigen, err := linalg.NewSpectrum(s.gram)
	if err != nil {
		return scores, err
	}
	scores = eigen.Vectors(components).T().Clone()
	sums, err := s.times(ctx, scores, s.axis)
	s.start, _ = linalg.QR(sums.T())
	return scores, err
}

// stream returns the samples' scores after fixed-point steps, which move many signs in one pass.
func (s *samples) stream(ctx context.Context, settings Settings) (scores linalg.Matrix, err error) {
	factors, err := leastSquares(ctx, s.x, settings, s.axis)
	if err == nil {
		err = s.readSquares(ctx)
	}
	if err == nil {
		s.start, _, err = fixedPoint(ctx, unfolding(s.x, 1-s.axis), factors[1-s.axis], settings)
	}
	if err != nil {
		return scores, err
	}
	return s.times(ctx, s.start.T(), 1-s.axis)
}

func (s *samples) readSquares(ctx context.Context) error {
	f := unfolding(s.x, 1-s.axis)
	s.squares = make([]float64, f.T().Rows())
	_, _, err := f.Sum(ctx, 0, func(_, panel linalg.Matrix, b tensor.Block, scratch *tensor.Buffer) {
		sample := column(scratch.Take(panel.Rows))
		for i := range panel.Cols {
			sample.T().Copy(panel.ColRange(i, i+1).T())
			s.squares[b.Start[1-f.Mode]+i] = kernel.Dot(sample.Data, sample.Data)
		}
	})
	return err
}

// times returns W·X, where axis is the samples', or else W·Xᵀ.
func (s *samples) times(ctx context.Context, w linalg.Matrix, axis int) (linalg.Matrix, error) {
	factors := make([]linalg.Matrix, 2)
	factors[axis] = w.T().Clone()
	product, err := project(ctx, s.x, factors)
	if err != nil {
		return linalg.Matrix{}, err
	}
	return tensor.Unfold(product, axis).Clone(), nil
}

func (s *samples) model(ctx context.Context, signs linalg.Matrix) (m *tucker.Model, err error) {
	sums, err := s.times(ctx, signs, s.axis)
	if err != nil {
		return nil, err
	}
	m = &tucker.Model{Factors: make([]linalg.Matrix, 2)}
	if m.Factors[1-s.axis], err = polar(sums.T(), s.start); err == nil {
		m.Core, err = project(ctx, s.x, m.Factors)
	}
	return m, err
}
