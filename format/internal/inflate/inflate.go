// Package inflate decompresses Deflate (RFC 1951) and zlib (RFC 1950) streams whose decoded size is known.
//
// With all of the input and the output at hand it needs no window and no reader, which makes it faster than Go's
// streaming libraries. A compressed .npz or .mat is one stream, so threads cannot make up for that.
package inflate

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"
	"slices"
	"sync"
)

var (
	errCorrupt  = errors.New("the compressed data are not valid")
	errChecksum = errors.New("the compressed data fail their checksum")
	errFull     = errors.New("the compressed data hold more than they should")
)

// Zlib fills dst from the start of a zlib stream. It tests the checksum if the stream ends there.
func Zlib(ctx context.Context, dst, src []byte) error {
	_, rest, err := decodeZlib(ctx, dst, src)
	switch {
	case errors.Is(err, errFull):
		return nil
	case err != nil:
		return err
	case len(rest) < 4:
		return io.ErrUnexpectedEOF
	}
	sum := adler32.New()
	for piece := range slices.Chunk(dst, 16<<20) {
		if sum.Write(piece); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if sum.Sum32() != binary.BigEndian.Uint32(rest) {
		return errChecksum
	}
	return nil
}

// Peek returns up to n bytes from the start of a zlib stream. It leaves errors to a later reading of the whole.
func Peek(src []byte, n int) []byte {
	dst := make([]byte, n)
	n, _, _ = decodeZlib(context.Background(), dst, src)
	return dst[:n]
}

// Deflate fills dst from a bare stream of just that size.
func Deflate(ctx context.Context, dst, src []byte) error {
	_, _, err := decode(ctx, dst, src)
	return err
}

func decodeZlib(ctx context.Context, dst, src []byte) (n int, rest []byte, err error) {
	const deflate, hasDictionary = 8, 0x20
	if len(src) < 2 || src[0]&0x0f != deflate || src[1]&hasDictionary != 0 || binary.BigEndian.Uint16(src)%31 != 0 {
		return 0, nil, errCorrupt
	}
	return decode(ctx, dst, src[2:])
}

type decoder struct {
	dst, src            []byte
	at, bit             int // the next byte of dst, and the next bit of src
	literals, distances table
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func decode(ctx context.Context, dst, src []byte) (n int, rest []byte, err error) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.dst, d.src, d.at, d.bit = dst, src, 0, 0
	for last := false; !last && err == nil; {
		last = d.take(1) == 1
		if err = ctx.Err(); err == nil {
			err = d.block(ctx)
		}
		if d.bit > 8*len(src) {
			err = io.ErrUnexpectedEOF
		}
	}
	if d.dst, d.src = nil, nil; err == nil && d.at < len(dst) {
		err = io.ErrUnexpectedEOF
	}
	return d.at, src[min((d.bit+7)/8, len(src)):], err
}

// peek returns the next 57 bits or more, which are zeros past the end.
func (d *decoder) peek() uint64 {
	var word [8]byte
	copy(word[:], d.src[min(d.bit/8, len(d.src)):])
	return binary.LittleEndian.Uint64(word[:]) >> (d.bit % 8)
}

func (d *decoder) take(bits int) int {
	value := int(d.peek() & (1<<bits - 1))
	d.bit += bits
	return value
}

// symbol returns a code's entry, and its value with the extra bits.
func (d *decoder) symbol(t *table) (entry uint32, value int) {
	pending := d.peek()
	entry = t.find(pending)
	d.bit += int(entry & 0xff)
	return entry, valueOf(entry, pending)
}

func (d *decoder) block(ctx context.Context) error {
	var lengths []byte
	literals := maxSymbols
	switch d.take(2) {
	case 0:
		return d.stored()
	case 1:
		repeat := func(length byte, n int) []byte { return bytes.Repeat([]byte{length}, n) }
		lengths = slices.Concat(repeat(8, 144), repeat(9, 112), repeat(7, 24), repeat(8, 8), repeat(5, 32))
	case 2:
		literals = 257 + d.take(5)
		lengths = d.codeLengths(literals + 1 + d.take(5))
	}
	if lengths == nil || d.literals.build(lengths[:literals], literalOrLength) != nil || d.distances.build(lengths[literals:], distance) != nil {
		return errCorrupt
	}
	for ctx.Err() == nil {
		d.quickly()
		if ended, err := d.carefully(); ended || err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (d *decoder) stored() error {
	d.bit = (d.bit + 7) &^ 7
	size, check := d.take(16), d.take(16)
	if size^check != 0xffff {
		return errCorrupt
	}
	data := d.src[min(d.bit/8, len(d.src)):]
	n := copy(d.dst[d.at:], data[:min(size, len(data))])
	if d.at, d.bit = d.at+n, d.bit+8*size; n < size {
		return errFull
	}
	return nil
}

// codeLengths reads the lengths of a block's n codes, which are themselves coded. It returns nil if they are not valid.
func (d *decoder) codeLengths(n int) []byte {
	var own [19]byte
	for _, symbol := range []byte{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:4+d.take(4)] {
		own[symbol] = byte(d.take(3))
	}
	if d.literals.build(own[:], literalOrLength) != nil {
		return nil
	}
	lengths := make([]byte, n)
	for i := 0; i < n; {
		entry, symbol := d.symbol(&d.literals)
		length, count := byte(0), 1
		switch {
		case entry == 0 || symbol == 16 && i == 0:
			return nil
		case symbol < 16:
			length = byte(symbol)
		case symbol == 16:
			length, count = lengths[i-1], 3+d.take(2)
		case symbol == 17:
			count = 3 + d.take(3)
		default:
			count = 11 + d.take(7)
		}
		if i+count > n {
			return nil
		}
		for range count {
			lengths[i] = length
			i++
		}
	}
	return lengths
}

// carefully decodes one symbol, whatever it is and wherever it lies.
func (d *decoder) carefully() (ended bool, err error) {
	entry, value := d.symbol(&d.literals)
	switch {
	case d.bit > 8*len(d.src):
		return false, io.ErrUnexpectedEOF
	case entry&isEnd != 0:
		return true, nil
	case entry&(isLiteral|isMatch) == 0:
		return false, errCorrupt
	case d.at == len(d.dst):
		return false, errFull
	case entry&isLiteral != 0:
		d.dst[d.at] = byte(value)
		d.at++
		return false, nil
	}
	entry, back := d.symbol(&d.distances)
	if entry&isMatch == 0 || back > d.at {
		return false, errCorrupt
	}
	end := d.at + value
	if d.at = Repeat(d.dst, d.at, back, min(end, len(d.dst))); d.at < end {
		return false, errFull
	}
	return false, nil
}

// Repeat fills data from at to end with the bytes that lie a distance back, which may overlap them. It returns end.
func Repeat(data []byte, at, back, end int) int {
	for from := at - back; at < end; {
		at += copy(data[at:end], data[from:at])
	}
	return end
}
