package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// fileInfo is what info prints. It has Arrays for a file that names them, and the rest for the one that fit would read.
type fileInfo struct {
	Format string      `json:"format"`
	Arrays []arrayInfo `json:"arrays,omitempty"`
	*tensorInfo
}

type arrayInfo struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape,omitempty"`
	DType string `json:"dtype,omitempty"`
	Holds string `json:"holds,omitempty"`
	entry format.Entry
}

type tensorInfo struct {
	Var        string      `json:"var,omitempty"`
	Shape      []int       `json:"shape"`
	DType      string      `json:"dtype"`
	Order      []int       `json:"storage_order"`
	Chunk      []int       `json:"chunk,omitempty"`
	SampleAxis int         `json:"sample_axis"`
	AxisNames  []string    `json:"axis_names,omitempty"`
	Labels     [][]string  `json:"labels,omitempty"`
	Stats      *valueStats `json:"stats,omitempty"`
}

// valueStats has the range and the mean of the finite entries, or zeros if there are none.
type valueStats struct {
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Mean     float64 `json:"mean"`
	Missing  int     `json:"missing"`
	Infinite int     `json:"infinite"`
	finite   int
}

type infoJob struct {
	input       format.Options
	json, stats bool
}

func infoCommand() *cobra.Command {
	var job infoJob
	cmd := &cobra.Command{
		Use:   "info INPUT",
		Short: "List a file's arrays, and show how one would be read",
		Example: `  tensift info scan.mat
  tensift info flows.csv --axes station,day,hour --value flow --stats`,
		Args: arguments("INPUT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			info, err := job.inspect(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if job.json {
				return json.NewEncoder(os.Stdout).Encode(info)
			}
			return info.print()
		},
	}
	inputFlags(cmd.Flags(), &job.input)
	cmd.Flags().BoolVar(&job.stats, "stats", false, "read every entry, for the range, the mean and the number missing")
	cmd.Flags().BoolVar(&job.json, "json", false, "print one JSON object")
	return cmd
}

func (job *infoJob) inspect(ctx context.Context, path string) (*fileInfo, error) {
	ctx, clearProgress := withProgress(ctx)
	defer clearProgress()
	file, err := format.OpenFile(ctx, path, job.input)
	if err != nil {
		return nil, err
	}
	info := &fileInfo{Format: file.Format()}
	for _, e := range file.Entries() {
		described := arrayInfo{Name: e.Name, Holds: e.Holds, entry: e}
		if e.Holds == "" {
			described.Shape, described.DType = e.Shape, e.Type.String()
		}
		if e.Name != "" {
			info.Arrays = append(info.Arrays, described)
		}
	}
	input, err := arrayOrModel(ctx, file, job.input.Var)
	if errors.Is(err, format.ErrSeveral) && !job.stats {
		return info, nil
	}
	if err != nil {
		return nil, err
	}
	layout, meta := input.Source.Layout(), input.Meta
	_, order := tensor.Stored(input.Source)
	info.tensorInfo = &tensorInfo{
		Var: meta.Var, Shape: append([]int{}, layout.Shape...), DType: layout.Type.String(), Order: tensor.Inverse(order), Chunk: layout.Chunk,
		SampleAxis: meta.SampleAxis, AxisNames: meta.AxisNames, Labels: meta.Labels,
	}
	if job.stats {
		info.Stats, err = measure(ctx, input.Source)
	}
	return info, err
}

func measure(ctx context.Context, src tensor.Source) (*valueStats, error) {
	stored, _ := tensor.Stored(src)
	layout, total := stored.Layout(), new(valueStats)
	err := tensor.Stream(ctx, stored, layout.Tiles(tensor.BlockEntries), func(_ int, _ tensor.Block, values []float64) (valueStats, error) {
		return measureBlock(values), nil
	}, func(_ tensor.Block, s valueStats) error {
		if total.finite == 0 {
			total.Min, total.Max = s.Min, s.Max
		}
		if total.finite += s.finite; s.finite > 0 {
			share := float64(s.finite) / float64(total.finite)
			total.Min, total.Max, total.Mean = min(total.Min, s.Min), max(total.Max, s.Max), (1-share)*total.Mean+share*s.Mean
		}
		total.Missing, total.Infinite = total.Missing+s.Missing, total.Infinite+s.Infinite
		progress.Report(ctx, "reading", total.finite+total.Missing+total.Infinite, layout.Len())
		return nil
	})
	return total, err
}

func measureBlock(values []float64) (s valueStats) {
	low, high, sum := kernel.Range(values)
	if math.Abs(sum) <= math.MaxFloat64 {
		return valueStats{Min: low, Max: high, Mean: sum / float64(len(values)), finite: len(values)}
	}
	const shrink = 0x1p-30 // keeps the sum of the largest numbers finite
	low, high, sum = math.Inf(1), math.Inf(-1), 0
	for _, value := range values {
		switch {
		case math.Abs(value) <= math.MaxFloat64:
			if sum += shrink * value; value < low || value > high {
				low, high = min(low, value), max(high, value)
			}
		case math.IsNaN(value):
			s.Missing++
		default:
			s.Infinite++
		}
	}
	if s.finite = len(values) - s.Missing - s.Infinite; s.finite > 0 {
		s.Min, s.Max, s.Mean = low, high, sum/float64(s.finite)/shrink
	}
	return s
}

func (info *fileInfo) print() error {
	var lines strings.Builder
	line := func(name, text string) { lines.WriteString(name + "\t" + text + "\n") }
	line("format", info.Format)
	for _, a := range info.Arrays {
		line("array", strconv.Quote(a.Name)+"\t"+a.entry.Describe())
	}
	if info.tensorInfo == nil {
		line("reads", "the array that --var names")
	} else {
		info.describe(line)
	}
	aligned := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := aligned.Write([]byte(lines.String())); err != nil {
		return err
	}
	return aligned.Flush()
}

func (t *tensorInfo) describe(line func(name, text string)) {
	if t.Var != "" {
		line("reads", strconv.Quote(t.Var))
	}
	line("shape", human.Shape(t.Shape)+" "+t.DType)
	if !slices.IsSorted(t.Order) {
		line("stored", fmt.Sprintf("axes %v, from the slowest to the fastest", t.Order))
	}
	if t.Chunk != nil {
		line("chunks", human.Shape(t.Chunk))
	}
	line("samples", fmt.Sprint("along axis ", t.SampleAxis))
	for k, labels := range t.Labels {
		var parts []string
		if k < len(t.AxisNames) && t.AxisNames[k] != "" {
			parts = append(parts, strconv.Quote(t.AxisNames[k]))
		}
		if len(labels) > 0 {
			parts = append(parts, fmt.Sprintf("from %q to %q", labels[0], labels[len(labels)-1]))
		}
		if parts != nil {
			line(fmt.Sprint("axis ", k), strings.Join(parts, ", "))
		}
	}
	if s := t.Stats; s != nil {
		line("values", fmt.Sprintf("from %.7g to %.7g, mean %.7g; %d missing, %d infinite", s.Min, s.Max, s.Mean, s.Missing, s.Infinite))
	}
}
