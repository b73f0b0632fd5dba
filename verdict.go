package tensift

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tucker"
)

// Verdict says whether a fit worked.
type Verdict string

const (
	// Recovered means that inliers which the fit never saw are matched to about the tolerance, in every slice.
	Recovered Verdict = "recovered"
	// Approximate means that a dense residual remains. Summary.Residual gives its size.
	Approximate Verdict = "approximate"
	// Failed means that the model should not be used. Summary.Reason gives the likely cause.
	Failed Verdict = "failed"
)

func (j *job) judge(s *Summary, a *robust.Assessment) (Verdict, string) {
	verdict, reason := j.grade(s, a)
	if len(s.Unobserved) > 0 {
		reason += fmt.Sprintf(" Nothing was observed in %s, so the low-rank part is NaN there.", describe(s.Unobserved))
	}
	if s.Optimal != nil && !*s.Optimal {
		reason += " The search ended early, so the solution is not proved optimal."
	}
	return verdict, reason
}

func (j *job) grade(s *Summary, a *robust.Assessment) (Verdict, string) {
	residual, block := human.Percent(a.Residual), j.slices(a.Block)
	switch {
	case a.Improvable:
		return Failed, "Fresh entries show that a far better model of this rank exists, so the sample was too small " +
			"for the outliers or missed some structure. Try a larger oversample, or method auto."
	case a.OnlyZeros && a.Outliers > 0:
		return Failed, "Most entries are 0, so the low-rank part is zero and every other entry counts as an outlier. " +
			"If 0 means missing, say so with the option missing; if the data are sparse counts, try method hooi."
	case a.Exact && a.Saturated && j.robust:
		return Approximate, "The model has a parameter for every entry, so it fits outliers too. Telling them apart needs a lower rank or more samples."
	case a.Exact && len(s.Unmatched) > 0:
		return Approximate, fmt.Sprintf("The model matches the inliers exactly, but not in %s: "+
			"the data there are corrupted throughout, too few, or need a higher rank.", describe(s.Unmatched))
	case a.Exact && len(block) > 0:
		return Approximate, fmt.Sprintf("The model matches the inliers exactly, but a dense block remains, across %s. "+
			"It is in the sparse part; if it is structure, a higher rank fits it.", describe(block))
	case a.Exact && a.Sparsity != nil:
		return Recovered, "The model matches the inliers in every slice. All entries were checked."
	case a.Exact:
		return Recovered, fmt.Sprintf("The model matches the inliers among %d fresh entries, drawn from every slice. "+
			"Structure confined to a block that these missed would count as outliers.", a.Checked)
	case s.Stop == tucker.IterationLimit:
		return Failed, fmt.Sprintf("The method reached its limit of %d iterations before it converged, with a residual of %s of the signal. %s",
			s.Iterations, residual, j.advice("Try more iterations"))
	case a.Structureless && (j.sampled || j.name == "auto") || j.robust && a.Residual > 1e6:
		return Failed, "The model explains next to nothing: the data have no low-rank structure, or too many outliers, or need a higher rank. " +
			j.advice("Try another rank, or merge the axes that describe one sample")
	case a.Outliers == 1:
		return Failed, "Every observed entry is an outlier, so the model explains nothing."
	}
	return Approximate, fmt.Sprintf("A dense residual remains, %s of the signal: noise, or structure beyond this rank.", residual)
}

func (j *job) advice(first string) string {
	if j.name == "auto" || !j.robust {
		return first + "."
	}
	return first + ", or method auto."
}

// describe names the first few slices of each axis.
func describe(all []Slice) string {
	const shown = 5
	var parts []string
	for len(all) > 0 {
		axis, end := all[0].Axis, len(all)
		if next := slices.IndexFunc(all, func(s Slice) bool { return s.Axis != axis }); next >= 0 {
			end = next
		}
		var names []string
		for _, slice := range all[:min(end, shown)] {
			if names = append(names, strconv.Itoa(slice.Index)); slice.Label != "" {
				names[len(names)-1] = strconv.Quote(slice.Label)
			}
		}
		list := "slice " + names[0]
		if end > 1 {
			list = "slices " + strings.Join(names, ", ")
		}
		if end > shown {
			list += fmt.Sprintf(" and %d more", end-shown)
		}
		parts, all = append(parts, fmt.Sprintf("%s of axis %d", list, axis)), all[end:]
	}
	return strings.Join(parts, "; ")
}
