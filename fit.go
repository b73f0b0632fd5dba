// Package tensift splits a multi-way array into its low-rank structure and what does not belong to it.
//
// Fit is the way in. With the zero Options it chooses the rank and the thresholds, takes NaN as missing,
// and says whether it worked. Calls never print and never change their input.
package tensift

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Result is a fitted model and what is known of its quality.
type Result struct {
	Model *Model `json:"-"`

	Method      string      `json:"method"`
	Shape       []int       `json:"shape"`
	Rank        []int       `json:"rank"`
	Verdict     string      `json:"verdict"`
	Stop        tucker.Stop `json:"stop_reason"`
	Iterations  int         `json:"iterations"`
	EntriesRead int64       `json:"entries_read"`
	Seconds     float64     `json:"seconds"`
	Objective   *float64    `json:"objective,omitempty"`
	UpperBound  *float64    `json:"upper_bound,omitempty"`
	Optimal     *bool       `json:"optimal,omitempty"`
}

// Fit splits x into a low-rank part and the rest.
func Fit(ctx context.Context, x tensor.Source, o Options) (*Result, error) {
	start := time.Now()
	if err := o.Check(); err != nil {
		return nil, err
	}
	m, _ := findMethod(o.Method)
	ctx = parallel.WithThreads(ctx, o.Threads)
	if o.Progress != nil {
		ctx = progress.With(ctx, o.Progress)
	}
	if o.Mask != nil && !slices.Equal(o.Mask.Layout().Shape, x.Layout().Shape) {
		return nil, fmt.Errorf("the mask has shape %v, but the input has %v", o.Mask.Layout().Shape, x.Layout().Shape)
	}
	x, err := reshape(x, o.Reshape, o.ColumnMajor)
	if err != nil {
		return nil, err
	}
	plan, err := newPlan(x.Layout().Shape, m, &o)
	if err != nil {
		return nil, err
	}
	a := plan.arrange(x)
	in, err := newIntake(x, a, &o)
	if err != nil {
		return nil, err
	}
	if !m.robust {
		in.refuse = refusal(m.name, a)
	}
	if err := in.chooseUnit(ctx); err != nil {
		return nil, err
	}
	p := &problem{x: tensor.Transpose(in, tensor.Inverse(a.order)), sampleAxis: plan.sampleAxis, unit: in.unit, Options: o}
	if plan.rankGiven() {
		p.rank = plan.rank
	} else if !m.choosesRank && o.MaxError == 0 {
		return nil, usagef("method %s needs a rank", m.name)
	}
	s, err := m.run(ctx, p)
	if err != nil {
		return nil, err
	}
	kernel.Scale(s.Model.Core.Data, in.unit, s.Model.Core.Data)
	for _, value := range []*float64{s.objective, s.upperBound} {
		if value != nil {
			*value *= in.unit
		}
	}
	return &Result{Model: &Model{plan.adopt(s.Model, a.view), plan.shape, plan.groups, plan.sampleAxis}, Method: m.name, Shape: plan.shape, Rank: s.Model.Rank(), Stop: s.Stop,
		Iterations: s.Iterations, EntriesRead: in.entries.Load(), Seconds: time.Since(start).Seconds(),
		Objective: s.objective, UpperBound: s.upperBound, Optimal: s.optimal}, nil
}
