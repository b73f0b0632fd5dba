package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"slices"
	"sync"

	"github.com/tensift/tensift/internal/stats"
)

// colourMap runs through its stops, given as 0xRRGGBB, and has one more colour for missing entries.
type colourMap struct {
	stops   []uint32
	missing uint32
}

// levels is odd, so that zero has its own colour in a signed map. More would make larger pages that look the same.
const levels = 65

// viridis follows the map of Stéfan van der Walt and Nathaniel Smith (CC0).
func viridis() colourMap {
	return colourMap{[]uint32{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}, 0xc8c8c8}
}

func signed() colourMap {
	return colourMap{[]uint32{0x0b3d82, 0x4a90d0, 0xffffff, 0xe8684a, 0x8e0f20}, 0xc8c8c8}
}

func grey() colourMap { return colourMap{[]uint32{0x000000, 0xffffff}, 0xe83ec8} }

func rgb(c uint32) color.RGBA { return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 255} }

func (m colourMap) bar() bar {
	b := bar{Missing: fmt.Sprintf("#%06x", m.missing)}
	for _, stop := range m.stops {
		b.Colours = append(b.Colours, fmt.Sprintf("#%06x", stop))
	}
	return b
}

func (m colourMap) palette() color.Palette {
	palette := make(color.Palette, levels, levels+1)
	for i := range palette {
		at := float64(i*(len(m.stops)-1)) / (levels - 1)
		from, to := rgb(m.stops[int(at)]), rgb(m.stops[int(math.Ceil(at))])
		mix := func(a, b uint8) uint8 { return uint8(float64(a) + (at-math.Floor(at))*(float64(b)-float64(a)) + 0.5) }
		palette[i] = color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 255}
	}
	return append(palette, rgb(m.missing))
}

// canvas paints values, in rows of pixels of channels, as images.
type canvas struct {
	width, height, channels int
	// picture shows the input in grey or in its own colours, and bytes shows it from 0 to 255.
	picture, bytes bool
}

func (c canvas) bars() [2]bar {
	if c.picture {
		return [2]bar{grey().bar(), signed().bar()}
	}
	return [2]bar{viridis().bar(), signed().bar()}
}

// paint returns a slice's three images. The input and the low-rank part share a range, which outliers do not stretch.
func (c canvas) paint(p parts) slice {
	s := slice{Low: 0, High: 255, Reach: 128, Missing: slices.ContainsFunc(p[0], math.IsNaN) || slices.ContainsFunc(p[1], math.IsNaN)}
	if !c.bytes {
		s.Low, s.High = inlierRange(p)
		s.Reach = reach(p[2], s.High/2-s.Low/2)
	}
	for _, values := range p[:2] {
		if c.picture {
			s.Images = append(s.Images, c.photograph(values, s.Low, s.High))
		} else {
			s.Images = append(s.Images, encode(c.mapped(values, s.Low, s.High, viridis())))
		}
	}
	sparse := c.strongest(p[2])
	outliers := c.mapped(sparse, -s.Reach, s.Reach, signed())
	for i, value := range sparse {
		// The faintest outlier must still differ from white.
		const zero, faintest = levels / 2, 5
		switch {
		case math.IsNaN(p[0][i*c.channels]):
			outliers.Pix[i] = levels
		case value > 0:
			outliers.Pix[i] = max(outliers.Pix[i], zero+faintest)
		case value < 0:
			outliers.Pix[i] = min(outliers.Pix[i], zero-faintest)
		}
	}
	s.Images = append(s.Images, encode(outliers))
	return s
}

// inlierRange returns a range that holds nearly all the low-rank values and inliers or, if these are constant, the input.
func inlierRange(p parts) (low, high float64) {
	const probes, trimmed = 4096, 0.001
	for _, withOutliers := range []bool{false, true} {
		values := make([]float64, 0, 2*probes+2)
		for i := 0; i < len(p[0]); i += len(p[0])/probes&^1 + 1 {
			if finite(p[1][i]) {
				values = append(values, p[1][i])
			}
			if finite(p[0][i]) && (withOutliers || p[2][i] == 0) {
				values = append(values, p[0][i])
			}
		}
		if low, high = stats.Quantile(values, trimmed), stats.Quantile(values, 1-trimmed); low < high {
			return low, high
		}
	}
	if low == 0 {
		return -1, 1
	}
	return min(low, 0), max(low, 0)
}

// reach returns the end of a signed range that holds most values that are not zero, or else the fallback.
func reach(values []float64, fallback float64) float64 {
	var sizes []float64
	for _, value := range values {
		if value != 0 && finite(value) {
			sizes = append(sizes, math.Abs(value))
		}
	}
	if len(sizes) == 0 {
		return fallback
	}
	return stats.Quantile(sizes, 0.98)
}

// strongest returns the channel of each pixel that is furthest from zero.
func (c canvas) strongest(values []float64) []float64 {
	if c.channels == 1 {
		return values
	}
	pixels := make([]float64, c.width*c.height)
	for i := range pixels {
		for _, value := range values[i*c.channels:][:c.channels] {
			if !(math.Abs(value) <= math.Abs(pixels[i])) {
				pixels[i] = value
			}
		}
	}
	return pixels
}

// level returns where a value lies from low to high, as 0 to top. Halving keeps the widest range finite.
func level(value, low, high, top float64) uint8 {
	share := (value/2 - low/2) / (high/2 - low/2)
	if share > 1 {
		return uint8(top)
	}
	if share > 0 {
		return uint8(share*top + 0.5)
	}
	return 0
}

func (c canvas) mapped(values []float64, low, high float64, m colourMap) *image.Paletted {
	img := image.NewPaletted(image.Rect(0, 0, c.width, c.height), m.palette())
	for i, value := range values {
		if img.Pix[i] = level(value, low, high, levels-1); math.IsNaN(value) {
			img.Pix[i] = levels
		}
	}
	return img
}

func (c canvas) photograph(values []float64, low, high float64) string {
	img, missing := image.NewRGBA(image.Rect(0, 0, c.width, c.height)), rgb(grey().missing)
	for i := range c.width * c.height {
		pixel, colour := values[i*c.channels:][:c.channels], missing
		if r, g, b := pixel[0], pixel[c.channels/2], pixel[c.channels-1]; !math.IsNaN(r) && !math.IsNaN(g) && !math.IsNaN(b) {
			colour = color.RGBA{level(r, low, high, 255), level(g, low, high, 255), level(b, low, high, 255), 255}
		}
		*(*[4]uint8)(img.Pix[4*i:]) = [4]uint8{colour.R, colour.G, colour.B, 255}
	}
	// A small picture is much enlarged, which would show JPEG's blocks.
	if c.width*c.height <= 64*64 {
		return encode(img)
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, img, &jpeg.Options{Quality: 88}) // memory cannot fail to be written
	return dataURL("jpeg", file.Bytes())
}

// pngBuffers spares each image a compressor's megabyte of tables.
type pngBuffers struct{ pool sync.Pool }

func (b *pngBuffers) Get() *png.EncoderBuffer {
	buffer, _ := b.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (b *pngBuffers) Put(buffer *png.EncoderBuffer) { b.pool.Put(buffer) }

var buffers pngBuffers

func encode(img image.Image) string {
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &buffers}).Encode(&file, img) // memory cannot fail to be written
	return dataURL("png", file.Bytes())
}

func dataURL(kind string, file []byte) string {
	return "data:image/" + kind + ";base64," + base64.StdEncoding.EncodeToString(file)
}
