package images

import (
	"encoding/binary"
	anyjpeg "image/jpeg"
	anypng "image/png"

	"golang.org/x/image/bmp"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/jpeg"
	"github.com/tensift/tensift/format/internal/png"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/kernel"
)

// Go's codecs read every header, and the rarer kinds of image. The common kinds are decoded several times faster here.

func parsePNG(data []byte) (picture, error) {
	if len(data) < 33 || string(data[12:16]) != "IHDR" {
		return picture{}, storage.ErrTruncated
	}
	h := png.ReadHeader(data)
	p, err := parseWith(data, anypng.DecodeConfig, anypng.Decode, h.Colour == png.GreyWithAlpha)
	if err != nil || h.Depth < 8 || h.Interlaced {
		return p, err
	}
	size, length := p.Type.Size(), p.size()/p.Height
	p.decode = func(dst []byte) error {
		return storage.Damaged(h.Decode(data, func(y int, row []byte) {
			line := dst[y*length:][:length]
			if p.palette != nil {
				lookUp(line, row, p.palette)
				return
			}
			keep(line, p.Channels*size, row, h.Samples()*size)
			array.Swap(line, size)
		}))
	}
	return p, nil
}

func parseJPEG(data []byte) (picture, error) {
	p, err := parseWith(data, anyjpeg.DecodeConfig, anyjpeg.Decode, false)
	general := p.decode
	p.decode = func(dst []byte) error {
		if jpeg.Decode(dst, data) {
			return nil
		}
		return general(dst)
	}
	return p, err
}

func parseBMP(data []byte) (picture, error) {
	p, err := parseWith(data, bmp.DecodeConfig, bmp.Decode, false)
	if err != nil || binary.LittleEndian.Uint16(data[28:]) != 24 {
		return p, err
	}
	start, bottomUp, length := int(binary.LittleEndian.Uint32(data[10:])), int32(binary.LittleEndian.Uint32(data[22:])) > 0, 3*p.Width
	p.decode = func(dst []byte) error {
		stride := (length + 3) &^ 3
		if start+p.Height*stride > len(data) {
			return storage.ErrTruncated
		}
		for y := range p.Height {
			row := data[start+y*stride:][:length]
			if bottomUp {
				y = p.Height - 1 - y
			}
			kernel.SwapRedAndBlue(dst[y*length:][:length], row)
		}
		return nil
	}
	return p, nil
}
