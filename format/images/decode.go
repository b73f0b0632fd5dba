package images

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"io"
	"slices"

	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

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
	return picture{f, bytePalette(config.ColorModel), func(dst []byte) error {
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

// bytePalette returns the colours of a model that is a palette, or nil.
func bytePalette(model color.Model) *[256][3]byte {
	colours, ok := model.(color.Palette)
	if !ok {
		return nil
	}
	palette := new([256][3]byte)
	for i, c := range colours {
		v := opaque(c)
		palette[i] = [3]byte{byte(v[0] >> 8), byte(v[1] >> 8), byte(v[2] >> 8)}
	}
	return palette
}

// lookUp fills a grey or an RGB line.
func lookUp(line, indices []byte, palette *[256][3]byte) {
	for x, index := range indices {
		if len(line) == len(indices) {
			line[x] = palette[index][0]
		} else {
			*(*[3]byte)(line[3*x:]) = palette[index]
		}
	}
}

// flatten copies a decoded image to dst.
func (f Frame) flatten(dst []byte, img image.Image) {
	palette := bytePalette(img.ColorModel())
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
			lookUp(line, img.Pix[y*img.Stride:][:f.Width], palette)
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

// keep copies the first size bytes of each pixel of src.
func keep(dst []byte, size int, src []byte, step int) {
	if size == step {
		copy(dst, src)
		return
	}
	for at, from := 0, 0; at < len(dst); at, from = at+size, from+step {
		switch size {
		case 1:
			dst[at] = src[from]
		case 3:
			*(*[3]byte)(dst[at:]) = [3]byte(src[from:])
		default:
			copy(dst[at:at+size], src[from:])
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
