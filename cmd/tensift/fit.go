package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
)

type fitJob struct {
	options tensift.Options
	input   format.Options
	model   string
	json    bool
}

func fitCommand() *cobra.Command {
	var job fitJob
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
		RunE: func(cmd *cobra.Command, args []string) error { return job.run(cmd, args[0]) },
	}
	flags, o := cmd.Flags(), &job.options
	flags.StringVarP(&job.model, "output", "o", "", "write the model to `FILE` (.npz or .mat)")
	flags.BoolVar(&job.json, "json", false, "print the summary as one JSON object")
	flags.StringVar(&o.Method, "method", "auto", "the `METHOD`, from the list above")
	rankFlag(flags, &o.Rank, "the `RANK` of each axis, or one for all; \"all\" leaves an axis uncompressed (default: chosen)")
	inputFlags(flags, &job.input)
	listFlag(flags, &o.Reshape, "reshape", "give the input this `SHAPE`")
	listFlag(flags, &o.MergeAxes, "merge-axes", "treat these `AXES` as one")
	optionalFlag(flags, &o.SampleAxis, strconv.Atoi, "sample-axis", "the `AXIS` along which samples lie (default: the last of a .mat, else the first)")
	flags.Uint64Var(&o.Seed, "seed", 0, "the random seed")
	flags.IntVar(&o.Threads, "threads", 0, "the most threads to use (default: one for each core)")
	flags.Float64Var(&o.Tolerance, "tol", 0, "the relative accuracy at which to stop")
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "the most iterations to run")
	flags.DurationVar(&o.TimeLimit, "time-limit", 0, "end an exact search after this long, such as 30s, with the best so far")
	flags.Float64Var(&o.MaxError, "max-error", 0, "least-squares methods: choose ranks that keep the relative error within this")
	flags.BoolVar(&o.Sequential, "sequential", false, "hosvd: truncate each axis before looking at the next, which is faster")
	flags.StringVar(&o.Sampling, "sampling", "", "CUR methods: `fiber|chidori`")
	flags.BoolVar(&o.Resample, "resample", false, "CUR methods: draw new indices in each iteration")
	flags.Float64Var(&o.Oversample, "oversample", 0, "CUR methods: sample `υ`·rank·ln(length) indices")
	flags.Float64Var(&o.Decay, "decay", 0, "the factor `γ` by which the threshold falls in each iteration")
	flags.Float64Var(&o.Threshold, "threshold", 0, "the first threshold `ζ0`, in the unit of the data")
	optionalFlag(flags, &o.Missing, parseFloat, "missing", "treat entries with this `VALUE` as missing")
	return cmd
}

func methodList() string {
	var list strings.Builder
	for _, m := range tensift.Methods() {
		fmt.Fprintf(&list, "  %-11s %s\n", m.Name, m.Summary)
	}
	return strings.TrimRight(list.String(), "\n")
}

func (job *fitJob) run(cmd *cobra.Command, path string) error {
	if err := job.options.Check(); err != nil {
		return err
	}
	ctx, clearProgress := withProgress(cmd.Context())
	defer clearProgress()
	input, err := format.Open(ctx, path, job.input)
	if err != nil {
		return err
	}
	batch := output.NewBatch(input.Paths()...)
	defer batch.Discard()
	job.options.ColumnMajor = input.Meta.SampleAxis > 0
	result, err := tensift.Fit(ctx, input.Source, job.options)
	if err != nil {
		return err
	}
	if job.model != "" {
		if err := format.WriteAll(ctx, batch, job.model, result.Model.Arrays()); err != nil {
			return err
		}
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	clearProgress()
	return json.NewEncoder(os.Stdout).Encode(result)
}
