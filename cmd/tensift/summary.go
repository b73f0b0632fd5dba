package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/tensor"
)

// summarise prints a result, and returns errFailed if that is its verdict.
func (j *job) summarise(r *tensift.Result, input *format.Input) (err error) {
	if j.json {
		// Storage is fetched by page or chunk, so a cold file gives more bytes than the entries hold.
		err = json.NewEncoder(os.Stdout).Encode(struct {
			*tensift.Summary
			BytesRead int64 `json:"bytes_read"`
		}{&r.Summary, max(r.EntriesRead*int64(input.Source.Layout().Type.Size()), int64(input.BytesRead()))})
	} else {
		_, err = os.Stdout.WriteString(j.describe(&r.Summary, input))
	}
	if err == nil && r.Verdict == tensift.Failed {
		return errFailed
	}
	return err
}

func (j *job) describe(s *tensift.Summary, input *format.Input) string {
	var text strings.Builder
	line := func(name, format string, args ...any) {
		fmt.Fprintf(&text, "%-10s %s\n", name, wrap(fmt.Sprintf(format, args...), 11))
	}
	line("verdict", "%s. %s", s.Verdict, s.Reason)

	layout := fmt.Sprintf("%s, samples along axis %d", human.Shape(s.Shape), s.SampleAxis)
	if j.options.Reshape != nil {
		layout += map[bool]string{false: ", reshaped in C order", true: ", reshaped in F order"}[j.options.ColumnMajor]
	}
	for _, axes := range s.Axes {
		if len(axes) > 1 {
			layout += fmt.Sprintf(", axes %s merged", human.Join(axes, ","))
		}
	}
	if looksLong(input) {
		layout += ". It was read as a matrix: if each row is one entry, give --axes and --value"
	}
	line("input", "%s", layout)
	if s.RankCurve != nil {
		line("rank", "%s, chosen on held-out entries", human.Join(s.Rank, ","))
	} else {
		line("rank", "%s", human.Join(s.Rank, ","))
	}
	line("noise", "%.3g, or %s of the signal", s.Noise, human.Percent(s.Residual))
	line("outliers", "%s", human.Percent(s.OutlierShare))
	if s.MissingShare > 0 {
		line("missing", "%s", human.Percent(s.MissingShare))
	}
	line("conditions", "incoherence μ = %.3g, sparsity α %s %.2g", s.Incoherence, map[bool]string{false: "≥", true: "="}[s.SparsityCounted], s.Sparsity)
	switch {
	case s.Optimal != nil && *s.Optimal:
		line("objective", "%.10g, proved optimal", *s.Objective)
	case s.UpperBound != nil:
		line("objective", "%.10g; the optimum is at most %.10g", *s.Objective, *s.UpperBound)
	case s.Objective != nil:
		line("objective", "%.10g", *s.Objective)
	}
	read := human.Percent(float64(s.EntriesRead)/float64(tensor.Len(s.Shape))) + " of the entries"
	if passes := float64(s.EntriesRead) / float64(tensor.Len(s.Shape)); passes >= 2 {
		read = fmt.Sprintf("the entries %.0f times", passes)
	}
	took := time.Duration(s.Seconds * float64(time.Second)).Round(100 * time.Microsecond)
	line("work", "%s, %s after %d iterations and %v; read %s", s.Method, s.Stop, s.Iterations, took, read)
	if written := j.parts.written(); len(written) > 0 {
		line("wrote", "%s", strings.Join(written, ", "))
	} else {
		line("wrote", "nothing: see --low, --sparse, --scores and --output")
	}
	return text.String()
}

// looksLong reports a table that was read as a matrix, but is narrow and repeats its row labels, or has one column of values.
func looksLong(input *format.Input) bool {
	if input.Format() != "table" || input.Meta.Value != "" {
		return false
	}
	shape := input.Source.Layout().Shape
	rows := input.Meta.LabelsOf(0, shape[0])
	if rows == nil || shape[1] > 8 {
		return false
	}
	return shape[1] == 1 || 2*len(slices.Compact(slices.Sorted(slices.Values(rows)))) <= len(rows)
}

// wrap breaks text into lines that fit a terminal after an indent.
func wrap(text string, indent int) string {
	const width = 100
	words, column := strings.Split(text, " "), indent
	for i, word := range words {
		if column += len(word) + 1; column > width && i > 0 {
			words[i], column = "\n"+strings.Repeat(" ", indent)+word, indent+len(word)
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), " \n", "\n")
}
