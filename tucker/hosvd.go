package tucker

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// Settings control the least-squares methods, which minimise ‖X − Core ×₀ U₀ ×₁ U₁ …‖ over orthonormal factors.
// The data must be finite. Fit.History holds that error as a share of ‖X‖, accurate to about 1e-7.
type Settings struct {
	// Rank has one entry for each axis. An axis whose entry is its length is left uncompressed, with a zero factor.
	Rank []int
	// MaxError, if positive, has each rank that is 0 or absent chosen so that the error is at most this share of ‖X‖.
	MaxError float64
	// Sequential makes HOSVD truncate each axis before it looks at the next, from the shortest.
	Sequential bool
	// Tolerance ends HOOI once a sweep lowers the error by no more than this share of ‖X‖. 0 means 1e-5.
	Tolerance float64
	// MaxIterations limits HOOI's sweeps. 0 means 100.
	MaxIterations int
	Seed          uint64
}

// LeastMaxError is the smallest Settings.MaxError: Gram matrices cannot tell smaller errors from rounding.
const LeastMaxError = 1e-7

// heldEntries is the size up to which a partly projected tensor is kept in memory.
const heldEntries = 1 << 25

// HOSVD takes each factor from the leading left singular vectors of an unfolding (De Lathauwer, De Moor and
// Vandewalle 2000), or with Settings.Sequential of the tensor as truncated so far (Vannieuwenhoven, Vandebril and
// Meerbergen 2012). Its error is within √(number of axes) of the least possible. It streams over x.
func HOSVD(ctx context.Context, x tensor.Source, s Settings) (*Fit, error) {
	f, err := newFitting(x, s)
	if err != nil {
		return nil, err
	}
	if err := f.truncate(ctx, s.Sequential || f.isMatrix(), fullAccuracy); err != nil {
		return nil, err
	}
	return f.finish(ctx, Fit{Stop: Direct})
}

// PCA projects the samples, which lie along sampleAxis of the matrix x, on its leading singular vectors.
// It subtracts no mean. Settings.Rank's entry for the sample axis is ignored.
func PCA(ctx context.Context, x tensor.Source, sampleAxis int, s Settings) (*Fit, error) {
	if shape := x.Layout().Shape; len(shape) != 2 {
		return nil, fmt.Errorf("PCA takes a matrix, not shape %v: merge the axes of one sample", shape)
	}
	return GLRAM(ctx, x, sampleAxis, s)
}

const fullAccuracy, roughAccuracy = 1e-9, 1e-2

// fitting is a model under construction, with its axes in the order of storage.
type fitting struct {
	Settings
	x       tensor.Source
	order   []int
	shape   []int
	factors []tensor.Matrix
	// modes are the axes to compress, from the shortest.
	modes []int
	// The embedded projection is the one in use, and first the earliest that truncate made.
	projection
	first projection
	// energy is ‖X‖², and kept the part of it that the latest factor and those before it keep.
	energy, kept float64
}

// projection holds x projected on the factors of some axes.
type projection struct {
	held      tensor.Source
	projected []int
}

func newFitting(x tensor.Source, s Settings) (*fitting, error) {
	shape := x.Layout().Shape
	if s.MaxError != 0 && !(s.MaxError >= LeastMaxError && s.MaxError < 1) {
		return nil, fmt.Errorf("the largest error must be between %g and 1", LeastMaxError)
	}
	if s.Rank == nil {
		s.Rank = make([]int, len(shape))
	}
	if len(s.Rank) != len(shape) {
		return nil, fmt.Errorf("rank %v does not have one entry for each axis of shape %v", s.Rank, shape)
	}
	stored, order := tensor.Stored(x)
	f := &fitting{Settings: s, x: stored, projection: projection{held: stored}, order: order, shape: stored.Layout().Shape, factors: make([]tensor.Matrix, len(shape))}
	f.Rank = tensor.Permute(s.Rank, tensor.Inverse(order))
	for k, rank := range slices.Backward(s.Rank) {
		if rank < 0 || rank > shape[k] || rank == 0 && s.MaxError == 0 {
			return nil, fmt.Errorf("rank %d for axis %d is not between 1 and its length, %d", rank, k, shape[k])
		}
		if max(rank, 1) < shape[k] {
			f.modes = append(f.modes, order[k])
		} else {
			f.Rank[order[k]] = shape[k]
		}
	}
	slices.SortStableFunc(f.modes, func(a, b int) int { return cmp.Compare(f.shape[a], f.shape[b]) })
	return f, nil
}

// isMatrix reports whether truncated SVDs give the best fit, with no need to iterate.
func (f *fitting) isMatrix() bool {
	return len(f.modes) < 2 || f.shape[f.modes[0]]*f.shape[f.modes[1]] == tensor.Len(f.shape)
}

// truncate gives each mode its first factor.
func (f *fitting) truncate(ctx context.Context, sequential bool, accuracy float64) error {
	dropped := 0.0
	for i, mode := range f.modes {
		progress.Report(ctx, "singular vectors", i, len(f.modes))
		s := search{rank: f.Rank[mode], accuracy: accuracy, rough: accuracy == roughAccuracy, seed: f.Seed, spare: func(energy float64) float64 {
			allowed := f.MaxError*f.MaxError*max(f.energy, energy) - dropped
			if f.isMatrix() {
				return allowed
			}
			return allowed / float64(len(f.modes)-i)
		}}
		if s.rank == 0 && i == 1 && f.isMatrix() {
			s.rank = f.Rank[f.modes[0]] // the second side loses nothing more
		}
		found, err := s.leading(ctx, f.held, mode)
		if err != nil {
			return err
		}
		f.energy, f.kept, dropped = max(f.energy, found.energy), found.kept, dropped+found.energy-found.kept
		if f.Rank[mode] = found.basis.Cols; f.Rank[mode] < f.shape[mode] {
			f.factors[mode] = found.basis
		}
		if done := f.modes[:i+1]; sequential && (f.isMatrix() || f.sizeAfter(done) <= heldEntries) {
			if err := f.hold(ctx, done); err != nil {
				return err
			}
			if f.first.held == nil && !f.factors[mode].IsZero() {
				f.first = f.projection
			}
		}
	}
	f.modes = slices.DeleteFunc(f.modes, func(mode int) bool { return f.factors[mode].IsZero() })
	return nil
}

// sizeAfter returns the number of entries of x once it is projected along the given modes.
func (f *fitting) sizeAfter(modes []int) int {
	entries := tensor.Len(f.shape)
	for _, mode := range modes {
		entries = entries / f.shape[mode] * f.Rank[mode]
	}
	return entries
}

// hold replaces the held tensor by its projection along the given modes.
func (f *fitting) hold(ctx context.Context, modes []int) (err error) {
	if f.held, err = f.project(ctx, modes); err == nil {
		f.projected = slices.Clone(modes)
	}
	return err
}

// project returns x projected along modes, which include those of the held tensor.
func (f *fitting) project(ctx context.Context, modes []int) (tensor.Source, error) {
	factors, work := make([]tensor.Matrix, len(f.shape)), false
	for _, mode := range modes {
		if !slices.Contains(f.projected, mode) && !f.factors[mode].IsZero() {
			factors[mode], work = f.factors[mode], true
		}
	}
	if !work {
		return f.held, nil
	}
	if err := f.require(modes); err != nil {
		return nil, err
	}
	y, energy, err := tensor.Project(ctx, f.held, factors)
	f.energy = max(f.energy, energy)
	return y, err
}

func (f *fitting) require(modes []int) error {
	return memory.Require(8*float64(f.sizeAfter(modes)), fmt.Sprint("rank ", tensor.Permute(f.Rank, f.order)), "a lower rank")
}

// relativeError follows from the energy that is kept, since the factors are orthonormal.
func (f *fitting) relativeError() float64 {
	if f.energy == 0 {
		return 0
	}
	return math.Sqrt(max(0, 1-f.kept/f.energy))
}

// finish adds the model to fit.
func (f *fitting) finish(ctx context.Context, fit Fit) (*Fit, error) {
	y, err := f.project(ctx, f.modes)
	if err != nil {
		return nil, err
	}
	core, _ := y.(*tensor.Dense[float64])
	if len(f.modes) == 0 {
		if err := f.require(nil); err != nil {
			return nil, err
		}
		if core, err = tensor.Load(ctx, f.x); err != nil {
			return nil, err
		}
		f.energy = 0
	}
	if f.kept = kernel.Dot(core.Data, core.Data); fit.History == nil {
		fit.History = []float64{f.relativeError()}
	}
	fit.Model = (&Model{core, f.factors}).Transposed(f.order)
	return &fit, nil
}
