// Package tensift splits a multi-way array into its low-rank structure and what does not belong to it.
//
// Fit is the way in. With the zero Options it chooses the rank and the thresholds, takes NaN as missing,
// and says whether it worked. Apply puts new samples through a fitted model. Calls never print and never change their
// input.
package tensift

import (
	"context"
	"time"

	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// Fit splits x into a low-rank part and the rest. A verdict of Failed is a result, not an error.
func Fit(ctx context.Context, x tensor.Source, o Options) (*Result, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	m, _ := findMethod(o.Method)
	ctx, j := o.within(ctx), job{method: m, start: time.Now()}
	x, err := prepare(ctx, x, &o)
	if err != nil {
		return nil, err
	}
	if j.plan, err = newPlan(x.Layout().Shape, m, &o); err != nil {
		return nil, err
	}
	if err := j.open(ctx, x, o); err != nil {
		return nil, err
	}
	var curve []robust.RankPoint
	if j.plan.rankGiven() {
		j.problem.rank = j.plan.rank
	} else if !m.choosesRank && o.MaxError == 0 {
		if curve, err = chooseRank(ctx, j.problem, m); err != nil {
			return nil, err
		}
	}
	s, err := m.run(ctx, j.problem)
	if err != nil {
		return nil, err
	}
	if curve != nil {
		s.curve = curve
	}
	return j.finish(ctx, s)
}
