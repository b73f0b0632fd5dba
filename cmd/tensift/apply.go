package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
)

func applyCommand() *cobra.Command {
	var j job
	cmd := &cobra.Command{
		Use:   "apply MODEL INPUT",
		Short: "Split new samples by a fitted model",
		Long: `Project new samples robustly onto a model that fit wrote. They have the shape of the
model's input, but for the number of samples. Scores are relative to the noise of that input.`,
		Example: `  tensift fit week1.npy -o model.npz
  tensift apply model.npz week2.npy --low clean.npy --scores scores.csv`,
		Args: arguments("MODEL", "INPUT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := tensift.OpenModel(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return j.run(cmd.Context(), args[1], func(ctx context.Context, input *format.Input) (*tensift.Result, error) {
				return tensift.Apply(ctx, model, input.Source, j.options)
			}, args[0])
		},
	}
	cmd.Flags().StringVarP(&j.parts.model, "output", "o", "", "write the model of the new samples to `FILE` (.npz or .mat)")
	j.flags(cmd.Flags())
	return cmd
}
