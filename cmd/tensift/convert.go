package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/tensor"
)

type convertJob struct {
	input format.Options
	as    *tensor.DType
}

func convertCommand() *cobra.Command {
	var job convertJob
	cmd := &cobra.Command{
		Use:   "convert INPUT OUTPUT",
		Short: "Write an array in another format, or expand a model",
		Long: `Write an array in the format that OUTPUT's extension names: .npy, .npz, .mat, .h5, .tif, .png, .csv or .tsv.
An OUTPUT without an extension becomes a folder of images. A model as INPUT is expanded to its low-rank part.`,
		Example: `  tensift convert scan.mat scan.npy --var s.cube
  tensift convert flows.csv flows.h5 --axes station,day,hour --value flow
  tensift convert model.npz frames --as uint8`,
		Args: arguments("INPUT", "OUTPUT"),
		RunE: func(cmd *cobra.Command, args []string) error { return job.run(cmd.Context(), args[0], args[1]) },
	}
	inputFlags(cmd.Flags(), &job.input)
	cmd.Flags().Func("as", "store the entries as `TYPE`; integers are rounded and clamped (default: as in INPUT)", func(name string) error {
		t, err := tensor.ParseDType(name)
		job.as = &t
		return err
	})
	return cmd
}

func (job *convertJob) run(ctx context.Context, from, to string) error {
	ctx, clearProgress := withProgress(ctx)
	defer clearProgress()
	file, err := format.OpenFile(ctx, from, job.input)
	if err != nil {
		return err
	}
	input, err := arrayOrModel(ctx, file, job.input.Var)
	if err != nil {
		return err
	}
	if job.as != nil {
		input.Source, input.Meta.Depth = format.As(input.Source, *job.as), *job.as
	}
	batch := output.NewBatch(file.Paths()...)
	defer batch.Discard()
	if err := format.Write(ctx, batch, to, input.Source, input.Meta); err != nil {
		return err
	}
	return batch.Commit()
}

// arrayOrModel opens the named array, or else a model's low-rank part or the file's only candidate.
func arrayOrModel(ctx context.Context, file *format.File, name string) (*format.Input, error) {
	if name != "" || !tensift.IsModel(file) {
		return file.Input(ctx, name)
	}
	model, err := tensift.OpenModel(ctx, file.Paths()[0])
	if err != nil {
		return nil, err
	}
	return &format.Input{File: file, Source: model.LowRank(), Meta: format.Meta{SampleAxis: model.Axes[model.SampleAxis][0]}}, nil
}
