package video

import "bytes"

// Frame is the result for one frame.
type Frame struct {
	Shape
	// Index counts from 0.
	Index int
	// Input and Background have the clip's shape. Mask has one byte for each pixel: 255 for foreground, or else 0.
	Input, Background, Mask []byte
}

// Foreground writes the input where the mask is set, and black elsewhere.
func (f *Frame) Foreground(dst []byte) { f.foreground(dst[:f.Len()], 0, f.Pixels()) }

func (f *Frame) foreground(dst []byte, from, to int) {
	clear(dst)
	f.eachSpan(from, to, func(start, end int) {
		copy(dst[(start-from)*f.Colours:], f.Input[start*f.Colours:end*f.Colours])
	})
}

// eachSpan visits the stretches of foreground among the pixels from, …, to-1.
func (f *Frame) eachSpan(from, to int, visit func(start, end int)) {
	for from < to {
		skip := bytes.IndexByte(f.Mask[from:to], 255)
		if skip < 0 {
			return
		}
		start, end := from+skip, to
		if length := bytes.IndexByte(f.Mask[start:to], 0); length >= 0 {
			end = start + length
		}
		visit(start, end)
		from = end
	}
}

// Panels is the number of pictures in the side-by-side view.
const Panels = 4

// SideBySide writes the input, background, foreground and mask in one row, as a frame Panels times as wide.
func (f *Frame) SideBySide(dst []byte) {
	line := f.Width * f.Colours
	for y := range f.Height {
		row, from := dst[Panels*y*line:][:Panels*line], y*f.Width
		copy(row[:line], f.Input[y*line:])
		copy(row[line:2*line], f.Background[y*line:])
		f.foreground(row[2*line:], from, from+f.Width)
		f.eachSpan(from, from+f.Width, func(start, end int) {
			for i := (start - from) * f.Colours; i < (end-from)*f.Colours; i++ {
				row[3*line+i] = 255
			}
		})
	}
}
