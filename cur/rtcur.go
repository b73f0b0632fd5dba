package cur

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// RobustSettings control RTCUR and IRCUR. Only Rank is required.
type RobustSettings struct {
	Settings
	// Resample draws new indices in each iteration.
	Resample bool
	// Threshold is the first threshold ζ₀, ideally the largest magnitude in the low-rank part. 0 has that estimated.
	Threshold float64
	// Decay is the factor γ by which the threshold falls in each iteration. With 0 it falls as fast as the fit can follow.
	Decay float64
	// Tolerance is the value of ‖X − L − S‖ / ‖X‖, over the sample, at which to stop. 0 means 1e-7.
	Tolerance float64
	// MaxIterations is 500 if 0.
	MaxIterations int
}

// RTCUR splits x into a part L of low Tucker rank and sparse outliers S of any size, by the Robust Tensor CUR of Cai,
// Chao, Huang and Needell (2023). It reads only its samples and never forms L or S. NaN is missing.
//
// With Fiber sampling, n axes of length d and rank r, an iteration takes O(n·d·r²·log d + r·(r·log d)ⁿ) operations.
// History holds the relative residual of each iteration. A small one does not prove that L is right, since a falling
// threshold moves any residual into S: check the model on fresh entries, as tensift.Fit does.
func RTCUR(ctx context.Context, x tensor.Source, settings RobustSettings) (*Result, error) {
	s, err := newSolver(ctx, x, settings.Settings)
	if err != nil {
		return nil, err
	}
	s.guarded = settings.Decay == 0
	tolerance, limit := cmp.Or(settings.Tolerance, 1e-7), cmp.Or(settings.MaxIterations, 500)
	var (
		fit       tucker.Fit
		threshold *schedule
	)
	for fit.Stop == "" {
		if fit.Iterations == 0 || settings.Resample {
			if err := s.draw(); err != nil {
				return nil, err
			}
		}
		if err := s.estimate(); err != nil {
			return nil, err
		}
		if fit.Iterations == 0 {
			threshold = newSchedule(s, settings)
		} else {
			threshold.lower(s)
		}
		found := s.found()
		residual, err := s.step(threshold.value)
		if err != nil {
			return nil, err
		}
		fit.Iterations++
		fit.History = append(fit.History, math.Sqrt(residual/s.entries())/threshold.scale)
		switch {
		// The residual is that of the last L, and vouches for the new one only if no component came or went.
		case fit.History[fit.Iterations-1] <= tolerance && slices.Equal(found, s.found()), threshold.atNoise():
			fit.Stop = tucker.Converged
		case fit.Iterations >= limit:
			fit.Stop = tucker.IterationLimit
		}
		progress.Report(ctx, "thresholding", fit.Iterations, 0)
	}
	return s.result(fit)
}

// IRCUR is robust PCA of a matrix by the Iterated Robust CUR of Cai, Hamm, Huang, Li and Wang (2021).
// That is RTCUR on two axes with Chidori sampling, so it ignores settings.Sampling. In the result, C[0] holds the
// sampled columns and C[1]ᵀ the sampled rows.
func IRCUR(ctx context.Context, x tensor.Source, settings RobustSettings) (*Result, error) {
	if shape := x.Layout().Shape; len(shape) != 2 {
		return nil, fmt.Errorf("IRCUR works on a matrix, and this tensor has shape %v", shape)
	}
	settings.Sampling = Chidori
	return RTCUR(ctx, x, settings)
}
