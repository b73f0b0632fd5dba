package tensift

import (
	"context"
	"slices"
	"strings"

	"github.com/tensift/tensift/cur"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// form is the kind of model that a method fits, which decides how its input and rank are arranged.
type form int

const (
	// everyAxis compresses each axis to its own rank.
	everyAxis form = iota
	// keepsSamples leaves the sample axis uncompressed, as Tucker2 does.
	keepsSamples
	// unfolded works on the matrix of samples against all other axes, at one rank.
	unfolded
	// unfoldedKeepsSamples is unfolded with the sample axis uncompressed, as in PCA.
	unfoldedKeepsSamples
)

func (f form) unfolds() bool { return f == unfolded || f == unfoldedKeepsSamples }

func (f form) leavesSamples() bool { return f == keepsSamples || f == unfoldedKeepsSamples }

// method is one row of the table of methods.
type method struct {
	name, summary string
	form          form
	takes         []setting
	// robust methods take NaN as missing and an infinity as an outlier. Others get an error when they read one.
	robust bool
	// sampled methods do not see every entry, so their verdict comes from fresh ones alone.
	sampled bool
	// choosesRank is set where run accepts a nil rank. For the others, one is chosen first.
	choosesRank bool
	run         func(ctx context.Context, p *problem) (*solution, error)
}

// problem is the input as a method sees it.
type problem struct {
	// x has at least two axes, and its typical magnitude lies within 1e±30. It may be transposed: see tensor.Stored.
	x tensor.Source
	// rank has one entry for each axis of x. An axis whose entry is its length may get an identity factor.
	rank       []int
	sampleAxis int
	// unit is the power of two by which the input was divided to give x.
	unit float64
	Options
}

// solution is what a method returns, in the unit of problem.x.
type solution struct {
	tucker.Fit
	// objective is the sum that an L1 method maximises.
	objective *float64
	// upperBound and optimal come from exact search.
	upperBound *float64
	optimal    *bool
	// parts come from the CUR methods, and refer to the axes and indices of problem.x.
	parts *cur.Parts
	// assessment is set by a method that has checked itself, and curve by one that has chosen its rank.
	assessment *robust.Assessment
	curve      []robust.RankPoint
}

func methodTable() []method {
	return slices.Concat(autoMethods(), curMethods(), fullMethods(), l1Methods())
}

// MethodInfo describes a method.
type MethodInfo struct {
	Name, Summary string
	// Robust is set where the method resists outliers in single entries, and takes missing values.
	Robust bool
	// TakesRank is set where Options.Rank applies, and Unfolds where that rank is one number.
	TakesRank, Unfolds bool
}

// Methods lists the methods, the default first.
func Methods() []MethodInfo {
	var infos []MethodInfo
	for _, m := range methodTable() {
		infos = append(infos, MethodInfo{m.name, m.summary, m.robust, slices.Contains(m.takes, rankSetting), m.form.unfolds()})
	}
	return infos
}

func findMethod(name string) (method, error) {
	var names []string
	for _, m := range methodTable() {
		if m.name == name || name == "" {
			return m, nil
		}
		names = append(names, m.name)
	}
	return method{}, usagef("unknown method %q: use one of %s", name, strings.Join(names, ", "))
}
