// Package inflate decompresses zlib streams whose decoded size is known.
package inflate

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

var readers sync.Pool

// Zlib fills dst from the start of a stream. It tests the checksum if the stream ends there.
func Zlib(dst, src []byte) (err error) {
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
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	if _, err := r.Read(make([]byte, 1)); err != io.EOF {
		return err
	}
	return nil
}
