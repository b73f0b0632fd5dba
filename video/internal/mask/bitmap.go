package mask

import (
	"encoding/binary"
	"math/bits"
)

// bitmap holds one bit for each pixel. Rows are padded with zeros to whole words.
type bitmap struct {
	width, height, words int // words in a row
	bits                 []uint64
}

func newBitmap(s Shape) *bitmap {
	words := s.stride() / 64
	return &bitmap{s.Width, s.Height, words, make([]uint64, words*s.Height)}
}

func (b *bitmap) row(y int) []uint64 { return b.bits[y*b.words:][:b.words] }

func (b *bitmap) at(x, y int) bool { return b.bits[y*b.words+x/64]>>(x%64)&1 != 0 }

func (b *bitmap) clearPadding() {
	last, keep := b.width/64, uint64(1)<<(b.width%64)-1
	for at := 0; at < len(b.bits); at += b.words {
		b.bits[at+last] &= keep
		if last+1 < b.words {
			b.bits[at+last+1] = 0
		}
	}
}

func (b *bitmap) and(other *bitmap) {
	for i, word := range other.bits[:len(b.bits)] {
		b.bits[i] &= word
	}
}

func (b *bitmap) or(other *bitmap) {
	for i, word := range other.bits[:len(b.bits)] {
		b.bits[i] |= word
	}
}

func (b *bitmap) remove(other *bitmap) {
	for i, word := range other.bits[:len(b.bits)] {
		b.bits[i] &^= word
	}
}

func (b *bitmap) invert() {
	for i, word := range b.bits {
		b.bits[i] = ^word
	}
	b.clearPadding()
}

func (b *bitmap) count() (n int) {
	for _, word := range b.bits {
		n += bits.OnesCount64(word)
	}
	return n
}

// dilate sets every pixel that has a set one within radius along both axes.
func (b *bitmap) dilate(radius int) {
	// A step no wider than the padding carries nothing from one row into the next.
	for done := 0; done < radius; {
		step := min(radius-done, done+1, 2*margin)
		done += step
		all, left, right := b.bits, uint(step)&63, uint(64-step)&63
		before, word := uint64(0), all[0]
		for i, after := range all[1:] {
			all[i] = word | word<<left | word>>left | before>>right | after<<right
			before, word = word, after
		}
		all[len(all)-1] = word | word<<left | word>>left | before>>right
		b.clearPadding()
		if shift := step * b.words; shift < len(all) {
			upper, lower := all[:len(all)-shift], all[shift:]
			for i, word := range lower {
				upper[i] |= word
			}
			for i := len(upper) - 1; i >= 0; i-- {
				lower[i] |= upper[i]
			}
		}
	}
}

// erode is the opposite of dilate. The picture's edge takes nothing away.
func (b *bitmap) erode(radius int) {
	b.invert()
	b.dilate(radius)
	b.invert()
}

// close bridges gaps, and open removes parts, that are at most twice the radius wide.
func (b *bitmap) close(radius int) { b.dilate(radius); b.erode(radius) }
func (b *bitmap) open(radius int)  { b.erode(radius); b.dilate(radius) }

// eachWord passes each word of a run to visit, with the mask of the run's bits in it.
func (b *bitmap) eachWord(r run, visit func(word *uint64, part uint64)) {
	row := b.row(r.y)
	for i := r.from / 64; i*64 < r.to; i++ {
		visit(&row[i], ^uint64(0)<<max(r.from-i*64, 0)&(^uint64(0)>>max(i*64+64-r.to, 0)))
	}
}

func (b *bitmap) flip(r run) { b.eachWord(r, func(word *uint64, part uint64) { *word ^= part }) }

func (b *bitmap) countIn(r run) (n int) {
	b.eachWord(r, func(word *uint64, part uint64) { n += bits.OnesCount64(*word & part) })
	return n
}

// expand writes 255 for each set pixel and 0 for the others.
func (b *bitmap) expand(dst []byte) {
	clear(dst)
	for y := range b.height {
		line := dst[y*b.width:][:b.width]
		for i, word := range b.row(y) {
			for x := 64 * i; word != 0; x, word = x+8, word>>8 {
				// Copy the low byte into all eight, keep bit k of byte k, and spread it over that byte.
				eight := ((word&255*0x0101010101010101&0x8040201008040201 + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101) * 255
				if x+8 <= len(line) {
					binary.LittleEndian.PutUint64(line[x:], eight)
				} else {
					copy(line[x:], binary.LittleEndian.AppendUint64(make([]byte, 0, 8), eight))
				}
			}
		}
	}
}
