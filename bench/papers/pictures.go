package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"time"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
	"github.com/tensift/tensift/video/clip"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func pictureExperiments() []experiment {
	return []experiment{
		{"video", "each method's background, foreground and run time on -clip", videoTable},
		{"faces", "each method on the corrupted images of -faces", faceTable},
	}
}

// strip is one labelled column of pictures.
type strip struct {
	label    string
	pictures []image.Image
}

func (s *strip) add(shape video.Shape, pixels []byte) {
	picture := image.NewRGBA(image.Rect(0, 0, shape.Width, shape.Height))
	for i := range shape.Pixels() {
		p := pixels[i*shape.Colours:]
		picture.SetRGBA(i%shape.Width, i/shape.Width, color.RGBA{p[0], p[shape.Colours/2], p[shape.Colours-1], 255})
	}
	s.pictures = append(s.pictures, picture)
}

func (s session) drawStrips(file string, strips []strip) error {
	const width, gap, heading = 130, 3, 32
	size := strips[0].pictures[0].Bounds().Size()
	height, style := width*vg.Length(size.Y)/vg.Length(size.X), newPlot("", "", "").Title.TextStyle
	rows := vg.Length(len(strips[len(strips)-1].pictures))
	return s.drawFigure(file, vg.Length(len(strips))*(width+gap), heading+rows*(height+gap), func(canvas draw.Canvas) {
		for column, each := range strips {
			left := vg.Length(column) * (width + gap)
			canvas.FillText(style, vg.Point{X: left + width/2, Y: canvas.Max.Y - gap}, each.label)
			for row, picture := range each.pictures {
				top := canvas.Max.Y - heading - vg.Length(row)*(height+gap)
				canvas.DrawImage(vg.Rectangle{Min: vg.Point{X: left, Y: top - height}, Max: vg.Point{X: left + width, Y: top}}, picture)
			}
		}
	})
}

// loadClip returns the start of the named clip, or else a generated one.
func loadClip(ctx context.Context, s session) (*tensor.Dense[uint8], error) {
	frames := sized(s, 100, 20)
	if s.clip == "" {
		return synth.Clip{Frames: frames, Height: sized(s, 120, 24), Width: sized(s, 160, 32), Noise: 3, Seed: s.seed}.Generate().Frames, nil
	}
	in, err := clip.Open(ctx, s.clip, clip.Options{})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	x, enough := new(tensor.Dense[uint8]), errors.New("enough frames")
	_, err = video.Separate(ctx, in, video.Options{}, func(f *video.Frame) error {
		if f.Index == frames {
			return enough
		}
		x.Shape, x.Data = []int{f.Index + 1, f.Height, f.Width, f.Colours}, append(x.Data, f.Input...)
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return x, err
}

func videoTable(ctx context.Context, s session) error {
	x, err := loadClip(ctx, s)
	if err != nil {
		return err
	}
	shape := video.Shape{Height: x.Shape[1], Width: x.Shape[2], Colours: x.Shape[3]}
	shown := []int{x.Shape[0] / 4 * shape.Len(), x.Shape[0] * 7 / 8 * shape.Len()}
	strips := []strip{{label: "Original"}}
	for _, at := range shown {
		strips[0].add(shape, x.Data[at:])
		strips[0].add(shape, x.Data[at:])
	}
	fmt.Printf("%d frames of %d×%d\n\n| method | seconds |\n|---|--:|\n", x.Shape[0], shape.Width, shape.Height)
	for _, c := range []struct {
		label   string
		options video.Options
	}{
		{"RTCUR-F", video.Options{Method: "rtcur"}},
		{"RTCUR-R", video.Options{Method: "rtcur", Resample: true}},
		{"ADMM", video.Options{Method: "admm"}},
		{"AccAltProj", video.Options{Method: "accaltproj"}},
		{"IRCUR", video.Options{Method: "ircur"}},
		{"default", video.Options{}},
	} {
		out := video.Arrays{Background: make([]byte, len(x.Data)), Foreground: make([]byte, len(x.Data))}
		c.options.Seed = s.seed
		summary, err := video.SeparateArray(ctx, x, out, c.options)
		if err != nil {
			return fmt.Errorf("%s: %w", c.label, err)
		}
		fmt.Printf("| %s | %.3g |\n", c.label, summary.Seconds)
		result := strip{label: fmt.Sprintf("%s\n%.3g s", c.label, summary.Seconds)}
		for _, at := range shown {
			result.add(shape, out.Background[at:])
			result.add(shape, out.Foreground[at:])
		}
		strips = append(strips, result)
	}
	fmt.Println()
	return s.drawStrips("video.png", strips)
}

// corrupt gives each image 10% salt and pepper, and a black patch a quarter as wide as itself.
func corrupt(clean *tensor.Dense[float64], shape video.Shape, seed uint64) *tensor.Dense[float64] {
	x, rng, side := clean.Clone(), random.New(seed, 0), min(shape.Height, shape.Width)/4
	for at := 0; at < len(x.Data); at += shape.Len() {
		top, left := rng.IntN(shape.Height-side), rng.IntN(shape.Width-side)
		for i := range shape.Len() {
			if row, column := i/shape.Colours/shape.Width-top, i/shape.Colours%shape.Width-left; min(row, column) >= 0 && max(row, column) < side {
				x.Data[at+i] = 0
			} else if rng.IntN(10) == 0 {
				x.Data[at+i] = float64(255 * rng.IntN(2))
			}
		}
	}
	return x
}

func faceTable(ctx context.Context, s session) error {
	if s.faces == "" {
		fmt.Print("Skipped: name a folder of aligned 8-bit images with -faces.\n\n")
		return nil
	}
	in, err := format.Open(ctx, s.faces, format.Options{})
	if err != nil {
		return err
	}
	defer in.Close()
	clean, err := tensor.Load(ctx, in.Source)
	if err != nil {
		return err
	}
	if len(clean.Shape) < 3 {
		return fmt.Errorf("%s is not a stack of images", s.faces)
	}
	count, shape := clean.Shape[0], video.Shape{Height: clean.Shape[1], Width: clean.Shape[2], Colours: tensor.Len(clean.Shape[3:])}
	clean.Shape = []int{count, shape.Len()}
	x := corrupt(clean, shape, s.seed)
	// The images of a face under any light lie near a subspace of nine dimensions.
	rank := []int{min(9, (count+2)/3)}
	strips := []strip{faceStrip("Corrupted", shape, x, nil)}
	fmt.Printf("%d images at rank %d\n\n| method | seconds | error against the clean images |\n|---|--:|--:|\n", count, rank[0])
	for _, c := range []contender{
		{label: "RTCUR-F", options: tensift.Options{Method: "rtcur", Rank: rank}},
		{label: "ADMM", options: tensift.Options{Method: "admm"}},
		{label: "AccAltProj", options: tensift.Options{Method: "accaltproj", Rank: rank}},
		{label: "auto", options: tensift.Options{Rank: rank}},
	} {
		c.options.Seed = s.seed
		start := time.Now()
		result, err := tensift.Fit(ctx, x, c.options)
		if err != nil {
			return fmt.Errorf("%s: %w", c.label, err)
		}
		seconds := time.Since(start).Seconds()
		low, err := tensor.Load(ctx, result.Model.LowRank())
		if err != nil {
			return err
		}
		var wrong, total float64
		for i, want := range clean.Data {
			wrong, total = wrong+(low.Data[i]-want)*(low.Data[i]-want), total+want*want
		}
		fmt.Printf("| %s | %.3g | %.3f |\n", c.label, seconds, math.Sqrt(wrong/total))
		strips = append(strips, faceStrip(fmt.Sprintf("%s\n%.3g s", c.label, seconds), shape, x, low))
	}
	fmt.Println()
	return s.drawStrips("faces.png", strips)
}

// faceStrip shows two images: the low-rank part and the rest of each, or without a low-rank part the image twice.
func faceStrip(label string, shape video.Shape, x, low *tensor.Dense[float64]) strip {
	s, upper, lower := strip{label: label}, make([]byte, shape.Len()), make([]byte, shape.Len())
	for _, at := range []int{0, x.Shape[0] / 5 * shape.Len()} {
		for i, value := range x.Data[at:][:shape.Len()] {
			kept, rest := value, value
			if low != nil {
				kept, rest = low.Data[at+i], math.Abs(value-low.Data[at+i])
			}
			upper[i], lower[i] = byte(min(max(kept, 0), 255)), byte(min(rest, 255))
		}
		s.add(shape, upper)
		s.add(shape, lower)
	}
	return s
}
