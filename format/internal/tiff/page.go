package tiff

import (
	"errors"
	"fmt"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/tensor"
)

// kind is what the pages of one stack have in common.
type kind struct {
	height, width int
	// A pixel has planes×samples values, and one of the two is 1. Each plane is stored by itself.
	planes, samples int
	bits            int
	dtype           tensor.DType
	bigEndian       bool
}

// page is one image, cut into segments: strips or tiles.
type page struct {
	kind
	segmentHeight, segmentWidth int
	offsets, counts             field
	compression, predictor      int
	unreadable                  string // what the page holds, if that cannot be read
}

func (k kind) size() int { return k.planes * k.height * k.width * k.samples * k.dtype.Size() }

func (p *page) across() int { return ints.CeilDiv(p.width, p.segmentWidth) }

func (p *page) down() int { return ints.CeilDiv(p.height, p.segmentHeight) }

// rowBytes returns the size of one stored row of a segment.
func (p *page) rowBytes() int { return (p.segmentWidth*p.samples*p.bits + 7) / 8 }

// rows returns how many rows of segment i lie inside the image.
func (p *page) rows(i int) int {
	return min(p.segmentHeight, p.height-i/p.across()%p.down()*p.segmentHeight)
}

func newPage(d directory) (*page, error) {
	p := &page{
		kind: kind{
			height: d.number(tagHeight, 0), width: d.number(tagWidth, 0), planes: 1, samples: d.number(tagSamplesPerPixel, 1),
			bits: d.number(tagBitsPerSample, 1), bigEndian: d[tagWidth].bigEndian,
		},
		offsets: d[tagStripOffsets], counts: d[tagStripByteCounts],
		compression: d.number(tagCompression, none), predictor: d.number(tagPredictor, 1),
	}
	p.segmentHeight, p.segmentWidth = min(d.number(tagRowsPerStrip, p.height), p.height), p.width
	if d[tagTileOffsets].len() > 0 {
		p.offsets, p.counts = d[tagTileOffsets], d[tagTileByteCounts]
		p.segmentHeight, p.segmentWidth = d.number(tagTileHeight, 0), d.number(tagTileWidth, 0)
	}
	if tensor.CheckShape([]int{p.height, p.width, p.samples}) != nil || tensor.CheckShape([]int{p.segmentHeight, p.segmentWidth, p.samples}) != nil {
		return nil, fmt.Errorf("damaged file: a page of %d×%d pixels is cut into pieces of %d×%d", p.height, p.width, p.segmentHeight, p.segmentWidth)
	}
	if d.number(tagPlanar, 1) == 2 {
		p.planes, p.samples = p.samples, 1
	}
	if segments := p.planes * p.down() * p.across(); p.offsets.len() != segments || p.counts.len() != segments {
		return nil, errors.New("damaged file: a page lacks some of its strips or tiles")
	}
	p.unreadable = p.setType(d)
	return p, nil
}

func (p *page) setType(d directory) (unreadable string) {
	format := d.number(tagSampleFormat, 1)
	for _, tag := range []int{tagBitsPerSample, tagSampleFormat} {
		for i := range min(d[tag].len(), maxFields) {
			if d[tag].at(i) != d[tag].at(0) {
				return "channels of different types"
			}
		}
	}
	switch {
	case format == 5 || format == 6:
		return array.Complex
	case decompressor(p.compression) == nil:
		return fmt.Sprintf("pixels in TIFF compression %d (none, LZW, Deflate and PackBits can be decoded)", p.compression)
	case d.number(tagPhotometric, 1) == 6:
		return "YCbCr pixels"
	case d.number(tagFillOrder, 1) != 1 || p.predictor < 1 || p.predictor > 3 || p.predictor > 1 && p.bits < 8:
		return "pixels in an unknown bit order or predictor"
	case format == 1 && (p.bits == 1 || p.bits == 2 || p.bits == 4):
		p.dtype = tensor.Uint8
		return ""
	}
	for p.dtype = tensor.Float64; p.dtype < tensor.Bool; p.dtype++ {
		if sampleFormat(p.dtype) == format && 8*p.dtype.Size() == p.bits {
			return ""
		}
	}
	return fmt.Sprintf("%d-bit samples in format %d", p.bits, format)
}

func sampleFormat(t tensor.DType) int {
	switch {
	case t.IsFloat():
		return 3
	case t <= tensor.Int8:
		return 2
	}
	return 1
}

// check tests that each segment lies in the file and could fill its part. It returns the bytes that they take.
func (p *page) check(fileSize int) (stored int, err error) {
	for i := range p.offsets.len() {
		count, needed := p.counts.at(i), p.rows(i)*p.rowBytes()
		if p.offsets.at(i)+count > fileSize || p.compression == none && count < needed {
			return 0, storage.ErrTruncated
		}
		if err := storage.CheckExpansion(needed, count); err != nil {
			return 0, err
		}
		stored += count
	}
	return stored, nil
}

// plain reports whether the page's bytes are its pixels, in order.
func (p *page) plain() bool {
	if p.compression != none || p.predictor != 1 || p.bits < 8 || p.segmentWidth != p.width {
		return false
	}
	for i := 1; i < p.offsets.len(); i++ {
		if p.offsets.at(i) != p.offsets.at(i-1)+p.rows(i-1)*p.rowBytes() {
			return false
		}
	}
	return true
}

// decode puts segment i in its place in dst, which holds the page in the file's byte order.
func (p *page) decode(dst, file []byte, i int, scratch *[]byte) error {
	pixel, rows, rowBytes := p.samples*p.dtype.Size(), p.rows(i), p.rowBytes()
	plane, top, left := i/p.across()/p.down(), i/p.across()%p.down()*p.segmentHeight, i%p.across()*p.segmentWidth
	dst = dst[((plane*p.height+top)*p.width+left)*pixel:]
	if len(*scratch) < (rows+1)*rowBytes {
		*scratch = make([]byte, (rows+1)*rowBytes)
	}
	spare, segment := (*scratch)[:rowBytes], (*scratch)[rowBytes:][:rows*rowBytes]
	if err := decompressor(p.compression)(segment, file[p.offsets.at(i):][:p.counts.at(i)]); err != nil {
		return storage.Damaged(err)
	}
	for y := range rows {
		row, line := segment[y*rowBytes:][:rowBytes], dst[y*p.width*pixel:][:min(p.segmentWidth, p.width-left)*pixel]
		if p.bits >= 8 {
			copy(line, p.unpredict(row, spare))
			continue
		}
		for x := range line {
			line[x] = row[x*p.bits/8] << (x * p.bits % 8) >> (8 - p.bits)
		}
	}
	return nil
}
