package images

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"slices"

	"golang.org/x/image/bmp"

	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

func parsePNG(data []byte) (picture, error) {
	const colourType, greyWithAlpha = 25, 4
	return parseWith(data, png.DecodeConfig, png.Decode, len(data) > colourType && data[colourType] == greyWithAlpha)
}

func parseJPEG(data []byte) (picture, error) {
	return parseWith(data, jpeg.DecodeConfig, jpeg.Decode, false)
}

func parseBMP(data []byte) (picture, error) {
	return parseWith(data, bmp.DecodeConfig, bmp.Decode, false)
}

// parseWith reads an image through one of Go's codecs.
func parseWith(data []byte, header func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error), grey bool) (picture, error) {
	config, err := header(bytes.NewReader(data))
	if err != nil {
		return picture{}, storage.Damaged(err)
	}
	f := Frame{config.Height, config.Width, 3, tensor.Uint8}
	if palette, ok := config.ColorModel.(color.Palette); ok {
		grey = !slices.ContainsFunc(palette, func(c color.Color) bool { v := opaque(c); return v[0] != v[1] || v[1] != v[2] })
	} else {
		grey = grey || config.ColorModel == color.GrayModel || config.ColorModel == color.Gray16Model
		if slices.Contains([]color.Model{color.Gray16Model, color.RGBA64Model, color.NRGBA64Model}, config.ColorModel) {
			f.Type = tensor.Uint16
		}
	}
	if grey {
		f.Channels = 1
	}
	return picture{f, func(dst []byte) error {
		img, err := decode(bytes.NewReader(data))
		if err == nil {
			f.flatten(dst, img)
		}
		return storage.Damaged(err)
	}}, nil
}

// opaque returns a colour's 16-bit red, green and blue as they are stored, whatever its transparency.
func opaque(c color.Color) [3]uint16 {
	switch v := c.(type) {
	case color.NRGBA:
		return [3]uint16{257 * uint16(v.R), 257 * uint16(v.G), 257 * uint16(v.B)}
	case color.NRGBA64:
		return [3]uint16{v.R, v.G, v.B}
	}
	r, g, b, _ := c.RGBA()
	return [3]uint16{uint16(r), uint16(g), uint16(b)}
}

// flatten copies a decoded image to dst.
func (f Frame) flatten(dst []byte, img image.Image) {
	var palette [256][3]byte
	if indexed, ok := img.(*image.Paletted); ok {
		for i, c := range indexed.Palette {
			v := opaque(c)
			palette[i] = [3]byte{byte(v[0] >> 8), byte(v[1] >> 8), byte(v[2] >> 8)}
		}
	}
	for y := range f.Height {
		line := dst[y*f.size()/f.Height:][:f.size()/f.Height]
		switch img := img.(type) {
		case *image.Gray:
			copy(line, img.Pix[y*img.Stride:])
		case *image.RGBA:
			keep(line, f.Channels, img.Pix[y*img.Stride:], 4)
		case *image.NRGBA:
			keep(line, f.Channels, img.Pix[y*img.Stride:], 4)
		case *image.Paletted:
			for x, index := range img.Pix[y*img.Stride:][:f.Width] {
				for c := range f.Channels {
					line[x*f.Channels+c] = palette[index][c]
				}
			}
		case *image.YCbCr:
			lineToRGB(line, img, y)
		default:
			f.flattenLine(line, img, y)
		}
	}
}

func (f Frame) flattenLine(line []byte, img image.Image, y int) {
	for x := range f.Width {
		v := opaque(img.At(x, y))
		for c, value := range v[:f.Channels] {
			if f.Type == tensor.Uint16 {
				binary.LittleEndian.PutUint16(line[2*(x*f.Channels+c):], value)
			} else {
				line[x*f.Channels+c] = byte(value >> 8)
			}
		}
	}
}

// keep copies the first one or three bytes of each pixel of src.
func keep(dst []byte, channels int, src []byte, step int) {
	for at, from := 0, 0; at < len(dst); at, from = at+channels, from+step {
		if dst[at] = src[from]; channels == 3 {
			dst[at+1], dst[at+2] = src[from+1], src[from+2]
		}
	}
}

func lineToRGB(line []byte, img *image.YCbCr, y int) {
	shift := 0
	for shift < 2 && img.COffset(1<<shift, y) == img.COffset(0, y) {
		shift++
	}
	cb, cr := img.Cb[img.COffset(0, y):], img.Cr[img.COffset(0, y):]
	for x, luma := range img.Y[y*img.YStride:][:len(line)/3] {
		line[3*x], line[3*x+1], line[3*x+2] = color.YCbCrToRGB(luma, cb[x>>shift], cr[x>>shift])
	}
}
