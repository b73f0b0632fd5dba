package jpeg

import (
	"encoding/binary"

	"github.com/tensift/tensift/internal/kernel"
)

// row returns a row of the plane, from its last byte of margin.
func (c *component) row(y int) []byte { return c.plane[y*c.stride+7:] }

func (d *decoder) toPixels(dst []byte) bool {
	luma, length := &d.components[0], d.width*len(d.components)
	chroma := [2][]byte{make([]byte, d.width+8), make([]byte, d.width+8)}
	for y := range d.height {
		if len(d.components) == 1 {
			copy(dst[y*length:][:length], luma.row(y)[1:])
			continue
		}
		for i := range chroma {
			if c := &d.components[1+i]; luma.across == 1 {
				chroma[i] = c.row(y)[1:]
			} else if luma.down == 1 {
				upsample(chroma[i], c.row(y), c.row(y), (d.width+1)/2, 4, 8)
			} else {
				other := min(max(y/2+2*(y%2)-1, 0), (d.height-1)/2)
				upsample(chroma[i], c.row(y/2), c.row(other), (d.width+1)/2, 8, 7)
			}
		}
		kernel.ToRGB(dst[y*length:][:length], luma.row(y)[1:], chroma[0], chroma[1])
	}
	return true
}

const lanes, lowBytes = 0x0001000100010001, 0x00ff00ff00ff00ff

// spread gives each of four samples 16 bits.
func spread(samples []byte) uint64 {
	word := uint64(binary.LittleEndian.Uint32(samples))
	word = (word | word<<16) & 0x0000ffff0000ffff
	return (word | word<<8) & lowBytes
}

// upsample doubles n samples, weighting the nearer neighbour 3 to 1 down and across. It works on four at a time.
func upsample(dst, near, far []byte, n int, leftBias, rightBias uint64) {
	near[0], far[0], near[n+1], far[n+1] = near[1], far[1], near[n], far[n]
	left := 3*spread(near) + spread(far)
	for x := 0; x < n; x += 4 {
		next := 3*spread(near[x+4:x+8]) + spread(far[x+4:x+8])
		middle, right := 3*(left>>16|next<<48), left>>32|next<<32
		binary.LittleEndian.PutUint64(dst[2*x:2*x+8], (middle+left+leftBias*lanes)>>4&lowBytes|(middle+right+rightBias*lanes)<<4&(lowBytes<<8))
		left = next
	}
}
