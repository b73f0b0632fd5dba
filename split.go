package tensift

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Split is an input divided by its model. The parts have the input's shape and are computed as they are read, so the
// input must stay open and unchanged.
type Split struct {
	Model *Model

	arrangement arrangement
	// These three are in the arrangement's storage order.
	x     tensor.Source
	low   *tucker.Model
	noise robust.Noise
}

// Split divides the input to which the model was fitted. Of the options it uses those that mark missing entries,
// and Reshape.
func (m *Model) Split(ctx context.Context, x tensor.Source, o Options) (*Split, error) {
	x, err := prepare(ctx, x, &o)
	if err != nil {
		return nil, err
	}
	if shape := x.Layout().Shape; !slices.Equal(shape, m.Shape) {
		return nil, fmt.Errorf("the input has shape %v, but the model has %v", shape, m.Shape)
	}
	return m.split(x, m.view().arrange(x), &o)
}

func (m *Model) split(x tensor.Source, a arrangement, o *Options) (*Split, error) {
	in, err := newIntake(x, a, o)
	if err != nil {
		return nil, err
	}
	return &Split{m, a, in.onWorkers(x, a), a.adopt(m.Tucker, m.view()).Transposed(a.order), a.adoptNoise(m.Noise, m.view()).Transposed(a.order)}, nil
}

func (s *Split) restore(stored tensor.Source) tensor.Source {
	part, _ := s.arrangement.restore(stored) // the shapes agreed when the input was arranged
	return part
}

// Input returns the input after any reshaping, with NaN for each missing entry.
func (s *Split) Input() tensor.Source { return s.restore(s.x) }

// LowRank returns the low-rank part, which also fills the holes. It reads fastest in the input's storage order.
func (s *Split) LowRank() tensor.Source { return s.restore(s.low) }

// Sparse returns the input less the low-rank part where that is past the noise's threshold. Elsewhere, and where the
// input is missing, it is zero.
func (s *Split) Sparse() tensor.Source { return s.restore(robust.Sparse(s.x, s.low, s.noise)) }

// Outliers returns the mask of the sparse part: true where that is not zero.
func (s *Split) Outliers() tensor.Source {
	return s.restore(nonzero{robust.Sparse(s.x, s.low, s.noise)})
}

// Scores returns a score for each slice of each of the input's axes, from one pass over it.
func (s *Split) Scores(ctx context.Context) ([][]robust.SliceScore, error) {
	stored, err := robust.Scores(ctx, s.x, s.low, s.noise)
	if err != nil {
		return nil, err
	}
	a := s.arrangement
	scores := make([][]robust.SliceScore, len(a.shape))
	for k, group := range tensor.Permute(a.groups, a.order) {
		inner := len(stored[k])
		for _, axis := range group {
			inner /= a.shape[axis]
			scores[axis] = pool(stored[k], a.shape[axis], inner)
		}
	}
	return scores, nil
}

// pool combines the scores of a merged axis into those of one of its axes, whose index changes every inner slices.
func pool(merged []robust.SliceScore, size, inner int) []robust.SliceScore {
	pooled := make([]robust.SliceScore, size)
	for i, score := range merged {
		if into := &pooled[i/inner%size]; score.Observed > 0 {
			into.Score += score.Score * float64(score.Observed)
			into.Outliers, into.Observed = into.Outliers+score.Outliers, into.Observed+score.Observed
		}
	}
	for i := range pooled {
		pooled[i].Score /= float64(pooled[i].Observed)
	}
	return pooled
}

// nonzero is the boolean view of a source that always reads into its caller's buffer.
type nonzero struct{ tensor.Source }

func (n nonzero) Layout() tensor.Layout {
	layout := n.Source.Layout()
	layout.Type = tensor.Bool
	return layout
}

func mark(values []float64) {
	for i, value := range values {
		values[i] = float64(min(math.Float64bits(value)<<1, 1))
	}
}

func (n nonzero) Read(b tensor.Block, buf []float64) ([]float64, error) {
	values, err := n.Source.Read(b, buf)
	mark(values)
	return values, err
}

func (n nonzero) Gather(ctx context.Context, picks ...tensor.Pick) error {
	err := n.Source.Gather(ctx, picks...)
	for _, p := range picks {
		mark(p.Dst[:len(p.Rows)*len(p.Cols)])
	}
	return err
}
