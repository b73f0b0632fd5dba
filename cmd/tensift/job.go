package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// job is what fit and apply share: read an input, work on it, write the parts and print a summary.
type job struct {
	options       tensift.Options
	input         format.Options
	mask, maskVar string
	// order is "C" or "F" where the flag overrides the file's own way to reshape.
	order string
	parts parts
	json  bool
}

func (j *job) flags(flags *pflag.FlagSet) {
	o := &j.options
	j.parts.flags(flags)
	flags.BoolVar(&j.json, "json", false, "print the summary as one JSON object")
	optionalFlag(flags, &o.Missing, parseFloat, "missing", "treat entries with this `VALUE` as missing")
	flags.StringVar(&j.mask, "mask", "", "treat entries as missing where the array in `FILE` is true or not zero")
	flags.StringVar(&j.maskVar, "mask-var", "", "the `NAME` of the mask in a file that holds several arrays")
	inputFlags(flags, &j.input)
	listFlag(flags, &o.Reshape, "reshape", "give the input this `SHAPE`")
	flags.Func("reshape-order", "reshape in `C|F` order (default: F for a .mat, as MATLAB does, else C, as NumPy does)", func(text string) error {
		if j.order = strings.ToUpper(text); j.order != "C" && j.order != "F" {
			return errors.New("want C or F")
		}
		return nil
	})
	flags.Uint64Var(&o.Seed, "seed", 0, "the random seed")
	flags.IntVar(&o.Threads, "threads", 0, "the most threads to use (default: one for each core)")
	flags.Float64Var(&o.Tolerance, "tol", 0, "the relative accuracy at which to stop (default: the method's)")
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "the most iterations to run (default: the method's)")
}

type work func(ctx context.Context, input *format.Input) (*tensift.Result, error)

// run does the work on the input at path. Outputs must not replace it, or any of the other files that were read.
func (j *job) run(ctx context.Context, path string, do work, read ...string) error {
	if j.maskVar != "" && j.mask == "" {
		j.mask = path
	}
	if j.order != "" && j.options.Reshape == nil {
		return tensift.UsageError("reshape-order needs reshape")
	}
	if err := j.options.Check(); err != nil {
		return err
	}
	ctx, clearProgress := withProgress(parallel.WithThreads(ctx, j.options.Threads))
	defer clearProgress()
	input, err := format.Open(ctx, path, j.input)
	if err != nil {
		return err
	}
	closeInput := sync.OnceFunc(func() { _ = input.Close() })
	defer closeInput()
	if j.mask != "" {
		mask, err := openMask(ctx, j.mask, j.maskVar)
		if err != nil {
			return err
		}
		defer mask.Close()
		if err := checkLabels(mask.Meta.Labels, input.Meta.Labels); err != nil {
			return err
		}
		j.options.Mask, read = mask.Source, append(read, mask.Paths()...)
	}
	meta, shape := input.Meta, input.Source.Layout().Shape
	j.options.Labels, j.options.ColumnMajor = meta.Labels, j.order == "F" || j.order == "" && meta.SampleAxis > 0
	if j.options.Reshape != nil {
		meta, shape = format.Meta{Depth: meta.Depth}, j.options.Reshape
	}
	batch := output.NewBatch(append(read, input.Paths()...)...)
	defer batch.Discard()
	if err := j.parts.check(batch, shape, meta); err != nil {
		return err
	}

	result, err := do(ctx, input)
	if err != nil {
		return err
	}
	if result.Stop == tucker.Interrupted {
		ctx = context.WithoutCancel(ctx)
	}
	if j.parts == (parts{model: j.parts.model}) {
		go closeInput() // unmapping a large file takes as long as writing a model
	}
	if err := j.parts.write(ctx, batch, result, reportTitle(path, j.input.Var), meta); err != nil {
		return err
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	clearProgress()
	return j.summarise(result, input)
}

// openMask opens the named array or, in a file that also holds other arrays, the only boolean one.
func openMask(ctx context.Context, path, name string) (*format.Input, error) {
	file, err := format.OpenFile(ctx, path, format.Options{})
	if err != nil {
		return nil, err
	}
	booleans := slices.DeleteFunc(slices.Clone(file.Entries()), func(e format.Entry) bool { return e.Type != tensor.Bool })
	if name == "" && len(booleans) == 1 {
		name = booleans[0].Name
	}
	mask, err := file.Input(ctx, name)
	if err != nil {
		return nil, errors.Join(errors.New("mask: "+strings.ReplaceAll(err.Error(), "--var", "--mask-var")), file.Close())
	}
	return mask, nil
}

// checkLabels refuses a mask that would hide other entries than its labels say.
func checkLabels(mask, input [][]string) error {
	for axis := range min(len(mask), len(input)) {
		for i := range min(len(mask[axis]), len(input[axis])) {
			if mask[axis][i] != input[axis][i] {
				return fmt.Errorf("along axis %d the mask has the label %q where the input has %q", axis, mask[axis][i], input[axis][i])
			}
		}
	}
	return nil
}
