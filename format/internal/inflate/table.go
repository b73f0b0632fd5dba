package inflate

import "math/bits"

// An entry of a table has, from its lowest byte: the length of its code with any extra bits, the length without in
// four bits, a kind, and a value. A code longer than the table's width leads to a further table.
const (
	isLiteral = 1 << 12
	isMatch   = 1 << 13 // a length or a distance
	isEnd     = 1 << 14
	isLink    = 1 << 15

	width      = 11
	longest    = 15
	maxSymbols = 288
)

// table has room for a further table for every long code.
type table [1 << 13]uint32

func literalOrLength(symbol int) uint32 {
	switch i := uint32(symbol - 257); {
	case symbol < 256:
		return isLiteral | uint32(symbol)<<16
	case symbol == 256:
		return isEnd
	case i < 8:
		return isMatch | (3+i)<<16
	case i < 28:
		return isMatch | (i/4 - 1) | (3+(4+i%4)<<(i/4-1))<<16
	case i == 28:
		return isMatch | 258<<16
	}
	return 0
}

func distance(symbol int) uint32 {
	switch i := uint32(symbol); {
	case i < 4:
		return isMatch | (1+i)<<16
	case i < 30:
		return isMatch | (i/2 - 1) | (1+(2+i%2)<<(i/2-1))<<16
	}
	return 0
}

// build fills the table for codes of the given lengths. A bit pattern that is no code gets an entry of no kind.
func (t *table) build(lengths []byte, meaning func(symbol int) uint32) error {
	var next [longest + 2]int
	for _, length := range lengths {
		next[length+1]++
	}
	next[1] = 0
	for length := 1; length <= longest; length++ {
		if next[length+1] = 2 * (next[length] + next[length+1]); next[length+1] > 2<<length {
			return errCorrupt
		}
	}
	clear(t[:1<<width])
	free := 1 << width
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		code, entries, step := int(bits.Reverse16(uint16(next[length]))>>(16-length)), t[:1<<width], 1<<length
		if next[length]++; length > width {
			link := &t[code%(1<<width)]
			if *link == 0 {
				*link = isLink | uint32(free)<<16
				clear(t[free:][:1<<(longest-width)])
				free += 1 << (longest - width)
			}
			code, entries, step = code>>width, t[*link>>16:][:1<<(longest-width)], step>>width
		}
		for entry := meaning(symbol) + uint32(length)*0x101; code < len(entries); code += step {
			entries[code] = entry
		}
	}
	return nil
}

// find returns the entry of the code at the start of pending.
func (t *table) find(pending uint64) uint32 {
	entry := t[pending%(1<<width)]
	if entry&isLink != 0 {
		entry = t[(uint64(entry>>16)+pending>>width%(1<<(longest-width)))%uint64(len(t))]
	}
	return entry
}

// valueOf adds the extra bits at the start of pending to an entry's value.
func valueOf(entry uint32, pending uint64) int {
	return int(entry>>16) + int(uint32(pending)&(1<<(entry&31)-1)>>(entry>>8&15))
}
