package clip

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/images"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
	"github.com/tensift/tensift/video/ffmpeg"
)

// Targets names the outputs. Each is empty, a video file, an .npy, a folder, or Standard for a Y4M stream.
type Targets struct {
	Background, Foreground, Masks, SideBySide string
}

func (t Targets) paths() []string { return []string{t.Background, t.Foreground, t.Masks, t.SideBySide} }

// Streams returns how many targets are standard output.
func (t Targets) Streams() int {
	return len(slices.DeleteFunc(t.paths(), func(path string) bool { return path != Standard }))
}

// Files lists the targets that are files or folders.
func (t Targets) Files() []string {
	return slices.DeleteFunc(t.paths(), func(path string) bool { return path == "" || path == Standard })
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Check reports, before any work is done, a target of a kind that cannot be written.
func (t Targets) Check() error {
	if t.Streams() > 1 {
		return tensift.UsageError("only one output can go to standard output")
	}
	encoded := t.Streams() > 0
	for _, path := range t.Files() {
		if output.IsFolder(path) || extension(path) == ".npy" {
			continue
		}
		if encoded = true; !slices.Contains(ffmpeg.Extensions(), extension(path)) {
			return tensift.UsageError(fmt.Sprintf("cannot write %s: name a folder (ending in /), an .npy or a video (%s)", path, strings.Join(ffmpeg.Extensions(), " ")))
		}
	}
	if encoded {
		return ffmpeg.Check()
	}
	return nil
}

// sink takes frames of one shape.
type sink interface {
	Append(frame []byte) error
	Finish() error
}

// Output writes the results of video.Separate to the targets.
type Output struct {
	views  []view
	aborts []func()
}

type view struct {
	sink
	path string
	draw func(f *video.Frame) []byte
}

// Create adds the targets to a batch. Finish must come before the batch's Commit, and Close before its Discard.
func Create(ctx context.Context, batch *output.Batch, t Targets, in *Input) (*Output, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	if err := batch.Check(t.Files()...); err != nil {
		return nil, err
	}
	whole := in.Info().Shape
	grey, wide, canvas := whole, whole, []byte(nil)
	grey.Colours, wide.Width = 1, video.Panels*whole.Width
	drawn := func(shape video.Shape, draw func(*video.Frame, []byte)) func(*video.Frame) []byte {
		return func(f *video.Frame) []byte {
			canvas = slices.Grow(canvas[:0], shape.Len())[:shape.Len()]
			draw(f, canvas)
			return canvas
		}
	}
	o := new(Output)
	for _, v := range []struct {
		path  string
		shape video.Shape
		exact bool
		draw  func(*video.Frame) []byte
	}{
		{t.Background, whole, false, func(f *video.Frame) []byte { return f.Background }},
		{t.Foreground, whole, false, drawn(whole, (*video.Frame).Foreground)},
		{t.Masks, grey, true, func(f *video.Frame) []byte { return f.Mask }},
		{t.SideBySide, wide, false, drawn(wide, (*video.Frame).SideBySide)},
	} {
		if v.path == "" {
			continue
		}
		s, err := o.create(ctx, batch, v.path, ffmpeg.Encoding{Shape: v.shape, Timing: in.Timing, Exact: v.exact}, in.names)
		if err != nil {
			o.Close()
			return nil, err
		}
		o.views = append(o.views, view{s, v.path, v.draw})
	}
	return o, nil
}

func (o *Output) create(ctx context.Context, batch *output.Batch, path string, e ffmpeg.Encoding, names []string) (sink, error) {
	frame := images.Frame{Height: e.Height, Width: e.Width, Channels: e.Colours, Type: tensor.Uint8}
	var (
		w   *ffmpeg.Writer
		err error
	)
	switch {
	case path == Standard:
		w, err = ffmpeg.CreateStream(os.Stdout, e)
	case output.IsFolder(path):
		folder, err := newFolderSink(batch, path, frame, names, min(parallel.Threads(ctx), 8))
		if err == nil {
			o.aborts = append(o.aborts, folder.pending.Wait)
		}
		return folder, err
	case extension(path) == ".npy":
		return format.CreateStack(batch, path, frame.Shape())
	default:
		var staged string
		if staged, err = batch.Reserve(path); err == nil {
			w, err = ffmpeg.Create(staged, e)
		}
	}
	if err != nil {
		return nil, err
	}
	o.aborts = append(o.aborts, w.Abort)
	return w, nil
}

// Write is the emit function of video.Separate.
func (o *Output) Write(f *video.Frame) error {
	for _, v := range o.views {
		if err := v.Append(v.draw(f)); err != nil {
			return v.failed(err)
		}
	}
	return nil
}

// Finish completes every output, and returns the first error.
func (o *Output) Finish() (first error) {
	for _, v := range o.views {
		if err := v.Finish(); first == nil {
			first = v.failed(err)
		}
	}
	return first
}

func (v view) failed(err error) error {
	if _, encoded := v.sink.(*ffmpeg.Writer); encoded {
		return output.Failed(v.path, err)
	}
	return err
}

// Close stops whatever is still being written.
func (o *Output) Close() {
	for _, abort := range o.aborts {
		abort()
	}
}
