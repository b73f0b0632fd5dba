// Package png holds fast paths for the PNG images that cameras and programs commonly write.
package png

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/tensift/tensift/format/internal/inflate"
)

// Signature begins every PNG file.
const Signature = "\x89PNG\r\n\x1a\n"

// Kinds of colour.
const (
	Grey          = 0
	RGB           = 2
	Indexed       = 3
	GreyWithAlpha = 4
	RGBWithAlpha  = 6
)

// Header is the start of a file that image/png has accepted.
type Header struct {
	Width, Height, Depth, Colour int
	Interlaced                   bool
}

// ReadHeader needs the first 29 bytes.
func ReadHeader(data []byte) Header {
	return Header{int(binary.BigEndian.Uint32(data[16:])), int(binary.BigEndian.Uint32(data[20:])), int(data[24]), int(data[25]), data[28] != 0}
}

// Samples returns the number of values in a stored pixel.
func (h Header) Samples() int {
	return [...]int{Grey: 1, RGB: 3, Indexed: 1, GreyWithAlpha: 2, RGBWithAlpha: 4}[h.Colour]
}

type scratch struct{ stream, rows []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Decode passes each stored row to use. The image must have 8 or 16 bits a sample, and must not be interlaced.
func (h Header) Decode(data []byte, use func(y int, row []byte)) (err error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if s.stream, err = appendStream(s.stream[:0], data[len(Signature):]); err != nil {
		return err
	}
	pixel := h.Samples() * h.Depth / 8
	length := 1 + h.Width*pixel
	s.rows = slices.Grow(s.rows[:0], (h.Height+1)*length)[:(h.Height+1)*length]
	clear(s.rows[:length])
	if err := inflate.Zlib(context.Background(), s.rows[length:], s.stream); err != nil {
		return err
	}
	for y := range h.Height {
		above, row := s.rows[y*length:][:length], s.rows[(y+1)*length:][:length]
		if err := unfilter(row[0], row[1:], above[1:], pixel); err != nil {
			return err
		}
		use(y, row[1:])
	}
	return nil
}

// appendStream joins the compressed data of the chunks.
func appendStream(stream, chunks []byte) ([]byte, error) {
	for len(chunks) >= 12 {
		end := 8 + int(binary.BigEndian.Uint32(chunks))
		if end+4 > len(chunks) {
			break
		}
		switch string(chunks[4:8]) {
		case "IEND":
			return stream, nil
		case "IDAT":
			if crc32.ChecksumIEEE(chunks[4:end]) != binary.BigEndian.Uint32(chunks[end:]) {
				return nil, errors.New("a chunk fails its checksum")
			}
			stream = append(stream, chunks[8:end]...)
		}
		chunks = chunks[end+4:]
	}
	return nil, io.ErrUnexpectedEOF
}

func unfilter(filter byte, row, above []byte, pixel int) error {
	const none, sub, up, average, paeth = 0, 1, 2, 3, 4
	above = above[:len(row)]
	switch filter {
	case none:
	case up:
		for x, value := range above {
			row[x] += value
		}
	case sub:
		for first := range pixel {
			for x, left := first, byte(0); x < len(row); x += pixel {
				left += row[x]
				row[x] = left
			}
		}
	case average:
		for first := range pixel {
			for x, left := first, byte(0); x < len(row); x += pixel {
				left = row[x] + byte((uint(left)+uint(above[x]))/2)
				row[x] = left
			}
		}
	case paeth:
		for x := range pixel {
			row[x] += above[x]
		}
		rest, over := row[pixel:], above[pixel:]
		for x := range rest {
			rest[x] += predict(int(row[x]), int(over[x]), int(above[x]))
		}
	default:
		return errors.New("unknown PNG filter")
	}
	return nil
}

// predict returns whichever neighbour is nearest to left+above-corner. Noise would make branches unpredictable.
func predict(left, above, corner int) byte {
	low, high, threshold := min(left, above), max(left, above), 3*corner-left-above
	nearest := corner
	if threshold >= high {
		nearest = low
	}
	if threshold <= low {
		nearest = high
	}
	return byte(nearest)
}
