package tensift

import (
	"context"

	"github.com/tensift/tensift/robust"
)

func autoMethods() []method {
	return []method{{
		name: "auto", summary: "sampled reweighted fitting, checked on fresh entries and refined where noise remains",
		takes: []setting{rankSetting, toleranceSetting, iterationsSetting}, robust: true, choosesRank: true,
		run: func(ctx context.Context, p *problem) (*solution, error) {
			return assessed(robust.Auto(ctx, p.x, robustSettings(p)))
		},
	}}
}

func robustSettings(p *problem) robust.Settings {
	return robust.Settings{Rank: p.rank, Tolerance: p.Tolerance, MaxIterations: p.MaxIterations, Seed: p.Seed}
}

func assessed(result *robust.Result, err error) (*solution, error) {
	if err != nil {
		return nil, err
	}
	return &solution{Fit: result.Fit, assessment: &result.Assessment, curve: result.Curve}, nil
}

// chooseRank gives a method that needs a rank the one that auto finds, and returns the curve behind it.
func chooseRank(ctx context.Context, p *problem, m method) ([]robust.RankPoint, error) {
	result, err := robust.Auto(ctx, p.x, robust.Settings{Seed: p.Seed})
	if err != nil {
		return nil, err
	}
	p.rank = result.Model.Rank()
	if m.form.leavesSamples() {
		p.rank[p.sampleAxis] = p.x.Layout().Shape[p.sampleAxis]
	}
	return result.Curve, nil
}
