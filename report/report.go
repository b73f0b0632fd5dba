// Package report writes a result as one HTML page that needs no network. docs/report.md describes the page.
//
// Go decides what is shown and paints the images. The script in assets lays that out, and knows nothing of tensors.
package report

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/robust"
)

// Fit is a result of tensift.Fit or tensift.Apply, and what is known of its input.
type Fit struct {
	*tensift.Result
	// Title names the input.
	Title string
	// Meta gives the names and labels of the axes, and says whether the input is a stack of images.
	Meta format.Meta
	// SliceScores are what the result's Scores returns.
	SliceScores [][]robust.SliceScore
}

// Write writes the page. It reads a bounded number of entries, and the page stays under 10 MB.
func (f Fit) Write(ctx context.Context, w io.Writer) error {
	p := newPage(f.Title, &f.Summary)
	var err error
	if p.Views, err = f.views(ctx); err != nil {
		return err
	}
	residuals, err := f.residuals(ctx)
	if err != nil {
		return err
	}
	p.Charts = append(p.Charts, residuals.chart("inliers", "outliers"))
	p.Factors = f.factors(mostColumns)
	return p.write(w)
}

// axisName returns the name that the input gives an axis, or else its number.
func (f Fit) axisName(k int) string {
	if k < len(f.Meta.AxisNames) && f.Meta.AxisNames[k] != "" {
		return clip(f.Meta.AxisNames[k], longestLabel)
	}
	if f.Meta.Images && k < 4 {
		return [...]string{"image", "row", "column", "channel"}[k]
	}
	return fmt.Sprint("axis ", k)
}

// label returns the label that the input gives a slice, if that says more than its index.
func (f Fit) label(k, i int) string {
	if labels := f.Meta.LabelsOf(k, f.Shape[k]); labels != nil && labels[i] != strconv.Itoa(i) {
		return clip(labels[i], longestLabel)
	}
	return ""
}
