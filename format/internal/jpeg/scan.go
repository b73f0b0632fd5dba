package jpeg

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
)

const quickBits = 10

// huffman finds a code's length<<8 | symbol, or 0: short codes by look-up, and others by their ranges.
type huffman struct {
	quick       [1 << quickBits]uint16
	ends, first [17]int // for each length: the code after its last, and the index in symbols of code 0
	symbols     [256]byte
}

func (h *huffman) build(counts, data []byte) (rest []byte, ok bool) {
	*h = huffman{}
	code, n := 0, 0
	for i, count := range counts {
		length := i + 1
		if code+int(count) > 1<<length || n+int(count) > min(len(data), len(h.symbols)) {
			return nil, false
		}
		h.first[length] = n - code
		for range count {
			for j := 0; length <= quickBits && j < 1<<(quickBits-length); j++ {
				h.quick[code<<(quickBits-length)+j] = uint16(length<<8) | uint16(data[n])
			}
			h.symbols[n] = data[n]
			code, n = code+1, n+1
		}
		h.ends[length], code = code, 2*code
	}
	return data[n:], true
}

func (h *huffman) findLong(pending uint64) uint16 {
	for length := quickBits + 1; length <= 16; length++ {
		if code := int(pending >> (64 - length)); code < h.ends[length] {
			return uint16(length<<8) | uint16(h.symbols[byte(h.first[length]+code)])
		}
	}
	return 0
}

// slack is more than one block can take, so that the bits need checking only between blocks.
const slack = 64*4 + 8

// unstuff copies the coded bytes before the next marker to d.stream, and returns the data from that marker.
func (d *decoder) unstuff(data []byte) []byte {
	d.stream = d.stream[:0]
	for {
		plain, rest, _ := bytes.Cut(data, []byte{0xff})
		if d.stream = append(d.stream, plain...); len(rest) == 0 || rest[0] != 0 {
			d.stream = append(d.stream, make([]byte, slack)...)
			return rest
		}
		d.stream, data = append(d.stream, 0xff), rest[1:]
	}
}

func (d *decoder) decodeScan(data []byte) bool {
	luma := d.components[0]
	across, down := (d.width+8*luma.across-1)/(8*luma.across), (d.height+8*luma.down-1)/(8*luma.down)
	for i := range d.components {
		c := &d.components[i]
		c.stride = 8*across*c.across + 16
		d.planes[i] = slices.Grow(d.planes[i][:0], 8*down*c.down*c.stride+8)
		c.plane = d.planes[i][:cap(d.planes[i])]
	}
	var bit uint
	for unit := range across * down {
		if restart := d.interval > 0 && unit%d.interval == 0; unit == 0 || restart {
			if unit > 0 {
				if len(data) == 0 || data[0] != firstRestart+byte(unit/d.interval-1)%8 {
					return false
				}
				data = data[1:]
			}
			data, bit = d.unstuff(data), 0
			for i := range d.components {
				d.components[i].previous = 0
			}
		}
		for i := range d.components {
			c := &d.components[i]
			corner := 8 * (unit/across*c.down*c.stride + unit%across*c.across + 1)
			for y := range c.down {
				for x := range c.across {
					if bit = d.decodeBlock(c, bit); bit > 8*uint(len(d.stream)-slack) {
						return false
					}
					kernel.InverseDCT(c.plane[corner+8*(y*c.stride+x):], c.stride, &d.block)
				}
			}
		}
	}
	return len(data) > 0 && data[0] == endOfImage
}

var zigzag = [64]byte{
	0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21, 28,
	35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
}

// decodeBlock fills d.block and returns the bit after it, or a bit past any stream if the codes are not valid.
func (d *decoder) decodeBlock(c *component, bit uint) uint {
	const invalid, sixteenZeros = 1 << 62, 0xf0
	steps, codes := &d.quantisers[c.quantiser&3], c.dc
	var pending uint64
	for k, held := uint(0), 0; k < 64; k, codes = k+1, c.ac {
		if held < 31 {
			pending, held = binary.BigEndian.Uint64(d.stream[bit/8:][:8])<<(bit%8), 57
		}
		entry := codes.quick[pending>>(64-quickBits)]
		if entry == 0 {
			if entry = codes.findLong(pending); entry == 0 {
				return invalid
			}
		}
		length, size := uint(entry>>8)&31, uint(entry&15)
		coded := pending << length
		// A value whose first bit is 0 is negative.
		value := int32(coded>>1>>(63-size)) + int32(^int64(coded)>>63)&(1-1<<size)
		pending, held, bit = pending<<(length+size), held-int(length+size), bit+length+size
		switch {
		case k == 0:
			c.previous += value
			value = c.previous
		case size == 0 && byte(entry) != sixteenZeros:
			return bit
		}
		if k += uint(entry >> 4 & 15); k >= 64 {
			return invalid
		}
		d.block[zigzag[k]%64] = value * steps[k]
	}
	return bit
}
