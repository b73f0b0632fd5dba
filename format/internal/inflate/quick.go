package inflate

import (
	"encoding/binary"
	"unsafe"
)

// quickly decodes literals and matches that lie far from both ends. It stops before anything else, and after 1 MB.
// Its loop's condition and the test of each distance stand in for bounds checks, whose lengths would crowd the registers.
func (d *decoder) quickly() {
	const overrun = 258 + 32
	at, in, lastIn := d.at, d.bit/8+7, len(d.src)-8
	end, dst, src := min(len(d.dst)-overrun, at+1<<20), unsafe.Pointer(unsafe.SliceData(d.dst)), unsafe.Pointer(unsafe.SliceData(d.src))
	pending, held := d.peek(), uint32(56-d.bit%8)
	for at < end && in <= lastIn {
		pending |= binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(src, in))[:]) << (held & 63)
		in, held = in+int(7-held>>3), held|56
		entry := d.literals.find(pending)
		if entry&isLiteral != 0 {
			// The 56 bits have room for three more codes of the table's width.
			for range 4 {
				*(*byte)(unsafe.Add(dst, at)) = byte(entry >> 16)
				pending, held, at = pending>>(entry&63), held-entry&63, at+1
				if entry = d.literals[pending%(1<<width)]; entry&isLiteral == 0 {
					break
				}
			}
			continue
		}
		rest := pending >> (entry & 63)
		far := d.distances.find(rest)
		length, back := valueOf(entry, pending), valueOf(far, rest)
		if entry&far&isMatch == 0 || back > at {
			break
		}
		pending, held = rest>>(far&63), held-(entry+far)&63
		to, from := unsafe.Add(dst, at), unsafe.Add(dst, at-back)
		at += length
		switch {
		case back >= 8 || back >= length:
			for i := 0; i < length; i += 8 {
				*(*[8]byte)(unsafe.Add(to, i)) = *(*[8]byte)(unsafe.Add(from, i))
			}
		case back == 1:
			for i, word := 0, uint64(*(*byte)(from))*0x0101010101010101; i < length; i += 8 {
				binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(to, i))[:], word)
			}
		default:
			for i := range length {
				*(*byte)(unsafe.Add(to, i)) = *(*byte)(unsafe.Add(from, i))
			}
		}
	}
	d.at, d.bit = at, 8*in-int(held)
}
