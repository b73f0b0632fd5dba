package tensift

import (
	"context"
	"slices"

	"github.com/tensift/tensift/rpca"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

func fullMethods() []method {
	sweeps := []setting{rankSetting, maxErrorSetting, toleranceSetting, iterationsSetting}
	return []method{
		{name: "accaltproj", summary: "robust PCA of the flattened samples, by accelerated alternating projections",
			form: unfolded, robust: true, run: accAltProj,
			takes: []setting{rankSetting, toleranceSetting, iterationsSetting, decaySetting, thresholdSetting}},
		{name: "admm", summary: "robust: least nuclear norms plus absolute residuals; needs no rank, but works in memory",
			robust: true, choosesRank: true, takes: []setting{toleranceSetting, iterationsSetting, convexSetting}, run: admm},
		{name: "hosvd", summary: "least squares: the leading singular vectors of each unfolding",
			takes: []setting{rankSetting, maxErrorSetting, sequentialSetting}, run: leastSquares(tucker.HOSVD)},
		{name: "hooi", summary: "least squares: HOSVD refined one factor at a time",
			takes: sweeps, run: leastSquares(tucker.HOOI)},
		{name: "glram", summary: "least squares: HOOI with the sample axis uncompressed",
			form: keepsSamples, takes: sweeps, run: onSamples(tucker.GLRAM)},
		{name: "pca", summary: "least squares: principal components of the flattened samples, not centred",
			form: unfoldedKeepsSamples, takes: []setting{rankSetting, maxErrorSetting}, run: onSamples(tucker.PCA)},
	}
}

func accAltProj(ctx context.Context, p *problem) (*solution, error) {
	return solved(rpca.AccAltProj(ctx, p.x, rpca.AccAltProjSettings{Rank: slices.Min(p.rank), Threshold: p.Threshold / p.unit,
		Decay: p.Decay, Tolerance: p.Tolerance, MaxIterations: p.MaxIterations, Seed: p.Seed}))
}

func admm(ctx context.Context, p *problem) (*solution, error) {
	return solved(rpca.ADMM(ctx, p.x, rpca.ADMMSettings{Convex: p.Convex, Tolerance: p.Tolerance, MaxIterations: p.MaxIterations, Seed: p.Seed}))
}

func leastSquaresSettings(p *problem) tucker.Settings {
	return tucker.Settings{Rank: p.rank, MaxError: p.MaxError, Sequential: p.Sequential,
		Tolerance: p.Tolerance, MaxIterations: p.MaxIterations, Seed: p.Seed}
}

func leastSquares(solve func(context.Context, tensor.Source, tucker.Settings) (*tucker.Fit, error)) func(context.Context, *problem) (*solution, error) {
	return func(ctx context.Context, p *problem) (*solution, error) {
		return solved(solve(ctx, p.x, leastSquaresSettings(p)))
	}
}

func onSamples(solve func(context.Context, tensor.Source, int, tucker.Settings) (*tucker.Fit, error)) func(context.Context, *problem) (*solution, error) {
	return func(ctx context.Context, p *problem) (*solution, error) {
		return solved(solve(ctx, p.x, p.sampleAxis, leastSquaresSettings(p)))
	}
}

func solved(fit *tucker.Fit, err error) (*solution, error) {
	if err != nil {
		return nil, err
	}
	return &solution{Fit: *fit}, nil
}
