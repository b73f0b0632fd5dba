// Package inflate decompresses Deflate and zlib streams whose decoded size is known.
package inflate

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
)

var readers sync.Pool

// Zlib fills dst from the start of a zlib stream. It tests the checksum if the stream ends there.
func Zlib(ctx context.Context, dst, src []byte) (err error) {
	r, ok := readers.Get().(io.ReadCloser)
	if ok {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(src), nil)
	} else {
		r, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return err
	}
	defer readers.Put(r)
	return fill(ctx, dst, r)
}

// Deflate fills dst from the start of a bare stream.
func Deflate(ctx context.Context, dst, src []byte) error {
	return fill(ctx, dst, flate.NewReader(bytes.NewReader(src)))
}

func fill(ctx context.Context, dst []byte, r io.Reader) error {
	for piece := range slices.Chunk(dst, 4<<20) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := io.ReadFull(r, piece); err != nil {
			return err
		}
	}
	if _, err := r.Read(make([]byte, 1)); err != io.EOF {
		return err
	}
	return nil
}

// Peek returns up to n bytes from the start of a zlib stream.
func Peek(src []byte, n int) ([]byte, error) {
	r, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, int64(n)))
}
