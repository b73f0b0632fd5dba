package tensift

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Result is a fitted model, the parts into which it splits the input, and what is known of its quality.
type Result struct {
	*Split
	Summary
}

// Summary describes a fit. Its JSON form is what the command line prints.
type Summary struct {
	Method string `json:"method"`
	// Shape is the input's, after any reshaping. Axes lists the axes of Shape behind each entry of Rank.
	Shape []int   `json:"shape"`
	Axes  [][]int `json:"axes"`
	Rank  []int   `json:"rank"`
	// SampleAxis is an axis of Shape.
	SampleAxis int     `json:"sample_axis"`
	Verdict    Verdict `json:"verdict"`
	// Reason gives the verdict in plain words: what was checked and, after a failure, what to try.
	Reason string `json:"reason"`

	// Noise is the inliers' deviation from the model, in the unit of the data, and Residual is that over the model's
	// root mean square.
	Noise    float64 `json:"noise"`
	Residual float64 `json:"residual"`
	// OutlierShare is a share of the observed entries, and MissingShare of all. Both come from EntriesChecked.
	OutlierShare   float64 `json:"outlier_share"`
	MissingShare   float64 `json:"missing_share"`
	EntriesChecked int     `json:"entries_checked"`
	// Incoherence is the papers' μ, and Sparsity their α: the largest share of outliers in any slice. Where counting
	// them would add much to the work, SparsityCounted is false and Sparsity is its lower bound, OutlierShare.
	Incoherence     float64 `json:"incoherence"`
	Sparsity        float64 `json:"sparsity"`
	SparsityCounted bool    `json:"sparsity_counted"`
	// Unobserved lists the slices with no observed entry, where the low-rank part is NaN.
	// Unmatched lists those that an otherwise exact model does not fit.
	Unobserved []Slice `json:"unobserved,omitempty"`
	Unmatched  []Slice `json:"unmatched,omitempty"`
	// RankCurve is the held-out error of the ranks that were tried, if the rank was chosen.
	RankCurve []robust.RankPoint `json:"rank_curve,omitempty"`

	// Objective is the sum that an L1 method maximises. Exact search adds a bound on it, and whether it is proved optimal.
	Objective  *float64 `json:"objective,omitempty"`
	UpperBound *float64 `json:"upper_bound,omitempty"`
	Optimal    *bool    `json:"optimal,omitempty"`

	Stop       tucker.Stop `json:"stop_reason"`
	Iterations int         `json:"iterations"`
	// History is the quantity that the method watches, after each iteration.
	History     []float64 `json:"history,omitempty"`
	EntriesRead int64     `json:"entries_read"`
	Seconds     float64   `json:"seconds"`
}

// Slice names one slice of the model: an index along an axis of Summary.Rank.
type Slice struct {
	Axis  int    `json:"axis"`
	Index int    `json:"index"`
	Label string `json:"label,omitempty"`
}

// ErrNothingObserved reports an input that holds no value.
var ErrNothingObserved = errors.New("every entry is missing")

// finish judges a solution, and restates it in the input's unit and axes.
func (j *job) finish(ctx context.Context, s *solution) (*Result, error) {
	if s.Stop == tucker.Interrupted {
		ctx = context.WithoutCancel(ctx) // the best solution so far is still wanted
	}
	p, a := j.problem, s.assessment
	if a == nil {
		settings := robust.Settings{Seed: p.Seed}
		if j.robust {
			settings.Tolerance = p.Tolerance
		}
		assessment, err := robust.Assess(ctx, p.x, s.Model, settings, j.sampled)
		if err != nil {
			return nil, err
		}
		a = &assessment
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
	var err error
	if r.Incoherence, err = robust.Incoherence(s.Model); err != nil {
		return nil, err
	}
	if r.Split, err = j.model(s, a).split(j.x, j.arrangement, &p.Options); err != nil {
		return nil, err
	}
	r.EntriesRead = j.in.entries.Load()
	if a.Sparsity != nil {
		r.Sparsity, r.SparsityCounted = *a.Sparsity, true
	} else if entries := int64(tensor.Len(r.Shape)); !j.sampled && r.EntriesRead >= entries && (entries <= 1<<21 || r.EntriesRead >= 12*entries) {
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

// Count replaces the summary's estimated shares by those that a Split's Scores have counted.
func (s *Summary) Count(scores [][]robust.SliceScore) {
	outliers, observed := 0, 0
	for _, score := range scores[0] {
		outliers, observed = outliers+score.Outliers, observed+score.Observed
	}
	s.OutlierShare, s.MissingShare = float64(outliers)/float64(max(observed, 1)), 1-float64(observed)/float64(tensor.Len(s.Shape))
	s.Sparsity, s.SparsityCounted = robust.Sparsity(scores), true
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
