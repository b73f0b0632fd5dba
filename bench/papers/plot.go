package main

import (
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// series is one labelled line.
type series struct {
	label string
	x, y  []float64
}

func (s *series) add(x, y float64) { s.x, s.y = append(s.x, x), append(s.y, y) }

// chart is a line chart. A logarithmic axis leaves out points that are not positive.
type chart struct {
	title, xLabel, yLabel string
	logX, logY            bool
	series                []series
}

// lineColour returns a colour of Okabe and Ito's set, which colour-blind readers can tell apart.
func lineColour(i int) color.Color {
	rgb := []uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0x000000, 0xe69f00, 0x56b4e9, 0x888888}[i%8]
	return color.RGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 255}
}

func newPlot(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, xLabel, yLabel
	return p
}

// logTicks labels a logarithmic axis, also where it spans less than a power of ten.
func logTicks(least, most float64) []plot.Tick {
	ticks := plot.LogTicks{Prec: -1}.Ticks(least, most)
	for i, tick := range ticks {
		if label := strconv.FormatFloat(tick.Value, 'e', 0, 64); most < 100*least && strings.ContainsAny(label[:1], "25") || tick.Label != "" {
			ticks[i].Label = strconv.FormatFloat(tick.Value, 'g', 4, 64)
		}
	}
	return ticks
}

// drawChart writes the chart to a file, whose extension (.svg or .png) chooses the format, and prints its numbers.
func (s session) drawChart(file string, c chart) error {
	p, legend := newPlot(c.title, c.xLabel, c.yLabel), plot.NewLegend()
	for axis, logarithmic := range map[*plot.Axis]bool{&p.X: c.logX, &p.Y: c.logY} {
		if logarithmic {
			axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
		}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{225}, color.Gray{225}
	p.Add(grid)
	fmt.Printf("%s, as %s: %s\n\n", c.title, c.xLabel, c.yLabel)
	for i, one := range c.series {
		var points plotter.XYs
		var cells []string
		for j, x := range one.x {
			cells = append(cells, fmt.Sprintf("%.4g: %.4g", x, one.y[j]))
			if (x > 0 || !c.logX) && (one.y[j] > 0 || !c.logY) {
				points = append(points, plotter.XY{X: x, Y: one.y[j]})
			}
		}
		fmt.Printf("- %s. %s\n", one.label, strings.Join(cells, ", "))
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return fmt.Errorf("%s: %w", one.label, err)
		}
		line.Color, line.Width, marks.Color, marks.Shape = lineColour(i), 1.3, lineColour(i), plotutil.Shape(i)
		if len(points) > 40 {
			marks.Radius = 0
		}
		p.Add(line, marks)
		legend.Add(one.label, line, marks)
	}
	fmt.Println()
	const width, height, legendWidth = 600, 300, 170
	return s.drawFigure(file, width, height, func(canvas draw.Canvas) {
		p.Draw(draw.Crop(canvas, 4, -legendWidth, 4, -4))
		legend.Top, legend.Left, legend.Padding = true, true, 3
		legend.Draw(draw.Crop(canvas, width-legendWidth+10, 0, 0, -24))
	})
}

// shares is a grid of values from 0 to 1: value[row][column] lies at x[column], y[row].
type shares struct {
	title string
	x, y  []float64
	value [][]float64
}

func (g shares) Dims() (columns, rows int) { return len(g.x), len(g.y) }
func (g shares) Z(column, row int) float64 { return g.value[row][column] }
func (g shares) X(column int) float64      { return float64(column) }
func (g shares) Y(row int) float64         { return float64(row) }

// blues runs from near white at 0 to dark blue at 1.
type blues struct{}

func (blues) Colors() (colours []color.Color) {
	for step := range 21 {
		mix := func(from, to float64) uint8 { return uint8(math.Round(from + (to-from)*float64(step)/20)) }
		colours = append(colours, color.RGBA{mix(240, 8), mix(244, 69), mix(250, 148), 255})
	}
	return colours
}

// drawShares writes the grids side by side as heat maps, and prints their numbers.
func (s session) drawShares(file, xLabel, yLabel string, grids []shares) error {
	labels := func(values []float64) (texts []string) {
		for _, value := range values {
			texts = append(texts, strconv.FormatFloat(value, 'g', 3, 64))
		}
		return texts
	}
	var plots []*plot.Plot
	for _, g := range grids {
		p, cells := newPlot(g.title, xLabel, yLabel), plotter.NewHeatMap(g, blues{})
		cells.Min, cells.Max = 0, 1
		p.Add(cells)
		p.NominalX(labels(g.x)...)
		p.NominalY(labels(g.y)...)
		plots = append(plots, p)
		fmt.Printf("%s, for %s %v\n\n", g.title, xLabel, g.x)
		for row, y := range g.y {
			fmt.Printf("- %s %v: %.2g\n", yLabel, y, g.value[row])
		}
		fmt.Println()
	}
	const side, across = 230, 3
	tiles := draw.Tiles{Cols: min(across, len(plots)), Rows: (len(plots)-1)/across + 1, PadX: 12, PadY: 12, PadLeft: 4, PadRight: 4, PadTop: 4, PadBottom: 4}
	return s.drawFigure(file, vg.Length(side*tiles.Cols), vg.Length(side*tiles.Rows), func(canvas draw.Canvas) {
		for row, line := range slices.Collect(slices.Chunk(plots, across)) {
			for column, p := range line {
				p.Draw(tiles.At(canvas, column, row))
			}
		}
	})
}

// drawFigure writes whatever paint draws on a white canvas, whose size is in points.
func (s session) drawFigure(file string, width, height vg.Length, paint func(draw.Canvas)) error {
	image, err := draw.NewFormattedCanvas(width, height, strings.TrimPrefix(filepath.Ext(file), "."))
	if err != nil {
		return err
	}
	canvas := draw.New(image)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	paint(canvas)
	out, err := os.Create(filepath.Join(s.out, file))
	if err != nil {
		return err
	}
	defer out.Close()
	if _, err := image.WriteTo(out); err != nil {
		return err
	}
	return out.Close()
}
