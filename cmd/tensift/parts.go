package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/report"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// parts names the files that a result is written to. Empty names are skipped.
type parts struct{ model, low, sparse, outliers, scores, coefficients, report string }

func (p *parts) flags(flags *pflag.FlagSet) {
	flags.StringVar(&p.low, "low", "", "write the low-rank part, with the holes filled, to `FILE`")
	flags.StringVar(&p.sparse, "sparse", "", "write the outliers to `FILE`, with zero elsewhere")
	flags.StringVar(&p.outliers, "outliers", "", "write the mask of the outliers to `FILE`")
	flags.StringVar(&p.scores, "scores", "", "write an outlier score for each slice of each axis to `FILE` (.csv, .npz or .mat)")
	flags.StringVar(&p.coefficients, "coefficients", "", "write each sample's coefficients to `FILE`")
	reportFlag(flags, &p.report)
}

// check finds what is wrong with the paths before the work is done.
func (p *parts) check(batch *output.Batch, shape []int, meta format.Meta) error {
	if slices.Contains(p.written(), "-") {
		return tensift.UsageError("a part cannot go to standard output: name a file, whose extension chooses the format")
	}
	if err := batch.Check(p.model, p.low, p.sparse, p.outliers, p.scores, p.coefficients, p.report); err != nil {
		return err
	}
	if p.scores != "" && !isCSV(p.scores) && format.CheckAll(p.scores) != nil {
		return tensift.UsageError("the file of scores must end in .csv, .npz or .mat")
	}
	for _, path := range []string{p.low, p.sparse, p.outliers} {
		if path != "" {
			if err := format.Check(path, shape, meta); err != nil {
				return err
			}
		}
	}
	if p.coefficients != "" {
		if err := format.Check(p.coefficients, []int{1, 1}, format.Meta{}); err != nil {
			return err
		}
	}
	if p.model != "" {
		return format.CheckAll(p.model)
	}
	return nil
}

func (p *parts) write(ctx context.Context, batch *output.Batch, r *tensift.Result, title string, meta format.Meta) error {
	if p.model != "" {
		if err := format.WriteAll(ctx, batch, p.model, r.Model.Arrays()); err != nil {
			return err
		}
	}
	precision, signed, mask := tensor.Float64, meta, meta
	if meta.Depth.IsFloat() && meta.Depth != tensor.Float64 {
		precision = tensor.Float32
	}
	signed.Signed, mask.Depth = true, tensor.Bool
	for _, part := range []struct {
		path   string
		source func() tensor.Source
		meta   format.Meta
	}{
		{p.low, func() tensor.Source { return format.As(r.LowRank(), precision) }, meta},
		{p.sparse, func() tensor.Source { return format.As(r.Sparse(), precision) }, signed},
		{p.outliers, r.Outliers, mask},
	} {
		if part.path != "" {
			if err := format.Write(ctx, batch, part.path, part.source(), part.meta); err != nil {
				return err
			}
		}
	}
	if p.coefficients != "" {
		if err := writeCoefficients(ctx, batch, p.coefficients, r, meta); err != nil {
			return err
		}
	}
	if p.scores == "" && p.report == "" {
		return nil
	}
	scores, err := r.Scores(ctx)
	if err != nil {
		return err
	}
	r.Count(scores)
	if p.scores != "" {
		if err := writeScores(ctx, batch, p.scores, scores, meta); err != nil {
			return err
		}
	}
	page := report.Fit{Result: r, Title: title, Meta: meta, SliceScores: scores}
	return writeReport(batch, p.report, func(w io.Writer) error { return page.Write(ctx, w) })
}

// writeCoefficients gives a table a header if its rows have labels. Otherwise it is a bare matrix.
func writeCoefficients(ctx context.Context, batch *output.Batch, path string, r *tensift.Result, input format.Meta) error {
	c := r.Model.Coefficients()
	var meta format.Meta
	if samples := input.LabelsOf(r.SampleAxis, c.Rows); samples != nil {
		columns := make([]string, c.Cols)
		for k := range columns {
			columns[k] = fmt.Sprint("coefficient_", k)
		}
		meta.Labels = [][]string{samples, columns}
		if r.SampleAxis < len(input.AxisNames) {
			meta.AxisNames = []string{input.AxisNames[r.SampleAxis], ""}
		}
	}
	return format.Write(ctx, batch, path, &tensor.Dense[float64]{Shape: []int{c.Rows, c.Cols}, Data: c.Data}, meta)
}

func isCSV(path string) bool { return strings.EqualFold(filepath.Ext(path), ".csv") }

// scoreArrays returns score_k, outliers_k and observed_k for each axis k.
func scoreArrays(scores [][]robust.SliceScore) (arrays []format.Named) {
	for k, axis := range scores {
		score, outliers, observed := tensor.New[float64](len(axis)), tensor.New[int64](len(axis)), tensor.New[int64](len(axis))
		for i, slice := range axis {
			score.Data[i], outliers.Data[i], observed.Data[i] = slice.Score, int64(slice.Outliers), int64(slice.Observed)
		}
		arrays = append(arrays, format.Named{Name: fmt.Sprint("score_", k), Source: score},
			format.Named{Name: fmt.Sprint("outliers_", k), Source: outliers}, format.Named{Name: fmt.Sprint("observed_", k), Source: observed})
	}
	return arrays
}

func writeScores(ctx context.Context, batch *output.Batch, path string, scores [][]robust.SliceScore, meta format.Meta) error {
	if !isCSV(path) {
		return format.WriteAll(ctx, batch, path, scoreArrays(scores))
	}
	file, err := batch.Create(path)
	if err != nil {
		return err
	}
	// The writer keeps its first error for the end.
	table := csv.NewWriter(file)
	_ = table.Write([]string{"axis", "axis_name", "index", "label", "score", "outliers", "observed"})
	for k, axis := range scores {
		name, labels := "", meta.LabelsOf(k, len(axis))
		if k < len(meta.AxisNames) {
			name = output.Cell(meta.AxisNames[k])
		}
		for i, slice := range axis {
			label, score := "", ""
			if labels != nil {
				label = output.Cell(labels[i])
			}
			if !math.IsNaN(slice.Score) {
				score = fmt.Sprintf("%.6g", slice.Score)
			}
			_ = table.Write([]string{strconv.Itoa(k), name, strconv.Itoa(i), label, score, strconv.Itoa(slice.Outliers), strconv.Itoa(slice.Observed)})
		}
	}
	table.Flush()
	return output.Failed(path, table.Error())
}

// written lists the paths that were given.
func (p *parts) written() []string {
	return slices.DeleteFunc([]string{p.model, p.low, p.sparse, p.outliers, p.scores, p.coefficients, p.report}, func(path string) bool { return path == "" })
}
