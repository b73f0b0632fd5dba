package tiff

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/tensor"
)

// Write writes an uncompressed stack whose pages are the last two axes, or the last three if the very last has length
// 3. It records the whole shape as tifffile does, and becomes BigTIFF where it has to.
func Write(ctx context.Context, w io.Writer, src tensor.Source) error {
	return write(ctx, w, src, math.MaxUint32)
}

func write(ctx context.Context, w io.Writer, src tensor.Source, classicLimit int) error {
	layout := src.Layout()
	if layout.Type == tensor.Bool {
		layout.Type = tensor.Uint8
	}
	shape, k := append([]int{1, 1}, layout.Shape...), kind{planes: 1, samples: 1, dtype: layout.Type}
	if len(layout.Shape) >= 3 && shape[len(shape)-1] == 3 {
		shape, k.samples = shape[:len(shape)-1], 3
	}
	k.height, k.width = shape[len(shape)-2], shape[len(shape)-1]
	pages, size := tensor.Len(shape[:len(shape)-2]), layout.Len()*layout.Type.Size()
	if pages > array.MaxArrays || max(k.height, k.width) > math.MaxUint32 {
		return fmt.Errorf("TIFF cannot hold %d pages of %d×%d", pages, k.height, k.width)
	}
	// The file is a header, the values that do not fit in a directory, the pixels, and then the directories.
	description := strings.ReplaceAll(fmt.Sprintf(`{"shape":%v}`, layout.Shape), " ", ",") + "\x00"
	e, start := encoder{word: 4, bytes: []byte("II*\x00")}, (descriptionAt+len(description)+63)/64*64
	if start+size+256*pages > classicLimit {
		e = encoder{word: 8, bytes: []byte("II+\x00\x08\x00\x00\x00")}
	}
	next := start + size + size%2
	e.put(e.word, next)
	e.pad(bitsAt)
	for _, value := range []int{8 * k.dtype.Size(), sampleFormat(k.dtype)} {
		e.put(2, value, value, value, 0)
	}
	e.bytes = append(e.bytes, description...)
	e.pad(start)
	if _, err := w.Write(e.bytes); err != nil {
		return err
	}
	if err := array.Write(ctx, w, src); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10) // which keeps any error for Flush
	_, _ = out.Write(make([]byte, size%2))
	for i := range pages {
		e.directory(k, start+i*k.size(), len(description))
		if next, description = next+len(e.bytes)+e.word, ""; i == pages-1 {
			next = 0
		}
		e.put(e.word, next)
		_, _ = out.Write(e.bytes)
	}
	return out.Flush()
}

// Places in a written file of the values that do not fit in a directory.
const (
	bitsAt        = 16
	formatsAt     = 24
	descriptionAt = 32
)

type encoder struct {
	word  int
	bytes []byte
}

func (e *encoder) put(size int, values ...int) {
	for _, value := range values {
		e.bytes = binary.LittleEndian.AppendUint64(e.bytes, uint64(value))[:len(e.bytes)+size]
	}
}

func (e *encoder) pad(length int) { e.bytes = append(e.bytes, make([]byte, length-len(e.bytes))...) }

// directory replaces the bytes with a page's directory, up to the offset of the next.
func (e *encoder) directory(k kind, offset, descriptionLength int) {
	offsetType, countSize := typeLong, 2
	if e.word == 8 {
		offsetType, countSize = typeLong8, 8
	}
	perSample := func(value, at int) int {
		switch {
		case k.samples == 1:
			return value
		case e.word == 8:
			return value | value<<16 | value<<32
		}
		return at
	}
	fields := slices.DeleteFunc([][4]int{ // tag, type, count, value
		{tagWidth, typeLong, 1, k.width},
		{tagHeight, typeLong, 1, k.height},
		{tagBitsPerSample, typeShort, k.samples, perSample(8*k.dtype.Size(), bitsAt)},
		{tagCompression, typeShort, 1, none},
		{tagPhotometric, typeShort, 1, min(k.samples, 2)},
		{tagDescription, typeASCII, descriptionLength, descriptionAt},
		{tagStripOffsets, offsetType, 1, offset},
		{tagSamplesPerPixel, typeShort, 1, k.samples},
		{tagRowsPerStrip, typeLong, 1, k.height},
		{tagStripByteCounts, offsetType, 1, k.size()},
		{tagSampleFormat, typeShort, k.samples, perSample(sampleFormat(k.dtype), formatsAt)},
	}, func(f [4]int) bool { return f[2] == 0 })
	e.bytes = e.bytes[:0]
	e.put(countSize, len(fields))
	for _, f := range fields {
		e.put(2, f[0], f[1])
		e.put(e.word, f[2], f[3])
	}
}
