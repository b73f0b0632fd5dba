package tensift

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tensift/tensift/cur"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// job is one call of Fit or Apply.
type job struct {
	method
	start       time.Time
	plan        plan
	x           tensor.Source
	arrangement arrangement
	in          *intake
	problem     *problem
}

// within returns a context that carries the thread limit and the progress callback.
func (o *Options) within(ctx context.Context) context.Context {
	if o.Progress != nil {
		ctx = progress.With(ctx, o.Progress)
	}
	return parallel.WithThreads(ctx, o.Threads)
}

// open sets up the problem that the method sees.
func (j *job) open(ctx context.Context, x tensor.Source, o Options) (err error) {
	j.x, j.arrangement = x, j.plan.arrange(x)
	if j.in, err = newIntake(x, j.arrangement, &o); err != nil {
		return err
	}
	if !j.robust {
		j.in.refuse = refusal(j.name, j.arrangement)
	}
	err = j.in.chooseUnit(ctx)
	j.problem = &problem{x: j.arrangement.logical(j.in.onWorkers(x, j.arrangement)), sampleAxis: j.plan.sampleAxis, unit: j.in.unit, Options: o}
	return err
}

// finish judges a solution, and restates it in the input's unit and axes.
func (j *job) finish(ctx context.Context, s *solution) (*Result, error) {
	if s.Stop == tucker.Interrupted {
		ctx = context.WithoutCancel(ctx) // the best solution so far is still wanted
	}
	p := j.problem
	a, err := j.assess(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(a.Unobserved) > 0 && len(a.Unobserved[0]) == p.x.Layout().Shape[0] {
		return nil, ErrNothingObserved
	}
	r := &Result{Summary: Summary{
		Method: j.name, Shape: j.plan.shape, Axes: j.plan.groups, Rank: s.Model.Rank(), SampleAxis: j.plan.groups[j.plan.sampleAxis][0],
		Noise: a.Residual * a.Noise.Signal * p.unit, Residual: a.Residual, OutlierShare: a.Outliers, MissingShare: a.Missing,
		EntriesChecked: a.Checked, Sparsity: a.Outliers,
		Unobserved: j.slices(a.Unobserved), Unmatched: j.slices(a.Unmatched), RankCurve: s.curve,
		Objective: times(s.objective, p.unit), UpperBound: times(s.upperBound, p.unit), Optimal: s.optimal,
		Stop: s.Stop, Iterations: s.Iterations,
		History: slices.DeleteFunc(s.History, func(value float64) bool { return math.IsNaN(value - value) }),
	}}
	r.Verdict, r.Reason = j.judge(&r.Summary, a)
	if r.Incoherence, err = robust.Incoherence(s.Model); err != nil {
		return nil, err
	}
	if r.Split, err = j.model(s, a).split(j.x, j.arrangement, &p.Options); err != nil {
		return nil, err
	}
	r.EntriesRead = j.in.entries.Load()
	if a.Sparsity != nil {
		r.Sparsity, r.SparsityCounted = *a.Sparsity, true
	} else if entries := int64(tensor.Len(r.Shape)); !j.sampled && onePassIsCheap(entries, r.EntriesRead) {
		scores, err := r.Scores(ctx)
		if err != nil {
			return nil, err
		}
		r.Count(scores)
		r.EntriesRead += entries
	}
	r.Seconds = time.Since(j.start).Seconds()
	return r, nil
}

// assess checks a solution on fresh entries, unless its method has done so.
func (j *job) assess(ctx context.Context, s *solution) (*robust.Assessment, error) {
	if s.assessment != nil {
		return s.assessment, nil
	}
	settings := robust.Settings{Seed: j.problem.Seed}
	if j.robust {
		settings.Tolerance = j.problem.Tolerance
	}
	a, err := robust.Assess(ctx, j.problem.x, s.Model, settings, j.sampled)
	return &a, err
}

// onePassIsCheap reports whether one more pass over a tensor adds little to a fit that has read so many entries.
func onePassIsCheap(entries, read int64) bool {
	const small, manyPasses = 1 << 21, 12
	return read >= entries && (entries <= small || read >= manyPasses*entries)
}

func times(value *float64, unit float64) *float64 {
	if value == nil {
		return nil
	}
	return new(*value * unit)
}

// model returns the solution's model, which it takes over.
func (j *job) model(s *solution, a *robust.Assessment) *Model {
	unit, noise := j.problem.unit, a.Noise
	if unit != 1 {
		kernel.Scale(s.Model.Core.Data, unit, s.Model.Core.Data)
	}
	noise.Level, noise.Signal = noise.Level*unit, noise.Signal*unit
	for k, indices := range a.Unobserved {
		if len(indices) > 0 {
			s.Model.ScaleSlices(k, func(i int) float64 {
				if _, found := slices.BinarySearch(indices, i); found {
					return math.NaN()
				}
				return 1
			})
		}
	}
	m := &Model{
		Tucker: j.plan.adopt(s.Model, j.arrangement.view), Noise: j.plan.adoptNoise(noise, j.arrangement.view),
		Shape: j.plan.shape, Axes: j.plan.groups, SampleAxis: j.plan.sampleAxis, labelKeys: labelKeys(j.problem.Labels, j.plan.shape),
	}
	if s.parts != nil {
		m.CUR = j.restate(s.parts)
	}
	return m
}

// restate puts CUR parts in the input's unit, and counts their merged axes in C order. It takes them over.
func (j *job) restate(parts *cur.Parts) *cur.Parts {
	if unit := j.problem.unit; unit != 1 {
		kernel.Scale(parts.R.Data, unit, parts.R.Data)
		for _, m := range slices.Concat(parts.C, parts.U) {
			kernel.Scale(m.Data, unit, m.Data)
		}
	}
	shape := j.plan.mergedShape()
	for k := range shape {
		inPlan := j.arrangement.indicesIn(j.plan.view, k)
		if inPlan == nil {
			continue
		}
		parts.I[k], parts.C[k] = tensor.Permute(inPlan, parts.I[k]), parts.C[k].PickRows(tensor.Inverse(inPlan)).T().Clone().T()
		for mode, columns := range parts.J {
			others := slices.Clone(shape)
			others[mode] = 1
			for c := 0; c < len(columns) && mode != k; c++ {
				stride := tensor.Len(others[k+1:])
				index := columns[c] / stride % shape[k]
				columns[c] += (inPlan[index] - index) * stride
			}
		}
	}
	return parts
}

// slices names the slices that lists give for each axis of the arrangement.
func (j *job) slices(lists [][]int) []Slice {
	var named []Slice
	for k, indices := range lists {
		if len(indices) == 0 {
			continue
		}
		if inPlan := j.arrangement.indicesIn(j.plan.view, k); inPlan != nil {
			indices = slices.Sorted(slices.Values(tensor.Permute(inPlan, indices)))
		}
		for _, i := range indices {
			slice, labels := Slice{Axis: k, Index: i}, j.problem.Labels
			if axes := j.plan.groups[k]; len(axes) == 1 && axes[0] < len(labels) && i < len(labels[axes[0]]) {
				slice.Label = labels[axes[0]][i]
			}
			named = append(named, slice)
		}
	}
	return named
}
