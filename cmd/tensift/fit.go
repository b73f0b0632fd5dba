package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/tensor"
)

func fitCommand() *cobra.Command {
	var j job
	cmd := &cobra.Command{
		Use:   "fit INPUT",
		Short: "Split a tensor into its low-rank part and outliers",
		Long: `Split a tensor into its low-rank part and outliers, and say whether that worked.
With no flags, the rank and the thresholds are chosen from the data, and NaN is missing.

Methods:
` + methodList(),
		Example: `  tensift fit data.npy
  tensift fit cube.npy --rank 40,40,8 --low clean.npy --sparse outliers.npy
  tensift fit slabs.mat --method l1 --rank 2,2,all -o model.mat`,
		Args: arguments("INPUT"),
		RunE: func(cmd *cobra.Command, args []string) error { return j.run(cmd.Context(), args[0], j.fit) },
	}
	flags, o := cmd.Flags(), &j.options
	flags.StringVarP(&j.parts.model, "output", "o", "", "write the model to `FILE` (.npz or .mat)")
	flags.StringVar(&o.Method, "method", "auto", "the `METHOD`, from the list above")
	rankFlag(flags, &o.Rank, "the `RANK` of each axis, or one for all; \"all\" leaves an axis uncompressed (default: chosen)")
	listFlag(flags, &o.MergeAxes, "merge-axes", "treat these `AXES` as one")
	optionalFlag(flags, &o.SampleAxis, strconv.Atoi, "sample-axis", "the `AXIS` along which samples lie (default: the last of a .mat, else the first)")
	j.flags(flags)
	flags.DurationVar(&o.TimeLimit, "time-limit", 0, "end an exact search after this long, such as 30s, with the best so far")
	flags.Float64Var(&o.MaxError, "max-error", 0, "least-squares methods: choose ranks that keep the relative error within this")
	flags.BoolVar(&o.Sequential, "sequential", false, "hosvd: truncate each axis before looking at the next, which is faster")
	flags.BoolVar(&o.Convex, "convex", false, "admm: solve the plain convex problem, which shrinks large singular values too")
	flags.StringVar(&o.Sampling, "sampling", "", "CUR methods: `fiber|chidori`")
	flags.BoolVar(&o.Resample, "resample", false, "CUR methods: draw new indices in each iteration")
	flags.Float64Var(&o.Oversample, "oversample", 0, "CUR methods: sample `υ`·rank·ln(length) indices")
	flags.Float64Var(&o.Decay, "decay", 0, "the factor `γ` by which the threshold falls in each iteration")
	flags.Float64Var(&o.Threshold, "threshold", 0, "the first threshold `ζ0`, in the unit of the data")
	return cmd
}

func methodList() string {
	var list strings.Builder
	for _, m := range tensift.Methods() {
		fmt.Fprintf(&list, "  %-11s %s\n", m.Name, m.Summary)
	}
	return strings.TrimRight(list.String(), "\n")
}

func (j *job) fit(ctx context.Context, input *format.Input) (*tensift.Result, error) {
	o, order := &j.options, len(input.Source.Layout().Shape)
	// Aligned images have low rank as a matrix of samples and pixels; rows × columns at low rank would give a plaid smear.
	if input.Format() == "images" && o.MergeAxes == nil && o.Reshape == nil && o.SampleAxis == nil &&
		len(o.Rank) <= 2 && slices.ContainsFunc(tensift.Methods(), func(m tensift.MethodInfo) bool { return m.Name == o.Method && m.Robust }) {
		o.MergeAxes = tensor.Count(order)[1:]
	}
	return tensift.Fit(ctx, input.Source, *o)
}
