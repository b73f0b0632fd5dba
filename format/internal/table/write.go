package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// The names of a long table's columns, where the input had none.
const valueName = "value"

func axisName(k int) string { return "axis_" + strconv.Itoa(k) }

// ownAxes returns the axes of a header that has those names, or nil.
func ownAxes(header []string) (axes []string) {
	for k := range len(header) - 1 {
		axes = append(axes, axisName(k))
	}
	if !slices.Equal(header, append(axes, valueName)) {
		return nil
	}
	return axes
}

type writer struct {
	delimiter byte
	shape     []int
	bits      int
	// labels holds quoted cells for each axis, or nil for an axis without labels.
	labels [][]string
}

// Write writes a matrix. It writes a long table, without the missing entries, if the input was one or has more axes.
func Write(ctx context.Context, out io.Writer, src tensor.Source, meta array.Meta, delimiter byte) error {
	layout := src.Layout()
	w := writer{delimiter, layout.Shape, 64, make([][]string, max(2, len(layout.Shape)))}
	if layout.Type == tensor.Float32 {
		w.bits = 32
	}
	names := make([]string, len(w.labels))
	if len(meta.Labels) == len(w.shape) {
		copy(names, meta.AxisNames)
		for k, size := range w.shape {
			w.labels[k] = w.quote(meta.LabelsOf(k, size))
		}
	}
	header, appendBlock := w.labels[1], w.appendMatrix
	if len(w.shape) > 2 || meta.Value != "" {
		for k := range w.shape {
			names[k] = cmp.Or(names[k], axisName(k))
		}
		header, appendBlock = w.quote(append(names[:len(w.shape)], cmp.Or(meta.Value, valueName))), w.appendLong
	} else if header != nil && w.labels[0] != nil {
		header = append(w.quote(names[:1]), header...)
	}
	if header != nil {
		if _, err := io.WriteString(out, strings.Join(header, string(delimiter))+"\n"); err != nil {
			return err
		}
	}
	written := 0
	return tensor.Stream(ctx, src, tensor.Consecutive(w.shape, tensor.BlockEntries/4), func(_ int, b tensor.Block, values []float64) ([]byte, error) {
		return appendBlock(make([]byte, 0, 24*len(values)), b, values), nil
	}, func(b tensor.Block, lines []byte) error {
		written += b.Len()
		progress.Report(ctx, "writing", written, layout.Len())
		_, err := out.Write(lines)
		return err
	})
}

func (w writer) quote(labels []string) (cells []string) {
	var line bytes.Buffer
	encoder := csv.NewWriter(&line)
	encoder.Comma = rune(w.delimiter)
	for _, name := range labels {
		line.Reset()
		_ = encoder.WriteAll([][]string{{output.Cell(name)}}) // a buffer takes everything
		cell := strings.TrimSuffix(line.String(), "\n")
		if strings.HasPrefix(cell, "#") || !strings.HasPrefix(cell, `"`) && strings.ContainsAny(cell, ";\t,") {
			cell = `"` + cell + `"` // so that no reader takes it for a comment, or splits a formula off it
		}
		cells = append(cells, cell)
	}
	return cells
}

func (w writer) appendNumber(line []byte, value float64) []byte {
	if value == math.Trunc(value) && math.Abs(value) < 1e15 {
		return strconv.AppendInt(line, int64(value), 10)
	}
	return strconv.AppendFloat(line, value, 'g', -1, w.bits)
}

func (w writer) appendMatrix(lines []byte, b tensor.Block, values []float64) []byte {
	start, width := append(slices.Clone(b.Start), 0, 0), append(slices.Clone(w.shape), 1, 1)[1]
	row, column := start[0], start[1]
	for _, value := range values {
		if column == 0 && w.labels[0] != nil {
			lines = append(append(lines, w.labels[0][row]...), w.delimiter)
		}
		lines = append(w.appendNumber(lines, value), w.delimiter)
		if column++; column == width {
			lines[len(lines)-1], row, column = '\n', row+1, 0
		}
	}
	return lines
}

func (w writer) appendLong(lines []byte, b tensor.Block, values []float64) []byte {
	index := slices.Clone(b.Start)
	for _, value := range values {
		if !math.IsNaN(value) {
			for k, i := range index {
				if w.labels[k] != nil {
					lines = append(lines, w.labels[k][i]...)
				} else {
					lines = strconv.AppendInt(lines, int64(i), 10)
				}
				lines = append(lines, w.delimiter)
			}
			lines = append(w.appendNumber(lines, value), '\n')
		}
		for k := len(index) - 1; k >= 0; k-- {
			if index[k]++; index[k] < w.shape[k] {
				break
			}
			index[k] = 0
		}
	}
	return lines
}
