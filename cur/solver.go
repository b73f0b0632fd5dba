package cur

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// solver holds a sample and the estimate L, and takes one CUR step at a time.
//
// L = R ×ₖ CₖUₖ⁺ is kept in Tucker form. With Uₖ⁺ = Wₖᵀ·Vₖ, where the rₖ rows of Vₖ are orthonormal,
// factor k is Cₖ·Wₖᵀ and the core is R ×ₖ Vₖ.
type solver struct {
	*sample
	ctx context.Context
	x   tensor.Source
	rng *rand.Rand
	// asked is the rank of the result. The design's is lower where the other axes cannot bear that out.
	asked []int

	// model is L. before is the estimate that the last step started from, and limit is that step's threshold.
	model, before *tucker.Model
	limit         float64
	steps         int
	// guarded holds back components that outliers within the threshold could have made.
	guarded bool

	modes     []mode
	corePanel panel
	slab      tensor.Matrix // V₀·R₍₀₎
	work      tensor.Workspace
	projector projector
}

// mode is the solver's state along one axis.
type mode struct {
	// fibres and cross are Cₖᵀ and Uₖᵀ beside their estimates.
	fibres, cross panel
	// factor is the transpose of the model's.
	factor tensor.Matrix
	// expanded holds the coefficients of the fibres through R, and scattered those of Fiber's.
	expanded, scattered tensor.Buffer
	inverse
}

func newSolver(ctx context.Context, x tensor.Source, settings Settings) (*solver, error) {
	shape, rank := x.Layout().Shape, slices.Clone(settings.Rank)
	if err := tucker.CheckRank(shape, rank); err != nil {
		return nil, err
	}
	for k := range rank {
		rank[k] = min(rank[k], tensor.Len(rank)/rank[k])
	}
	d := newDesign(shape, rank, settings.Sampling, settings.Oversample)
	if err := memory.Require(8*d.footprint(), "the CUR sample", "a lower rank, less oversampling or method auto"); err != nil {
		return nil, err
	}
	s := &solver{sample: newSample(d), ctx: ctx, x: x, rng: random.New(settings.Seed, 0xc02), asked: settings.Rank}
	s.model = &tucker.Model{Core: tensor.New[float64](rank...)}
	for k, r := range rank {
		s.model.Factors = append(s.model.Factors, linalg.New(shape[k], r))
		s.modes = append(s.modes, mode{
			fibres:  panel{seen: s.axes[k].fibres, basis: linalg.New(r, shape[k])},
			cross:   panel{seen: s.axes[k].cross, basis: linalg.New(r, d.indices[k])},
			factor:  linalg.New(r, shape[k]),
			inverse: newInverse(r, d.indices[k], d.fibres[k], s.rng.Uint64()),
		})
	}
	s.before, s.slab = s.model.Clone(), linalg.New(rank[0], s.core.Cols)
	s.projector.scratch = parallel.NewScratch[tensor.Buffer](ctx)
	return s, nil
}

// draw reads a new sample.
func (s *solver) draw() error { return s.sample.draw(s.ctx, s.x, s.rng) }

// step takes every sampled entry further than limit from L as an outlier, and replaces L by the CUR decomposition of
// what is left. It returns ‖X − L − S‖² over the sample. L must have been estimated on the present sample.
func (s *solver) step(limit float64) (residual float64, err error) {
	err = parallel.For(s.ctx, len(s.modes), func(_, k int) error {
		m := &s.modes[k]
		suspect := m.doubtAt(limit, m.cross.cleanInto(m.cleaned.Data, limit))
		if !s.guarded {
			suspect = doubt{}
		} else if len(s.modes) > 2 { // only matrices fall for scattered outliers, and doubt costs iterations
			suspect.scattered = 0
		}
		return m.invert(s.ctx, m.cross.basis, suspect, s.steps == 0)
	})
	if err != nil {
		return 0, err
	}
	jobs, bases := []projection{{s.corePanel, s.slab, s.modes[0].basis}}, make([]tensor.Matrix, len(s.modes))
	for k := range s.modes {
		m := &s.modes[k]
		jobs, bases[k] = append(jobs, projection{m.fibres, m.factor, m.weights}), m.basis
	}
	if residual, err = s.projector.run(s.ctx, limit, jobs); err != nil {
		return 0, err
	}
	s.model, s.before, s.limit = s.before, s.model, limit
	s.steps++
	bases[0] = tensor.Matrix{}
	s.work.Multiply(s.model.Core.Data, &tensor.Dense[float64]{Shape: slices.Concat(s.rank[:1], s.indices[1:]), Data: s.slab.Data}, bases)
	for k, factor := range s.model.Factors {
		factor.Copy(s.modes[k].factor.T())
	}
	return residual, nil
}

// found returns the rank of each Uₖ in the last step.
func (s *solver) found() []int {
	found := make([]int, len(s.modes))
	for k := range s.modes {
		found[k] = s.modes[k].rank
	}
	return found
}
