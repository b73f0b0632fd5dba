package tiff

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/sys/cpu"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/inflate"
	"github.com/tensift/tensift/tensor"
)

const none = 1

// decompressor returns the function that fills dst from a segment, or nil for an unknown compression.
func decompressor(compression int) func(dst, src []byte) error {
	switch compression {
	case none:
		return func(dst, src []byte) error { copy(dst, src); return nil }
	case 5:
		return unLZW
	case 8, 32946:
		return func(dst, src []byte) error { return inflate.Zlib(context.Background(), dst, src) }
	case 32773:
		return unpackBits
	}
	return nil
}

func unpackBits(dst, src []byte) error {
	for len(dst) > 0 && len(src) > 1 {
		switch n := int(int8(src[0])); {
		case n >= 0:
			literal := src[1:min(n+2, len(src))]
			dst, src = dst[copy(dst, literal):], src[1+len(literal):]
		case n > -128:
			run := dst[:min(1-n, len(dst))]
			for i := range run {
				run[i] = src[1]
			}
			dst, src = dst[len(run):], src[2:]
		default:
			src = src[1:]
		}
	}
	if len(dst) > 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// unLZW decodes TIFF's LZW. Each code stands for bytes that are already in dst, so the table holds only their places,
// which is several times faster than following chains of prefixes as x/image/tiff/lzw does.
func unLZW(dst, src []byte) error {
	const reset, end, codes = 256, 257, 1 << 12
	var (
		starts      [codes + 1]int // code c stands for dst[starts[c] : starts[c+1]+1]
		bits        uint64
		held        uint
		next, width = end, uint(9)
	)
	for at := 0; at < len(dst); {
		if held < width && len(src) >= 4 {
			bits, held, src = bits<<32|uint64(binary.BigEndian.Uint32(src)), held+32, src[4:]
		}
		for ; held < width; held, src = held+8, src[1:] {
			if len(src) == 0 {
				return io.ErrUnexpectedEOF
			}
			bits = bits<<8 | uint64(src[0])
		}
		held -= width
		code := int(bits>>(held&63)) & (1<<(width&15) - 1)
		if code == reset {
			next, width = end, 9
			continue
		}
		if next < codes {
			next++
			starts[next] = at
			if next == 1<<(width&15)-1 && width < 12 {
				width++
			}
		}
		if code < reset {
			dst[at] = byte(code)
			at++
			continue
		}
		if code == end || code >= next {
			return errors.New("bad LZW code")
		}
		from, last := starts[code], starts[code+1]
		if last-from < 8 && last < at && at+8 <= len(dst) {
			binary.LittleEndian.PutUint64(dst[at:], binary.LittleEndian.Uint64(dst[from:]))
		} else if n := copy(dst[at:], dst[from:last]); at+n < len(dst) {
			dst[at+n] = dst[last] // which may have been written just now
		}
		at += last - from + 1
	}
	return nil
}

// unpredict undoes the differencing of a row, in place or in spare, and returns the result.
func (p *page) unpredict(row, spare []byte) []byte {
	size := p.dtype.Size()
	switch p.predictor {
	case 2:
		if p.bigEndian != cpu.IsBigEndian {
			array.Swap(row, size)
			defer array.Swap(row, size)
		}
		switch size {
		case 1:
			accumulate(row, p.samples)
		case 2:
			accumulate(array.As[uint16](row), p.samples)
		case 4:
			accumulate(array.As[uint32](row), p.samples)
		default:
			accumulate(array.As[uint64](row), p.samples)
		}
	case 3:
		// The floating-point predictor stores all the highest bytes of a row, then the next highest.
		accumulate(row, p.samples)
		count := len(row) / size
		for b := range size {
			place := b
			if !p.bigEndian {
				place = size - 1 - b
			}
			for i, value := range row[b*count:][:count] {
				spare[i*size+place] = value
			}
		}
		return spare
	}
	return row
}

func accumulate[T tensor.Real](values []T, step int) {
	for first := range step {
		var sum T
		for i := first; i < len(values); i += step {
			sum += values[i]
			values[i] = sum
		}
	}
}
