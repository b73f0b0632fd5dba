package tensift

import (
	"context"

	"github.com/tensift/tensift/cur"
	"github.com/tensift/tensift/tensor"
)

func curMethods() []method {
	iterative := []setting{rankSetting, oversampleSetting, resampleSetting, decaySetting, thresholdSetting, toleranceSetting, iterationsSetting}
	return []method{
		{
			name: "rtcur", summary: "Robust Tensor CUR: thresholds a few sampled fibres",
			takes: append(iterative, samplingSetting), robust: true, sampled: true, run: robustCUR(cur.RTCUR),
		},
		{
			name: "ircur", summary: "Iterated Robust CUR: robust PCA of the unfolding, from sampled rows and columns",
			form: unfolded, takes: iterative, robust: true, sampled: true, run: robustCUR(cur.IRCUR),
		},
		{
			name: "cur", summary: "Fiber, Chidori or matrix CUR of data without outliers",
			takes: []setting{rankSetting, oversampleSetting, samplingSetting}, sampled: true,
			run: func(ctx context.Context, p *problem) (*solution, error) {
				settings := curSettings(p)
				if p.Sampling == "" && len(p.rank) == 2 {
					settings.Sampling = cur.Chidori // the usual matrix CUR
				}
				return curSolution(cur.Decompose(ctx, p.x, settings))
			},
		},
	}
}

func curSettings(p *problem) cur.Settings {
	settings := cur.Settings{Rank: p.rank, Oversample: p.Oversample, Seed: p.Seed}
	if p.Sampling == "chidori" {
		settings.Sampling = cur.Chidori
	}
	return settings
}

func robustCUR(solve func(context.Context, tensor.Source, cur.RobustSettings) (*cur.Result, error)) func(context.Context, *problem) (*solution, error) {
	return func(ctx context.Context, p *problem) (*solution, error) {
		return curSolution(solve(ctx, p.x, cur.RobustSettings{
			Settings: curSettings(p), Resample: p.Resample, Threshold: p.Threshold / p.unit, Decay: p.Decay,
			Tolerance: p.Tolerance, MaxIterations: p.MaxIterations,
		}))
	}
}

func curSolution(result *cur.Result, err error) (*solution, error) {
	if err != nil {
		return nil, err
	}
	return &solution{Fit: result.Fit, parts: &result.Parts}, nil
}
