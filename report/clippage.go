package report

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

// Write writes the page, once the frames that the summary counts have been added. It stays under 10 MB.
func (c *Clip) Write(ctx context.Context, w io.Writer, s *video.Summary) error {
	v, err := c.view(ctx, s)
	if err != nil {
		return err
	}
	background, err := c.background(ctx, s.Shape)
	if err != nil {
		return err
	}
	tracking, residuals := c.residuals(s.Colours)
	curve, factors := c.components(background)
	p := page{
		Title: title(c.Title), Version: tensift.Version, Verdict: string(s.Verdict), Meaning: meaning(s.Verdict), Reason: s.Reason,
		Facts: []fact{
			{"Frames", fmt.Sprint(s.Frames), fmt.Sprintf("of %d × %d pixels", s.Width, s.Height)},
			{"Rank", fmt.Sprint(s.Rank), "along time, in any one window"},
			{"Noise", fmt.Sprintf("%.2g", s.Noise), "grey levels"},
			{"Foreground", human.Percent(s.Foreground), "of all pixels"},
			method(s.Method, s.Seconds),
		},
		Views: []*view{v}, Charts: []chart{tracking, curve, residuals}, Factors: factors,
	}
	return p.write(w)
}

func (c *Clip) view(ctx context.Context, s *video.Summary) (*view, error) {
	f, share := frames(s.Frames, s.Shape), func(i int) float64 { return 100 * float64(s.FrameForeground[i]) }
	v := f.newView("frame", c.plane)
	v.Parts = [3]string{"Input", "Background (low rank)", "Foreground (sparse)"}
	v.Scores = scoreChart("frame", "foreground, %", s.Frames, share)
	v.Scores.Cover, v.Scores.Note = []number{0}, "The frames with the most foreground, each from another moment."
	for _, busy := range c.busiest {
		v.Worst = append(v.Worst, score{Index: busy.index, Score: number(share(busy.index))})
	}
	wanted := slices.Clone(c.busiest)
	for _, i := range coarseToFine(len(c.even)) {
		if !slices.Contains(wanted, c.even[i]) {
			wanted = append(wanted, c.even[i])
		}
	}

	canvas, painted, scratch := c.plane.canvas(), make([]slice, len(wanted)), parallel.NewScratch[[3]tensor.Buffer](ctx)
	canvas.bytes = true
	err := parallel.For(ctx, len(wanted), func(worker, i int) error {
		painted[i] = canvas.paint(wanted[i].parts(scratch.Of(worker)))
		painted[i].Index = wanted[i].index
		return nil
	})
	v.fill(painted, sliceBytes)
	v.finish(s.Frames, f.thinning(c.plane))
	return v, err
}

// parts returns the frame, its background and, where the mask is set, their difference.
func (s *still) parts(buffers *[3]tensor.Buffer) (p parts) {
	for i := range p {
		p[i] = buffers[i].Take(len(s.input))
	}
	kernel.Widen(p[0], s.input)
	kernel.Widen(p[1], s.background)
	clear(p[2])
	colours := len(s.input) / len(s.mask)
	for pixel, set := range s.mask {
		for i := pixel * colours; set != 0 && i < (pixel+1)*colours; i++ {
			p[2][i] = p[0][i] - p[1][i] + 0.01 // never zero, so that the whole mask shows
		}
	}
	return p
}

// residuals plots samples of the kept frames' residuals: frame by frame, and all together.
func (c *Clip) residuals(colours int) (tracking, histogram chart) {
	var all residuals
	var line series
	rng := random.New(0, 0)
	for _, s := range c.even {
		sum, count := 0.0, 0.0
		for _, i := range random.Subset(rng, len(s.input), residualEntries/len(c.even)) {
			size, foreground := math.Abs(float64(s.input[i])-float64(s.background[i])), s.mask[i/colours] != 0
			if !foreground {
				sum, count = sum+size, count+1
			}
			if size > 0 {
				size += rng.Float64() - 0.5 // whole numbers would leave the narrow bins empty
			}
			all.add(size, foreground)
		}
		line.add(s.index, sum/count)
	}
	return chart{
		Title: "Convergence", X: scale{Name: "frame", Whole: true}, Y: scale{Name: "grey levels"}, Series: []series{line}, Cover: []number{0},
		Note: "The mean residual outside the foreground. It stays level while the background keeps up with the scene.",
	}, all.chart("background", "foreground")
}

// background returns the SVD of the kept backgrounds, since each window of a clip has a model of its own.
func (c *Clip) background(ctx context.Context, s video.Shape) (Fit, error) {
	rows, columns := len(c.plane.indices[1]), len(c.plane.indices[2])
	step := ints.CeilDiv(max(rows, columns), factorSide)
	kept := [][]int{tensor.Count(len(c.even)), every(rows, step), every(columns, step), tensor.Count(s.Colours)}
	x := &tensor.Dense[uint8]{Shape: lengths(kept)}
	entries := positions(kept[1:], []int{columns * s.Colours, s.Colours, 1})
	for _, frame := range c.even {
		x.Data = append(x.Data, tensor.Permute(frame.background, entries)...)
	}
	result, err := tensift.Fit(progress.With(ctx, nil), x, tensift.Options{
		Method: "hosvd", Sequential: true, MergeAxes: []int{1, 2, 3}, Rank: []int{min(len(c.even), len(entries), mostColumns)},
	})
	return Fit{Result: result, Meta: frames(len(c.even), s).Meta}, err
}

// components plots the share of a background that each of its components holds, and shows those that matter.
func (c *Clip) components(background Fit) (chart, []factor) {
	const negligible = 0.005 // about what rounding to 8 bits leaves
	core, matter := tensor.Unfold(background.Model.Tucker.Core, 0), 1
	var curve series
	for r, total := 0, kernel.Dot(core.Data, core.Data); r < core.Rows; r++ {
		share := math.Sqrt(kernel.Dot(core.Row(r), core.Row(r)) / total)
		if curve.add(r, max(share, 1e-6)); share > negligible {
			matter = r + 1
		}
	}
	factors := background.factors(matter)
	factors[0].Title, factors[1].Title = "Weights of the background's components", "The components"
	factors[0].Note, factors[1].Note = "", ""
	for _, line := range factors[0].Series {
		for i := range line.X {
			line.X[i] *= number(c.step)
		}
	}
	return chart{
		Title: "Rank curve", X: scale{Name: "component", Whole: true}, Y: scale{Name: "share of the background", Log: true}, Series: []series{curve},
		Note: "The singular values of the whole clip's background. After the first, they come from changes of light or scene.",
	}, factors
}
