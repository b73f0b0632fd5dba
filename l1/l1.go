// Package l1 fits Tucker models that maximise the sum of the magnitudes of the core's entries, where least squares
// maximises the sum of their squares. That resists corrupted samples.
//
// Exact, BitFlip and Tucker2 solve L1-Tucker2 (Chachlakis and Markopoulos, ICASSP 2018) on slabs X₁ … X_N:
//
//	maximise Σᵢ ‖Uᵀ·Xᵢ·V‖₁ over U and V with orthonormal columns.
//
// At rank 1 this is the largest σ_max(Σ bᵢXᵢ) over signs bᵢ = ±1. These three hold the tensor in memory.
// TPCA, PCA, HOSVD and HOOI stream over it. No method takes missing values.
package l1

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/tucker"
)

// Settings control every method of the package.
type Settings struct {
	// Rank has one entry for each axis. Methods that have a sample axis ignore its entry.
	Rank       []int
	SampleAxis int
	Seed       uint64
	// Tolerance is the relative gain of the objective below which sweeps over the axes end. 0 means 1e-6.
	Tolerance float64
	// MaxIterations limits those sweeps. 0 means 500.
	MaxIterations int
	// TimeLimit ends an exact search early. 0 means no limit.
	TimeLimit time.Duration
	// Workers, if set, share the work of Exact.
	Workers Workers
}

// Result is a model with orthonormal factors, whose core is the projection of the tensor on them.
type Result struct {
	tucker.Fit
	// Objective is the sum of the magnitudes of the core's entries.
	Objective float64
	// Proof is set where an exact search ran.
	Proof *Proof
}

// Proof is what an exact search has shown.
type Proof struct {
	// UpperBound is above the objective of every model of the same rank, rounding included.
	UpperBound float64
	// Optimal is set where only rounding separates the objective from the bound.
	Optimal bool
}

// ErrNotFinite reports data that no method here can take.
var ErrNotFinite = errors.New("the tensor holds missing or infinite values, which L1 methods cannot take: method auto can")

// leastGain is the relative rise that counts as an improvement and not as rounding.
const leastGain = 1e-12

func (s Settings) tolerance() float64 { return cmp.Or(s.Tolerance, 1e-6) }
func (s Settings) sweeps() int        { return cmp.Or(s.MaxIterations, 500) }

// check refuses settings that do not suit the shape. The rank of axis skip is not looked at.
func (s Settings) check(shape []int, skip int) error {
	rank := slices.Clone(s.Rank)
	if skip >= 0 && skip < len(rank) {
		rank[skip] = 1
	}
	if err := tucker.CheckRank(shape, rank); err != nil {
		return err
	}
	if s.SampleAxis < 0 || s.SampleAxis >= len(shape) {
		return fmt.Errorf("shape %v has no axis %d for samples to lie along", shape, s.SampleAxis)
	}
	return nil
}

// limited returns a context that also ends at the time limit.
func (s Settings) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.TimeLimit > 0 {
		return context.WithTimeout(ctx, s.TimeLimit)
	}
	return context.WithCancel(ctx)
}

// stopFor says why a search ended with a context's error, or returns any other error.
func stopFor(err error) (tucker.Stop, error) {
	switch {
	case err == nil:
		return tucker.Converged, nil
	case errors.Is(err, context.DeadlineExceeded):
		return tucker.TimeLimit, nil
	case errors.Is(err, context.Canceled):
		return tucker.Interrupted, nil
	}
	return "", err
}

func newResult(fit tucker.Fit) *Result {
	return &Result{Fit: fit, Objective: magnitude(fit.Model.Core.Data)}
}

// magnitude returns Σ|x[i]|.
func magnitude(x []float64) (sum float64) {
	var signs [512]float64
	for from := 0; from < len(x); from += len(signs) {
		sum += kernel.Signs(signs[:], x[from:min(len(x), from+len(signs))])
	}
	return sum
}
