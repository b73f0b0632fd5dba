package array

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/cpu"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// Write writes the entries of src in C order, little-endian, in their stored type and in bounded memory.
func Write(ctx context.Context, w io.Writer, src tensor.Source) error {
	layout := src.Layout()
	if layout.Len() == 0 {
		return nil
	}
	if data := tensor.Bytes(src); data != nil && !cpu.IsBigEndian {
		return copyBytes(ctx, w, data)
	}
	_, order := tensor.Stored(src)
	if file, ok := w.(*os.File); ok && (layout.Chunk != nil || !slices.IsSorted(order)) {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return writeTiles(ctx, file, start, src)
		}
	}
	return encodeBlocks(ctx, src, tensor.Consecutive(layout.Shape, 2*tensor.BlockEntries), func(_ tensor.Block, data []byte) error {
		_, err := w.Write(data)
		return err
	})
}

func copyBytes(ctx context.Context, w io.Writer, data []byte) error {
	const step = 8 << 20
	err := fault.Guard(func() error {
		for at := 0; at < len(data) && ctx.Err() == nil; at += step {
			progress.Report(ctx, "writing", at, len(data))
			if _, err := w.Write(data[at:min(at+step, len(data))]); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if errors.Is(err, syscall.EFAULT) {
		return fault.ErrMapped
	}
	return err
}

// writeTiles serves a source that is stored in another order, with tiles that have long runs in both orders.
func writeTiles(ctx context.Context, file *os.File, start int64, src tensor.Source) error {
	stored, order := tensor.Stored(src)
	layout := src.Layout()
	layout.Chunk = tensor.Permute(stored.Layout().Tiles(1<<9).Tile, order)
	tiling := layout.Tiles(max(1<<20, min(4*tensor.Len(layout.Chunk), 1<<22)))
	size, strides := layout.Type.Size(), tensor.Strides(layout.Shape)
	err := encodeBlocks(ctx, src, tiling, func(b tensor.Block, data []byte) error {
		for run := range b.Runs(strides) {
			length := run.Len
			if run.Step != 1 {
				length = 1
			}
			for i := 0; i < run.Len; i += length {
				if _, err := file.WriteAt(data[(run.At+i)*size:][:length*size], start+int64((run.Offset+i*run.Step)*size)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		_, err = file.Seek(start+int64(layout.Len()*size), io.SeekStart)
	}
	return err
}

// encodeBlocks encodes blocks on all threads and passes them to write in order.
func encodeBlocks(ctx context.Context, src tensor.Source, tiling tensor.Tiling, write func(tensor.Block, []byte) error) error {
	t, total := src.Layout().Type, tiling.Len()
	spare := sync.Pool{New: func() any {
		data := make([]byte, tensor.Len(tiling.Tile)*t.Size())
		return &data
	}}
	buffers := parallel.NewScratch[tensor.Buffer](ctx)
	return parallel.Ordered(ctx, total, func(worker, i int) (*[]byte, error) {
		b, data := tiling.At(i), spare.Get().(*[]byte)
		if t == tensor.Float64 && !cpu.IsBigEndian {
			return data, tensor.ReadInto(src, b, As[float64](*data)[:b.Len()])
		}
		values, err := src.Read(b, buffers.Of(worker).Take(b.Len()))
		if err == nil {
			Encode(*data, values, t)
		}
		return data, err
	}, func(i int, data *[]byte) error {
		defer spare.Put(data)
		progress.Report(ctx, "writing", i+1, total)
		b := tiling.At(i)
		return write(b, (*data)[:b.Len()*t.Size()])
	})
}
