package main

import (
	"github.com/spf13/cobra"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

func synthCommand() *cobra.Command {
	spec := synth.Planted{Shape: []int{100, 100, 100}, Rank: []int{3}}
	var low, dtype string
	cmd := &cobra.Command{
		Use:   "synth OUTPUT",
		Short: "Write a low-rank tensor with outliers, whose answer is known",
		Long: `Write a Tucker tensor with Gaussian core and factors, with outliers at random entries.
It is written block by block, so it may be larger than memory.`,
		Example: "  tensift synth x.npy --shape 200,200,200 --rank 3,4,5 --outliers 0.3 --low truth.npy",
		Args:    arguments("OUTPUT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			stored, err := tensor.ParseDType(dtype)
			if err != nil || !stored.IsFloat() {
				return tensift.UsageError("dtype must be float64, float32 or float16")
			}
			for given := len(spec.Rank); given == 1 && len(spec.Rank) < len(spec.Shape); {
				spec.Rank = append(spec.Rank, spec.Rank[0])
			}
			problem, err := spec.Generate()
			if err != nil {
				return tensift.UsageError(err.Error())
			}
			ctx, clearProgress := withProgress(cmd.Context())
			defer clearProgress()
			batch := output.NewBatch()
			defer batch.Discard()
			if err := batch.Check(args[0], low); err != nil {
				return err
			}
			if err := format.Write(ctx, batch, args[0], format.As(problem, stored), format.Meta{}); err != nil {
				return err
			}
			if low != "" {
				if err := format.Write(ctx, batch, low, format.As(problem.Low, stored), format.Meta{}); err != nil {
					return err
				}
			}
			return batch.Commit()
		},
	}
	flags := cmd.Flags()
	listFlag(flags, &spec.Shape, "shape", "the `SHAPE` of the tensor (default 100,100,100)")
	listFlag(flags, &spec.Rank, "rank", "the `RANK` of each axis, or one for all (default 3)")
	flags.Float64Var(&spec.Outliers, "outliers", 0.1, "the `SHARE` of entries that are corrupted")
	flags.Float64Var(&spec.OutlierSize, "outlier-size", 1, "the largest corruption, as a `MULTIPLE` of the mean magnitude")
	flags.Float64Var(&spec.Noise, "noise", 0, "the deviation of dense Gaussian noise, as a `SHARE` of the signal's")
	flags.Float64Var(&spec.Missing, "missing", 0, "the `SHARE` of entries that are NaN")
	flags.StringVar(&dtype, "dtype", "float64", "the stored `TYPE`")
	flags.Uint64Var(&spec.Seed, "seed", 0, "the random seed")
	flags.StringVar(&low, "low", "", "write the true low-rank part to `FILE`")
	return cmd
}
