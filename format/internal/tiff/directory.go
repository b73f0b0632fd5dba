// Package tiff reads and writes TIFF and BigTIFF stacks.
package tiff

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
)

// Signatures lists the ways in which a TIFF or BigTIFF file starts.
func Signatures() []string { return []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"} }

// Tags of TIFF 6.0.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagDescription     = 270
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPlanar          = 284
	tagPredictor       = 317
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSampleFormat    = 339
)

// Types of a field's values.
const (
	typeByte  = 1
	typeASCII = 2
	typeShort = 3
	typeLong  = 4
	typeLong8 = 16
)

const maxFields = 1 << 10

// field is a tag's values: whole numbers of size bytes each.
type field struct {
	data      []byte
	size      int
	bigEndian bool
}

func (f field) len() int { return len(f.data) / max(f.size, 1) }

// at returns value i. It is clamped so that sums of a few values cannot overflow.
func (f field) at(i int) int {
	var word [8]byte
	value := f.data[i*f.size:][:f.size]
	if f.bigEndian {
		copy(word[8-f.size:], value)
		return int(min(binary.BigEndian.Uint64(word[:]), 1<<56))
	}
	copy(word[:], value)
	return int(min(binary.LittleEndian.Uint64(word[:]), 1<<56))
}

// directory holds one page's fields by tag.
type directory map[int]field

func (d directory) number(tag, otherwise int) int {
	if d[tag].len() == 0 {
		return otherwise
	}
	return d[tag].at(0)
}

type parser struct {
	data      []byte
	bigEndian bool
	word      int // bytes in an offset: 4, or 8 in BigTIFF
}

func (p parser) field(at, size, count int) (field, error) {
	if at > len(p.data) || count > (len(p.data)-at)/size {
		return field{}, storage.ErrTruncated
	}
	return field{p.data[at:][:size*count], size, p.bigEndian}, nil
}

// number reads from a place known to lie inside the file.
func (p parser) number(at, size int) int { return field{p.data[at:], size, p.bigEndian}.at(0) }

// eachDirectory visits the pages in order. It reuses the map.
func eachDirectory(data []byte, visit func(directory) error) error {
	if len(data) < 16 || string(data[:2]) != "II" && string(data[:2]) != "MM" {
		return errors.New("not a TIFF file, or a truncated one")
	}
	p, countSize := parser{data, data[0] == 'M', 4}, 2
	if p.number(2, 2) == 43 {
		p.word, countSize = 8, 8
	}
	d, seen, entrySize := directory{}, map[int]bool{}, 4+2*p.word
	for at, fields := p.number(p.word, p.word), 0; at != 0; at = p.number(at, p.word) {
		count, err := p.field(at, countSize, 1)
		if err != nil {
			return err
		}
		if fields += count.at(0); seen[at] || count.at(0) > maxFields || fields > len(data) {
			return errors.New("damaged file: its list of pages is not valid")
		}
		if seen[at] = true; len(seen) > array.MaxArrays {
			return fmt.Errorf("the file is past the limit of %d pages", array.MaxArrays)
		}
		if at += countSize; at+count.at(0)*entrySize+p.word > len(data) {
			return storage.ErrTruncated
		}
		clear(d)
		for range count.at(0) {
			if err := p.readField(at, d); err != nil {
				return err
			}
			at += entrySize
		}
		if err := visit(d); err != nil {
			return err
		}
	}
	return nil
}

func (p parser) readField(at int, d directory) (err error) {
	tag, count, place, size := p.number(at, 2), p.number(at+4, p.word), at+4+p.word, 0
	switch p.number(at+2, 2) {
	case typeByte, typeASCII:
		size = 1
	case typeShort:
		size = 2
	case typeLong:
		size = 4
	case typeLong8:
		size = 8
	}
	if size == 0 || tag > tagSampleFormat {
		return nil
	}
	if size*count > p.word {
		place = p.number(place, p.word)
	}
	d[tag], err = p.field(place, size, count)
	return err
}
