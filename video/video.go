// Package video splits footage from a fixed camera into background, foreground and masks.
//
// Separate works on a stream of any length in bounded memory, and SeparateArray on an array. Both fit a robust
// low-rank model of pixels × colour × frames to one window after another. Package clip reads and writes files.
package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/video/internal/mask"
)

// Shape describes 8-bit frames, which lie row by row with a pixel's colours together.
// It has the fields Height, Width and Colours, which is 1 for grey and 3 for RGB.
type Shape = mask.Shape

// Info describes a clip.
type Info struct {
	Shape
	// Frames is the expected number of frames, for progress alone, or 0 if it is unknown.
	Frames int
	// Live marks a pipe or a camera. When it falls silent, the frames that wait for a full window are let out.
	Live bool
	// stored is the frames themselves, if they lie in memory as bytes in C order.
	stored []byte
}

// Reader yields the frames of a clip in order.
type Reader interface {
	Info() Info
	// Read fills one or more of the frames, from the first, and returns how many. After the last it returns io.EOF.
	// It must return soon after ctx ends.
	Read(ctx context.Context, frames [][]byte) (int, error)
}

// DefaultMethod names the model that is made for video.
const DefaultMethod = "plates"

// Options control Separate. The zero value is the right default.
type Options struct {
	// Method is DefaultMethod, which the empty string means too, or a robust one of tensift.Methods.
	Method string
	// Rank is the rank along time, for methods other than the default, which finds its own. 0 means 1.
	Rank int
	// Resample and Seed are those of tensift.Options.
	Resample bool
	Seed     uint64
	// Window is the number of frames held at once. 0 means 300, or as many as fit in 512 MB.
	Window int
	// Threads limits the threads that work. 0 means one for each core. The result does not depend on it.
	Threads int
	// Progress, if set, receives the number of frames done; a total of 0 means unknown.
	Progress func(stage string, done, total int64)
}

// Limits on a window, and on the threads, each of which holds several frames.
const (
	defaultWindow, shortestWindow, longestWindow = 300, 16, 100_000
	windowBytes                                  = 512 << 20
	mostThreads                                  = 8
	// MaxPixels is the limit on the size of a frame. 8K video has half as many.
	MaxPixels = 1 << 26
)

// Check returns a tensift.UsageError if the options are wrong whatever the clip. Separate calls it too.
func (o *Options) Check() error {
	switch {
	case o.Window != 0 && (o.Window < shortestWindow || o.Window > longestWindow):
		return tensift.UsageError(fmt.Sprintf("window must be between %d and %d frames", shortestWindow, longestWindow))
	case o.Threads < 0:
		return tensift.UsageError("threads must not be negative")
	case !o.isDefault():
		_, err := o.fitOptions(Shape{Height: 1, Width: 1, Colours: 1}, 1)
		return err
	case o.Rank != 0 || o.Resample:
		return tensift.UsageError("method " + DefaultMethod + " uses neither rank nor resample")
	}
	return nil
}

func (o *Options) isDefault() bool { return o.Method == "" || o.Method == DefaultMethod }

// Separate reads a clip and passes each frame to emit, in order and one at a time. emit must not keep or change the
// frame's slices. If ctx ends, the summary of the frames so far is returned beside the error.
func Separate(ctx context.Context, r Reader, o Options, emit func(*Frame) error) (*Summary, error) {
	start, info := time.Now(), r.Info()
	if err := o.Check(); err != nil {
		return nil, err
	}
	if info.Height < 1 || info.Width < 1 || info.Height > MaxPixels/info.Width || info.Colours != 1 && info.Colours != 3 {
		return nil, fmt.Errorf("frames of %d×%d×%d are not supported: the limit is 2^26 pixels, of 1 or 3 colours", info.Height, info.Width, info.Colours)
	}
	ctx = parallel.WithThreads(ctx, min(cmp.Or(o.Threads, parallel.Threads(ctx)), mostThreads))
	if o.Progress != nil {
		ctx = progress.With(ctx, o.Progress)
	}
	p, err := newPipeline(ctx, info, o, emit)
	if err != nil {
		return nil, err
	}
	q := startQueue(ctx, r, p.window+p.kept)
	defer q.stop()
	if err = fault.Guard(func() error { return p.run(ctx, q) }); ctx.Err() != nil {
		err = ctx.Err()
	} else if err == nil && p.summary.Frames == 0 {
		err = errors.New("the clip has no frames")
	}
	p.summary.conclude(time.Since(start))
	return &p.summary, err
}
