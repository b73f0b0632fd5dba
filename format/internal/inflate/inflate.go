// Package inflate decompresses Deflate and zlib streams whose decoded size is known.
package inflate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
)

// readers spares each small chunk of a file the making of a decoder.
var readers sync.Pool

// Zlib fills dst from the start of a zlib stream. It tests the checksum if the stream ends there.
func Zlib(ctx context.Context, dst, src []byte) (err error) {
	r, reused := readers.Get().(io.Reader)
	if reused {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(src), nil)
	} else {
		r, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return err
	}
	defer readers.Put(r)
	_, err = fill(ctx, dst, r)
	return err
}

// Deflate fills dst from a bare stream of just that size.
func Deflate(ctx context.Context, dst, src []byte) error {
	more, err := fill(ctx, dst, flate.NewReader(bytes.NewReader(src)))
	if more {
		return errors.New("the compressed data hold more than they should")
	}
	return err
}

// Peek returns up to n bytes from the start of a zlib stream. It leaves errors to a later reading of the whole.
func Peek(src []byte, n int) []byte {
	r, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(r, int64(n)))
	return start
}

// fill reads dst, and then one byte further, since a stream is checked only at its end.
func fill(ctx context.Context, dst []byte, r io.Reader) (more bool, err error) {
	for piece := range slices.Chunk(dst, 1<<20) {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		if _, err := io.ReadFull(r, piece); err != nil {
			return false, err
		}
	}
	if _, err = io.ReadFull(r, make([]byte, 1)); err == io.EOF {
		return false, nil
	}
	return err == nil, err
}
