package video

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// Arrays receive the results for a whole clip, in C order. Any may be nil.
type Arrays struct {
	// Background and Foreground have a byte for each entry of the clip, and Masks one for each pixel of each frame.
	Background, Foreground, Masks []byte
}

// SeparateArray is Separate for a clip as NewArrayReader takes it, with results in the caller's arrays.
func SeparateArray(ctx context.Context, x tensor.Source, out Arrays, o Options) (*Summary, error) {
	r, err := NewArrayReader(ctx, x)
	if err != nil {
		return nil, err
	}
	info := r.Info()
	wrong := func(dst []byte, frame int) bool { return dst != nil && len(dst) != info.Frames*frame }
	if wrong(out.Background, info.Len()) || wrong(out.Foreground, info.Len()) || wrong(out.Masks, info.Pixels()) {
		return nil, fmt.Errorf("an output array does not have the size of the clip, %v", x.Layout().Shape)
	}
	return Separate(ctx, r, o, func(f *Frame) error {
		if out.Background != nil {
			copy(out.Background[f.Index*f.Len():], f.Background)
		}
		if out.Foreground != nil {
			f.Foreground(out.Foreground[f.Index*f.Len():])
		}
		if out.Masks != nil {
			copy(out.Masks[f.Index*f.Pixels():], f.Mask)
		}
		return nil
	})
}

type arrayReader struct {
	x           tensor.Source
	info        Info
	black, gain float64
	next        int
}

// NewArrayReader reads an array of frames × height × width, or frames × height × width × 1 or 3.
// Values within 0 to 1 are multiplied by 255, and those within 0 to 255 are rounded. Any other range is scaled to fit.
func NewArrayReader(ctx context.Context, x tensor.Source) (Reader, error) {
	layout := x.Layout()
	shape := append(slices.Clone(layout.Shape), 1)
	if len(shape) != 4 && len(shape) != 5 || shape[3] != 1 && shape[3] != 3 {
		return nil, fmt.Errorf("a clip needs the shape frames×height×width or frames×height×width×3, not %v", layout.Shape)
	}
	r := &arrayReader{x: x, info: Info{Shape: Shape{Height: shape[1], Width: shape[2], Colours: shape[3]}, Frames: shape[0]}, gain: 1}
	if layout.Type == tensor.Uint8 {
		r.info.stored = tensor.Bytes(x)
		return r, nil
	}
	black, white, err := valueRange(ctx, x)
	if black < 0 || white > 255 || white <= 1 {
		if black >= 0 && white <= 1 && (white > 0.1 || white == 0) {
			white = 1
		}
		r.black, r.gain = black, 255/(white-black)
	}
	return r, err
}

// valueRange returns the least and the greatest of the values and zero.
func valueRange(ctx context.Context, x tensor.Source) (low, high float64, err error) {
	x, _ = tensor.Stored(x)
	err = tensor.Stream(ctx, x, x.Layout().Tiles(tensor.BlockEntries), func(_ int, _ tensor.Block, values []float64) (ends [2]float64, _ error) {
		for _, value := range values {
			if !(value >= ends[0] && value <= ends[1]) {
				ends = [2]float64{min(ends[0], value), max(ends[1], value)}
			}
		}
		return ends, nil
	}, func(_ tensor.Block, ends [2]float64) error {
		if low, high = min(low, ends[0]), max(high, ends[1]); math.IsNaN(high-low) || math.IsInf(high-low, 0) {
			return errors.New("the clip holds NaN or an infinity; tensift fit can fill in missing values first")
		}
		return nil
	})
	return low, high, err
}

func (r *arrayReader) Info() Info { return r.info }

func (r *arrayReader) Read(ctx context.Context, frames [][]byte) (int, error) {
	n, first := min(len(frames), r.info.Frames-r.next), r.next
	if n == 0 {
		return 0, io.EOF
	}
	err := parallel.For(ctx, n, func(_, i int) error {
		buffer := tensor.Borrow()
		defer buffer.Return()
		values, err := readFrame(r.x, first+i, buffer)
		quantise(frames[i], values, r.black, r.gain)
		return err
	})
	if err != nil {
		return 0, err
	}
	r.next += n
	return n, nil
}
