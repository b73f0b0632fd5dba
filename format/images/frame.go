// Package images reads and writes folders of PNG, JPEG, BMP, PGM and TIFF images, one frame at a time.
package images

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/png"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/format/internal/tiff"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/tensor"
)

// Frame describes an image's pixels. They lie row by row, with a pixel's channels together, and are little-endian.
type Frame struct {
	Height, Width int
	// Channels is 1 for grey and 3 for RGB. Transparency is dropped.
	Channels int
	Type     tensor.DType
}

// Shape returns height and width, and then channels if there are several.
func (f Frame) Shape() []int {
	if f.Channels == 1 {
		return []int{f.Height, f.Width}
	}
	return []int{f.Height, f.Width, f.Channels}
}

// Len returns the number of values in a frame.
func (f Frame) Len() int { return f.Height * f.Width * f.Channels }

func (f Frame) size() int { return f.Len() * f.Type.Size() }

// MaxPixels is the limit on the size of one image.
const MaxPixels = 1 << 28

// Extensions lists the extensions of image files.
func Extensions() []string {
	return []string{".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm", ".tif", ".tiff"}
}

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// picture is an image whose header has been read.
type picture struct {
	Frame
	palette *[256][3]byte
	// decode fills dst, which has the frame's size.
	decode func(dst []byte) error
}

// parse reads the header of an image in any of the formats.
func parse(data []byte) (p picture, err error) {
	starts := func(signature string) bool { return bytes.HasPrefix(data, []byte(signature)) }
	switch {
	case starts(png.Signature):
		p, err = parsePNG(data)
	case starts("\xff\xd8"):
		p, err = parseJPEG(data)
	case starts("BM"):
		p, err = parseBMP(data)
	case slices.ContainsFunc([]string{"P2", "P3", "P5", "P6"}, starts):
		p, err = parseNetpbm(data)
	case slices.ContainsFunc(tiff.Signatures(), starts):
		p, err = parseTIFF(data)
	default:
		return p, errors.New("not a PNG, JPEG, BMP, PGM, PPM or TIFF image")
	}
	if err != nil {
		return p, err
	}
	if p.Height < 1 || p.Width < 1 || p.Height > MaxPixels/p.Width {
		return p, fmt.Errorf("the image has %d×%d pixels; it must have from 1 to 2^28", p.Height, p.Width)
	}
	return p, storage.CheckExpansion(p.Height*p.Width/8, len(data))
}

func parseTIFF(data []byte) (p picture, err error) {
	ctx, f := context.Background(), &storage.File{Bytes: data}
	contents, err := tiff.Read(ctx, f, array.Options{})
	if err != nil {
		return p, err
	}
	entry, err := array.Choose(contents.Entries, "")
	if err != nil {
		return p, err
	}
	shape := append(slices.Clone(entry.Shape), 1)
	if len(shape) > 4 || contents.Meta.Images {
		return p, fmt.Errorf("it is a stack of shape %s, not one image; give it as the input by itself", human.Shape(entry.Shape))
	}
	p.Frame = Frame{shape[0], shape[1], shape[2], entry.Type}
	p.decode = func(dst []byte) error {
		src, err := entry.Load(ctx)
		if err == nil {
			err = array.Write(ctx, bytes.NewBuffer(dst[:0]), src)
		}
		return errors.Join(err, f.Close())
	}
	return p, nil
}
