package report

import (
	"fmt"
	"slices"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// newPage returns a page with all that a summary tells.
func newPage(name string, s *tensift.Summary) *page {
	return &page{
		Title: title(name), Version: tensift.Version,
		Verdict: string(s.Verdict), Meaning: meaning(s.Verdict), Reason: clip(s.Reason, longestText),
		Facts: facts(s), Charts: []chart{convergence(s), rankCurve(s)},
	}
}

func title(name string) string { return clip(name, 3*longestLabel) }

func meaning(v tensift.Verdict) string {
	switch v {
	case tensift.Recovered:
		return "Apart from their outliers, the data follow the model."
	case tensift.Approximate:
		return "The model describes the data, but not exactly."
	}
	return "Do not use this model."
}

func facts(s *tensift.Summary) []fact {
	layout := fmt.Sprint("samples along axis ", s.SampleAxis)
	for _, axes := range s.Axes {
		if len(axes) > 1 {
			layout += "; axes " + human.Join(axes, ", ") + " merged"
		}
	}
	rank := fact{"Rank", human.Join(s.Rank, ", "), ""}
	if s.RankCurve != nil {
		rank.Detail = "chosen on held-out entries"
	}
	list := []fact{
		{"Shape", human.Join(s.Shape, " × "), layout},
		rank,
		{"Noise", human.Percent(s.Residual), fmt.Sprintf("of the signal, or %.3g", s.Noise)},
		{"Outliers", human.Percent(s.OutlierShare), "of the observed entries"},
	}
	if s.MissingShare > 0 {
		list = append(list, fact{"Missing", human.Percent(s.MissingShare), "of all entries"})
	}
	if s.Objective != nil {
		objective := fact{"Objective", fmt.Sprintf("%.7g", *s.Objective), ""}
		if s.Optimal != nil && *s.Optimal {
			objective.Detail = "proved optimal"
		} else if s.UpperBound != nil {
			objective.Detail = fmt.Sprintf("the optimum is at most %.7g", *s.UpperBound)
		}
		list = append(list, objective)
	}
	return append(list, method(s.Method, s.Seconds))
}

func method(name string, seconds float64) fact {
	return fact{"Method", name, fmt.Sprintf("took %.3f s", seconds)}
}

func convergence(s *tensift.Summary) chart {
	c := chart{Title: "Convergence", X: scale{Name: "step", Whole: true}, Y: scale{Name: "relative residual", Log: true}}
	if len(s.History) == 0 {
		c.Note = "This fit recorded no steps."
		return c
	}
	if s.Objective != nil {
		c.Y = scale{Name: "objective"}
	}
	var line series
	for _, i := range spread(len(s.History), mostPoints) {
		line.add(i+1, s.History[i])
	}
	c.Series, c.Note = []series{line}, fmt.Sprintf("Iterations: %d. Reason to stop: %s.", s.Iterations, s.Stop)
	return c
}

func rankCurve(s *tensift.Summary) chart {
	c := chart{Title: "Rank curve", X: scale{Name: "rank", Whole: true}, Y: scale{Name: "held-out error", Log: true}}
	if len(s.RankCurve) == 0 {
		c.Note = "The rank was not chosen on held-out entries, so there is no curve."
		return c
	}
	points := slices.Clone(s.RankCurve)
	slices.SortStableFunc(points, func(a, b robust.RankPoint) int { return tensor.Len(a.Rank) - tensor.Len(b.Rank) })
	tried, chosen := series{Name: "tried"}, series{Name: "chosen"}
	for at, i := range spread(len(points), mostPoints) {
		c.X.Names = append(c.X.Names, human.Join(points[i].Rank, ","))
		tried.add(at, points[i].Error)
		if slices.Equal(points[i].Rank, s.Rank) {
			chosen.add(at, points[i].Error)
		}
	}
	if c.Series = []series{tried}; chosen.X != nil {
		c.Series = append(c.Series, chosen)
	}
	c.Note = "The error on entries that the fit did not see, outliers included, over that of predicting zero."
	return c
}

// mostPoints is the most points in a series.
const mostPoints = 500

func (s *series) add(x int, y float64) { s.X, s.Y = append(s.X, number(x)), append(s.Y, number(y)) }

// spread returns at most count indices below n, evenly spaced from the first to the last.
func spread(n, count int) []int {
	indices := tensor.Count(min(n, count))
	for i := 1; i < len(indices); i++ {
		indices[i] = i * (n - 1) / (len(indices) - 1)
	}
	return indices
}
