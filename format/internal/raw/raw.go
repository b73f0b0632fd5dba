// Package raw reads binary files that have no header.
package raw

import (
	"context"
	"errors"
	"fmt"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/npy"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/tensor"
)

// Read maps a file in C order. Its size must agree with the options, since nothing else can show a mistake in them.
func Read(_ context.Context, f *storage.File, opts array.Options) (array.Contents, error) {
	if opts.Shape == nil || opts.DType == "" {
		return array.Contents{}, errors.New("a raw binary file needs both --shape and --dtype")
	}
	t, bigEndian, err := npy.ParseType(opts.DType)
	if err == nil {
		err = tensor.CheckShape(opts.Shape)
	}
	if err != nil {
		return array.Contents{}, err
	}
	if size := tensor.Len(opts.Shape) * t.Size(); size != len(f.Bytes) {
		return array.Contents{}, fmt.Errorf("%s %v takes %d bytes, but the file has %d", human.Shape(opts.Shape), t, size, len(f.Bytes))
	}
	src, err := f.View(tensor.Raw{Bytes: f.Bytes, Type: t, BigEndian: bigEndian, Shape: opts.Shape})
	if err != nil {
		return array.Contents{}, err
	}
	return array.Single(src, array.Meta{}), nil
}
