// Package clip connects package video to files: videos, pipes, folders of images and arrays.
package clip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
	"github.com/tensift/tensift/video/ffmpeg"
)

// Standard is the path that stands for standard input or output.
const Standard = "-"

// Options say how to read an array. They are an error with other inputs.
type Options struct {
	format.Options
	// Reshape counts entries as the file's own tool does.
	Reshape []int
	// FrameAxis points to the axis of time. The default is the last of a .mat, and the first of anything else.
	FrameAxis *int
}

// Input is an open clip.
type Input struct {
	video.Reader
	ffmpeg.Timing
	// Paths lists what the outputs must not replace.
	Paths []string
	// names are those of a folder's images.
	names  []string
	closer io.Closer
}

// Close releases the clip.
func (in *Input) Close() error {
	if in.closer == nil {
		return nil
	}
	return in.closer.Close()
}

// Open opens a folder of images, an array, or else whatever ffmpeg decodes.
func Open(ctx context.Context, path string, o Options) (*Input, error) {
	stat, name := func() (os.FileInfo, error) { return os.Stat(path) }, path
	if path == Standard {
		stat, name = os.Stdin.Stat, "standard input"
	}
	info, err := stat()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	if path != Standard && info.Mode().IsRegular() {
		if file, err := format.OpenFile(ctx, path, o.Options); err == nil {
			return openArray(ctx, file, o)
		} else if !errors.Is(err, format.ErrUnknown) {
			return nil, err
		}
	}
	if !reflect.ValueOf(o).IsZero() {
		return nil, tensift.UsageError(name + " is not an array file, so the flags that say how to read one do not apply")
	}
	var in *Input
	if info.IsDir() {
		in, err = openFolder(ctx, path)
	} else {
		in, err = openVideo(ctx, path, info.Mode().IsRegular())
	}
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return in, nil
}

func openVideo(ctx context.Context, path string, regular bool) (*Input, error) {
	var r *ffmpeg.Reader
	var err error
	switch {
	case path == Standard:
		r, err = ffmpeg.OpenStream(ctx, os.Stdin)
		path = os.Stdin.Name()
	case regular:
		r, err = ffmpeg.Open(ctx, path)
	default:
		r, err = ffmpeg.OpenStream(ctx, &namedPipe{path: path})
	}
	if err != nil {
		return nil, err
	}
	return &Input{Reader: r, Timing: r.Timing, Paths: []string{path}, closer: r}, nil
}

// namedPipe opens at the first read, because opening waits for a writer and cannot be interrupted.
type namedPipe struct {
	path string
	file *os.File
}

func (p *namedPipe) Read(dst []byte) (n int, err error) {
	if p.file == nil {
		if p.file, err = os.Open(p.path); err != nil {
			return 0, err
		}
	}
	if n, err = p.file.Read(dst); err != nil {
		_ = p.file.Close() // it was only read
	}
	return n, err
}

func openArray(ctx context.Context, file *format.File, o Options) (_ *Input, err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, file.Close())
		}
	}()
	if file.Format() == "image" {
		return nil, fmt.Errorf("%s is one image; name the folder that holds the frames", file.Paths()[0])
	}
	array, err := file.Input(ctx, o.Var)
	if err != nil {
		return nil, err
	}
	columnMajor := array.Meta.SampleAxis > 0
	x, err := tensift.Reshape(array.Source, o.Reshape, columnMajor)
	if err != nil {
		return nil, err
	}
	shape, axis := x.Layout().Shape, 0
	if o.FrameAxis != nil {
		axis = *o.FrameAxis
	} else if columnMajor {
		axis = len(shape) - 1
	}
	if len(shape) < 3 {
		return nil, fmt.Errorf("an array of shape %v has no axes for height and width; give them with --reshape", shape)
	}
	if axis < 0 || axis >= len(shape) {
		return nil, fmt.Errorf("axis %d does not exist: shape %v has axes 0 to %d", axis, shape, len(shape)-1)
	}
	order := slices.Insert(slices.Delete(tensor.Count(len(shape)), axis, axis+1), 0, axis)
	if len(order) == 4 && shape[order[3]] > 4 && shape[order[1]] <= 3 {
		order = []int{axis, order[2], order[3], order[1]} // colour first, as PyTorch has it
	}
	r, err := video.NewArrayReader(ctx, tensor.Transpose(x, order))
	return &Input{Reader: r, Paths: file.Paths(), closer: file}, err
}
