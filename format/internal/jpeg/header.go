// Package jpeg decodes ordinary baseline JPEG images on vector kernels, to the same pixels as libjpeg's defaults.
// Whatever else a file holds, damage included, it leaves to image/jpeg.
package jpeg

import (
	"bytes"
	"encoding/binary"
	"sync"
)

// Markers of ITU T.81.
const (
	baseline     = 0xc0
	extended     = 0xc1
	huffmanCodes = 0xc4
	firstRestart = 0xd0
	endOfImage   = 0xd9
	startOfScan  = 0xda
	quantisation = 0xdb
	restarts     = 0xdd
	adobe        = 0xee
	comment      = 0xfe
)

// component is one of Y, Cb and Cr.
type component struct {
	id, quantiser byte
	across, down  int // blocks in a unit
	dc, ac        *huffman
	previous      int32
	// plane has a margin of 8 bytes on either side of each row.
	plane  []byte
	stride int
}

type decoder struct {
	width, height int
	components    []component
	quantisers    [4][64]int32 // in zigzag order
	codes         [2][4]huffman
	interval      int // units between restarts, or 0

	planes [3][]byte
	stream []byte
	block  [64]int32
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode fills dst with grey or RGB pixels. It reports false unless it could, for an image of just that size.
func Decode(dst, data []byte) bool {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	*d = decoder{planes: d.planes, stream: d.stream}
	for data = data[min(2, len(data)):]; len(data) >= 4 && data[0] == 0xff; {
		marker, end := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			break
		}
		if marker == startOfScan {
			return len(dst) > 0 && len(dst) == d.width*d.height*len(d.components) && d.readScan(data[4:end]) && d.decodeScan(data[end:]) && d.toPixels(dst)
		}
		if !d.readSegment(marker, data[4:end]) {
			break
		}
		data = data[end:]
	}
	return false
}

func (d *decoder) readSegment(marker byte, body []byte) bool {
	switch marker {
	case baseline, extended:
		return d.components == nil && d.readFrame(body)
	case quantisation:
		for ; len(body) >= 65 && body[0] < 4; body = body[65:] {
			for k, step := range body[1:65] {
				d.quantisers[body[0]][k] = int32(step)
			}
		}
		return len(body) == 0
	case huffmanCodes:
		for ok := true; ok && len(body) > 17 && body[0]&^0x13 == 0; {
			if body, ok = d.codes[body[0]>>4][body[0]&3].build(body[1:17], body[17:]); !ok {
				return false
			}
		}
		return len(body) == 0
	case restarts:
		if len(body) == 2 {
			d.interval = int(binary.BigEndian.Uint16(body))
		}
		return len(body) == 2
	case adobe:
		const ycbcr = 1
		return !bytes.HasPrefix(body, []byte("Adobe")) || len(body) >= 12 && body[11] == ycbcr
	}
	return marker >= 0xe0 && marker <= comment
}

// readFrame accepts grey, and colour whose chroma is whole, halved across, or halved both ways.
func (d *decoder) readFrame(body []byte) bool {
	if len(body) != 9 && len(body) != 15 || body[0] != 8 || int(body[5]) != len(body)/3-2 {
		return false
	}
	d.height, d.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	for spec := body[6:]; len(spec) > 0; spec = spec[3:] {
		sampling, isLuma := spec[1], d.components == nil
		if len(body) == 9 {
			sampling = 0x11
		}
		if sampling != 0x11 && (!isLuma || sampling != 0x21 && sampling != 0x22 || d.width <= 4) || spec[2] > 3 || spec[0] == 'R' {
			return false
		}
		d.components = append(d.components, component{id: spec[0], across: int(sampling >> 4), down: int(sampling & 15), quantiser: spec[2]})
	}
	return true
}

// readScan accepts one scan of all the components.
func (d *decoder) readScan(body []byte) bool {
	if len(body) != 4+2*len(d.components) {
		return false
	}
	for i := range d.components {
		c, tables := &d.components[i], body[2+2*i]
		if body[1+2*i] != c.id || tables&^0x33 != 0 {
			return false
		}
		c.dc, c.ac = &d.codes[0][tables>>4], &d.codes[1][tables&3]
	}
	return true
}
