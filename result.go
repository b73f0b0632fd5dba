package tensift

import (
	"errors"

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
	// standard deviation.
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

// Count replaces the summary's estimated shares by those that a Split's Scores have counted.
func (s *Summary) Count(scores [][]robust.SliceScore) {
	outliers, observed := 0, 0
	for _, score := range scores[0] {
		outliers, observed = outliers+score.Outliers, observed+score.Observed
	}
	s.OutlierShare, s.MissingShare = float64(outliers)/float64(max(observed, 1)), 1-float64(observed)/float64(tensor.Len(s.Shape))
	s.Sparsity, s.SparsityCounted = robust.Sparsity(scores), true
}
