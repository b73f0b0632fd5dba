package tensift

import (
	"context"
	"slices"

	"github.com/tensift/tensift/l1"
	"github.com/tensift/tensift/tensor"
)

func l1Methods() []method {
	sweeps := []setting{rankSetting, toleranceSetting, iterationsSetting}
	return []method{
		{name: "l1", summary: "L1-Tucker2, which resists bad samples; exact where that is cheap",
			form: keepsSamples, takes: sweeps, run: runL1(l1.Tucker2)},
		{name: "l1-exact", summary: "L1-Tucker2 at rank 1, with a proof that it is optimal",
			form: keepsSamples, takes: []setting{rankSetting, timeLimitSetting, workersSetting}, choosesRank: true, run: runL1(l1.Exact)},
		{name: "l1-bitflip", summary: "L1-Tucker2 by the paper's bit flipping and deflation",
			form: keepsSamples, takes: []setting{rankSetting}, run: runL1(l1.BitFlip)},
		{name: "tpca-l1", summary: "L1-Tucker2 by alternation, one column at a time",
			form: keepsSamples, takes: sweeps, run: runL1(l1.TPCA)},
		{name: "l1-pca", summary: "L1-PCA of the flattened samples, by bit flipping or exact search",
			form: unfoldedKeepsSamples, takes: append(slices.Clip(sweeps), timeLimitSetting), run: runL1(l1.PCA)},
		{name: "l1-hosvd", summary: "L1-PCA along each axis, for any number of axes",
			form: everyAxis, takes: sweeps, run: runL1(l1.HOSVD)},
		{name: "l1-hooi", summary: "L1-Tucker by alternation from l1-hosvd, for any number of axes",
			form: everyAxis, takes: sweeps, run: runL1(l1.HOOI)},
	}
}

func runL1(solve func(context.Context, tensor.Source, l1.Settings) (*l1.Result, error)) func(context.Context, *problem) (*solution, error) {
	return func(ctx context.Context, p *problem) (*solution, error) {
		rank := p.rank
		if rank == nil {
			rank = slices.Repeat([]int{1}, len(p.x.Layout().Shape))
		}
		r, err := solve(ctx, p.x, l1.Settings{Rank: rank, SampleAxis: p.sampleAxis, Seed: p.Seed,
			Tolerance: p.Tolerance, MaxIterations: p.MaxIterations, TimeLimit: p.TimeLimit, Workers: p.Workers})
		if err != nil {
			return nil, err
		}
		s := &solution{Fit: r.Fit, objective: &r.Objective}
		if r.Proof != nil {
			s.upperBound, s.optimal = &r.Proof.UpperBound, &r.Proof.Optimal
		}
		return s, nil
	}
}
