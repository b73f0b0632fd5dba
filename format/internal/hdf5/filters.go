package hdf5

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// unshuffle gathers each entry's bytes from size planes.
func unshuffle(dst, src []byte, size int) {
	n, done := len(src)/size, 0
	// Eight entries at a time, as the transposition of a matrix of bytes whose rows are words.
	for ; size > 1 && done+8 <= n; done += 8 {
		word := func(plane int) uint64 { return binary.LittleEndian.Uint64(src[plane*n+done:]) }
		out := dst[done*size:][:8*size]
		put := func(i int, value uint64) { binary.LittleEndian.PutUint64(out[8*i:], value) }
		a, b := swapLanes(word(0), word(1), 8, 0x00ff00ff00ff00ff)
		if size == 2 {
			a, b = swapLanes(a, b, 16, 0x0000ffff0000ffff)
			a, b = swapLanes(a, b, 32, 0xffffffff)
			put(0, a)
			put(1, b)
			continue
		}
		c, d := swapLanes(word(2), word(3), 8, 0x00ff00ff00ff00ff)
		a, c = swapLanes(a, c, 16, 0x0000ffff0000ffff)
		b, d = swapLanes(b, d, 16, 0x0000ffff0000ffff)
		if size == 4 {
			a, b = swapLanes(a, b, 32, 0xffffffff)
			c, d = swapLanes(c, d, 32, 0xffffffff)
			put(0, a)
			put(1, c)
			put(2, b)
			put(3, d)
			continue
		}
		e, f := swapLanes(word(4), word(5), 8, 0x00ff00ff00ff00ff)
		g, h := swapLanes(word(6), word(7), 8, 0x00ff00ff00ff00ff)
		e, g = swapLanes(e, g, 16, 0x0000ffff0000ffff)
		f, h = swapLanes(f, h, 16, 0x0000ffff0000ffff)
		for i, pair := range [4][2]uint64{{a, e}, {b, f}, {c, g}, {d, h}} {
			low, high := swapLanes(pair[0], pair[1], 32, 0xffffffff)
			put(i, low)
			put(i+4, high)
		}
	}
	for plane := range size {
		for i := done; i < n; i++ {
			dst[i*size+plane] = src[plane*n+i]
		}
	}
}

// swapLanes exchanges the odd lanes of a with the even lanes of b.
func swapLanes(a, b uint64, width uint, even uint64) (uint64, uint64) {
	difference := (a>>width ^ b) & even
	return a ^ difference<<width, b ^ difference
}

func unLZF(dst, src []byte) error {
	at := 0
	for len(src) > 1 {
		control := int(src[0])
		if src = src[1:]; control < 32 {
			if control >= len(src) || at+control >= len(dst) {
				return io.ErrUnexpectedEOF
			}
			if len(src) >= 32 && at+32 <= len(dst) { // a fixed size is quicker, and later bytes overwrite the excess
				*(*[16]byte)(dst[at:]), *(*[16]byte)(dst[at+16:]) = [16]byte(src), [16]byte(src[16:])
			} else {
				copy(dst[at:], src[:control+1])
			}
			at, src = at+control+1, src[control+1:]
			continue
		}
		length := control>>5 + 2
		if length == 9 && len(src) > 1 {
			length, src = length+int(src[0]), src[1:]
		}
		from := at - (control&31)<<8 - int(src[0]) - 1
		if src = src[1:]; from < 0 || at+length > len(dst) {
			return errors.New("bad LZF reference")
		}
		if length <= 16 && from+length <= at && at+16 <= len(dst) {
			*(*[16]byte)(dst[at:]) = *(*[16]byte)(dst[from:])
		} else {
			for to := at; to < at+length; { // the source may overlap what is being written
				to += copy(dst[to:at+length], dst[from:to])
			}
		}
		at += length
	}
	if at < len(dst) {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// checkFletcher tests and removes the Fletcher-32 checksum that ends a chunk.
func checkFletcher(chunk []byte) ([]byte, error) {
	if len(chunk) < 4 {
		return nil, io.ErrUnexpectedEOF
	}
	const modulus = 1<<16 - 1
	data, stored := chunk[:len(chunk)-4], uint64(binary.LittleEndian.Uint32(chunk[len(chunk)-4:]))
	var sum, sumOfSums uint64
	for piece := range slices.Chunk(data, 1<<16) {
		for ; len(piece) >= 2; piece = piece[2:] {
			sum += uint64(binary.BigEndian.Uint16(piece))
			sumOfSums += sum
		}
		if len(piece) == 1 {
			sum += uint64(piece[0]) << 8
			sumOfSums += sum
		}
		sum, sumOfSums = sum%modulus, sumOfSums%modulus
	}
	if sum != stored&modulus%modulus || sumOfSums != stored>>16%modulus {
		return nil, errors.New("a chunk fails its checksum")
	}
	return data, nil
}
