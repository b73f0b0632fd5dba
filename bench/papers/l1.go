package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/l1"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

func l1Experiments() []experiment {
	return []experiment{
		{"l1-fig4", "iterations of bit flipping against the number of slabs", flipsAgainstCount},
		{"l1-fig5", "shortfall from the exact optimum", shortfalls},
		{"l1-fig6", "error at rank 1 against the size of bursts", func(ctx context.Context, s session) error {
			return errorAgainstBursts(ctx, s, "l1-fig6.svg", synth.Slabs{Count: 12, Rows: 20, Cols: 20, Rank: 1, BadEntries: 34},
				"l1-exact", "l1-bitflip", "tpca-l1", "hosvd", "hooi = glram", "pca", "l1-pca")
		}},
		{"l1-fig7", "error at rank 3 against the size of bursts", func(ctx context.Context, s session) error {
			return errorAgainstBursts(ctx, s, "l1-fig7.svg", synth.Slabs{Count: 10, Rows: 10, Cols: 10, Rank: 3, BadEntries: 8},
				"l1", "l1-bitflip", "tpca-l1", "hosvd", "hooi = glram")
		}},
	}
}

// slabTrial is one draw of a problem.
type slabTrial struct {
	synth.Slabs
	x, signal *tensor.Dense[float64]
}

// fit calls the solvers themselves, since on such small tensors the verdict of tensift.Fit costs more than they do.
func (t slabTrial) fit(ctx context.Context, method string) (*l1.Result, error) {
	x, r := t.x, max(1, t.Rank)
	rank := []int{t.Count, r, r}
	if method == "pca" || method == "l1-pca" {
		x, rank = &tensor.Dense[float64]{Shape: []int{t.Count, t.Rows * t.Cols}, Data: x.Data}, rank[:2]
	}
	l1Solvers := map[string]func(context.Context, tensor.Source, l1.Settings) (*l1.Result, error){
		"l1": l1.Tucker2, "l1-exact": l1.Exact, "l1-bitflip": l1.BitFlip, "tpca-l1": l1.TPCA, "l1-pca": l1.PCA}
	if solve, ok := l1Solvers[method]; ok {
		return solve(ctx, x, l1.Settings{Rank: rank, Seed: t.Seed})
	}
	solve := tucker.HOOI // which is GLRAM, or on a matrix PCA, since the sample axis keeps its length
	if method == "hosvd" {
		solve = tucker.HOSVD
	}
	fit, err := solve(ctx, x, tucker.Settings{Rank: rank, Seed: t.Seed})
	if err != nil {
		return nil, err
	}
	return &l1.Result{Fit: *fit}, nil
}

// slabTrials returns one row for each method, with what measure makes of its fit in each trial.
func (s session) slabTrials(ctx context.Context, spec synth.Slabs, methods []string, measure func(slabTrial, *l1.Result) (float64, error)) (linalg.Matrix, error) {
	values := linalg.New(len(methods), sized(s, 1000, 4))
	return values, parallel.For(ctx, values.Cols, func(_, i int) (err error) {
		trial := slabTrial{Slabs: spec}
		trial.Seed = s.seed<<32 + uint64(i)
		if trial.x, trial.signal, err = trial.Generate(); err != nil {
			return err
		}
		for m, method := range methods {
			result, err := trial.fit(parallel.WithThreads(ctx, 1), method)
			if err == nil {
				values.Row(m)[i], err = measure(trial, result)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", method, err)
			}
		}
		return nil
	})
}

func flipsAgainstCount(ctx context.Context, s session) error {
	var lines []series
	for _, side := range []int{10, 30, 50} {
		line := series{label: fmt.Sprintf("D = M = %d", side)}
		for _, count := range sized(s, []int{2, 5, 10, 20, 30, 40, 60, 80, 100}, []int{2, 10}) {
			indices, err := s.slabTrials(ctx, synth.Slabs{Count: count, Rows: side, Cols: side}, []string{"l1-bitflip"},
				func(_ slabTrial, r *l1.Result) (float64, error) { return float64(r.Iterations + 1), nil }) // the paper's q starts at 1
			if err != nil {
				return err
			}
			line.add(float64(count), stats.Mean(indices.Data))
		}
		lines = append(lines, line)
	}
	return s.drawChart("l1-fig4.svg", chart{title: "Bit flipping on Gaussian noise", xLabel: "slabs N", yLabel: "mean last iteration Q", series: lines})
}

func shortfalls(ctx context.Context, s session) error {
	const optimalWithin = 1e-5 // TPCA-L1 only approaches its limit
	methods := []string{"l1", "l1-bitflip", "tpca-l1", "l1-exact"}
	objectives, err := s.slabTrials(ctx, synth.Slabs{Count: 10, Rows: 20, Cols: 20, Rank: 1, SignalVariance: 16}, methods,
		func(_ slabTrial, r *l1.Result) (float64, error) { return r.Objective, nil })
	if err != nil {
		return err
	}
	var lines []series
	for m, method := range methods[:len(methods)-1] {
		ratios := objectives.Row(m)
		for i, optimum := range objectives.Row(len(methods) - 1) {
			ratios[i] = 1 - ratios[i]/optimum
		}
		slices.Sort(ratios)
		line := series{label: method}
		for step := range 51 {
			below, _ := slices.BinarySearch(ratios, float64(step)/100+optimalWithin)
			line.add(float64(step)/100, float64(below)/float64(len(ratios)))
		}
		fmt.Printf("%s is optimal in %.1f%% of trials, and at worst %.3f short.\n\n", method, 100*line.y[0], slices.Max(ratios))
		lines = append(lines, line)
	}
	return s.drawChart("l1-fig5.svg", chart{title: "Shortfall from the optimum, 10 slabs of 20 × 20",
		xLabel: "performance degradation ratio", yLabel: "share of trials at or below", series: lines})
}

func errorAgainstBursts(ctx context.Context, s session, file string, spec synth.Slabs, methods ...string) error {
	lines := make([]series, len(methods))
	for _, decibels := range sized(s, []float64{6, 8, 10, 12, 14, 16, 18, 20, 22}, []float64{6, 22}) {
		spec.SignalVariance, spec.BadSlabs, spec.BurstVariance = 36, 2, math.Pow(10, decibels/10)
		squares, err := s.slabTrials(ctx, spec, methods, func(t slabTrial, r *l1.Result) (float64, error) {
			low := r.Model.Expand()
			kernel.AddScaled(low.Data, -1, t.signal.Data)
			return kernel.Dot(low.Data, low.Data), nil
		})
		if err != nil {
			return err
		}
		for m, method := range methods {
			lines[m].label = method
			lines[m].add(decibels, stats.Mean(squares.Row(m)))
		}
	}
	title := fmt.Sprintf("Rank %d, %d slabs of %d × %d, %d bad entries in 2 of them", spec.Rank, spec.Count, spec.Rows, spec.Cols, spec.BadEntries)
	return s.drawChart(file, chart{title: title, xLabel: "burst variance in dB", yLabel: "mean squared error", logY: true, series: lines})
}
