package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/maruel/natural"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/sparse"
	"github.com/tensift/tensift/format/internal/text"
	"github.com/tensift/tensift/tensor"
)

// long is a table with a column of labels for each axis, and a column of values.
type long struct {
	*table
	header []string
	axes   []int
	column int // of the values

	mu     sync.Mutex
	codes  []map[string]int // for each axis, in the order in which threads met the labels
	labels [][]string
}

func (t *table) readLong(ctx context.Context, opts array.Options) (contents array.Contents, err error) {
	if len(opts.Axes) < 1 || len(opts.Axes) > tensor.MaxOrder {
		return contents, fmt.Errorf("a long table needs --axes, with from 1 to %d columns", tensor.MaxOrder)
	}
	l := &long{table: t, labels: make([][]string, len(opts.Axes)), codes: newCodes(len(opts.Axes))}
	body, err := l.findColumns(opts)
	if err == nil {
		err = t.chooseMark(ctx, body, []int{l.column}, opts.Decimal)
	}
	if err != nil {
		return contents, err
	}
	rows, err := text.Grid{Width: len(l.axes) + 1, Quoted: true, Parse: l.parseRows}.Read(ctx, t.file, body)
	if err != nil {
		return contents, err
	}
	shape, indices := make([]int, len(l.axes)), make([][]int, len(l.axes))
	for k, labels := range l.labels {
		order := sortedOrder(labels)
		shape[k], indices[k], l.labels[k] = len(labels), tensor.Inverse(order), tensor.Permute(labels, order)
	}
	if err := tensor.CheckShape(shape); err != nil {
		return contents, err
	}
	items := sparse.FromRows(rows, shape, func(k, code int) int { return indices[k][code] })
	if err := sparse.Sort(ctx, items, tensor.Len(shape)); err != nil {
		return contents, err
	}
	meta := array.Meta{AxisNames: tensor.Permute(l.header, l.axes), Labels: l.labels, Value: cmp.Or(l.header[l.column], valueName)}
	return array.Single(&sparse.Tensor{Shape: shape, Items: items, Absent: math.NaN()}, meta), checkDistinct(items, shape, meta)
}

func newCodes(axes int) []map[string]int {
	codes := make([]map[string]int, axes)
	for k := range codes {
		codes[k] = map[string]int{}
	}
	return codes
}

// findColumns looks for the first row that names all the columns, and returns the rows after it.
func (l *long) findColumns(opts array.Options) (body text.Text, err error) {
	names, at, most := opts.Axes, 0, -1
	if opts.Value != "" {
		names = append(slices.Clip(names), opts.Value)
	}
	for i, r := range l.sample {
		found := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return find(r.cells, name) < 0 }))
		if score := found*sampleCells + min(len(r.cells), sampleCells-1); score > most && (found > 0 || most < sampleCells) {
			at, most = i, score
		}
		if found == len(names) {
			break
		}
	}
	for _, cell := range l.sample[at].cells {
		l.header = append(l.header, label(cell))
	}
	for len(l.header) > 1 && l.header[len(l.header)-1] == "" {
		l.header = l.header[:len(l.header)-1]
	}
	var columns []int
	for _, name := range names {
		j := find(l.header, name)
		if j < 0 {
			return body, fmt.Errorf("there is no column %q; the columns are %.40q", name, l.header[:min(len(l.header), 20)])
		}
		if slices.Contains(columns, j) || slices.Contains(l.header[j+1:], l.header[j]) {
			return body, fmt.Errorf("the column %q is named twice", name)
		}
		columns = append(columns, j)
	}
	for j, name := range l.header {
		if opts.Value == "" && name != "" && !slices.Contains(columns, j) {
			columns = append(columns, j)
		}
	}
	if len(columns) != len(opts.Axes)+1 {
		return body, errors.New("name the column of values with --value")
	}
	l.axes, l.column = columns[:len(opts.Axes)], columns[len(opts.Axes)]
	rows := l.sample[at+1:]
	if len(rows) > 0 && l.isUnits(rows[0]) {
		rows = rows[1:]
	}
	if len(rows) == 0 {
		return body, errNoNumbers
	}
	return l.withoutFooter(rows[0].Text), nil
}

// find prefers a cell that has the name's case.
func find(cells []string, name string) int {
	name = strings.TrimSpace(name)
	if j := slices.IndexFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) == name }); j >= 0 {
		return j
	}
	return slices.IndexFunc(cells, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
}

// isUnits reports a row that has no number and lacks a label.
func (l *long) isUnits(r row) bool {
	return len(r.cells) >= len(l.header) && tally(r.cells)[numeric] == 0 && slices.ContainsFunc(tensor.Permute(r.cells, l.axes), isBlank)
}

func (l *long) parseRows(piece text.Text, dst []float64) (rows int, err error) {
	known := newCodes(len(l.axes))
	var previous [tensor.MaxOrder]string
	err = l.eachRow(piece, func(r row) error {
		if !slices.ContainsFunc(r.cells, func(cell string) bool { return !isBlank(cell) }) {
			return nil
		}
		if err := checkWidth(r, len(l.header)); err != nil {
			return err
		}
		width := len(l.axes) + 1
		for k, j := range l.axes {
			name, at := strings.TrimSpace(r.cells[j]), rows*width+k
			switch name {
			case "":
				return r.errorf("the %q cell is empty", l.header[j])
			case previous[k]:
				dst[at] = dst[at-width]
				continue
			}
			code, ok := known[k][name]
			if !ok {
				code = l.code(k, name)
				known[k][name] = code
			}
			dst[at], previous[k] = float64(code), name
		}
		rows++
		dst[rows*width-1], err = l.value(r, l.column)
		return err
	})
	return rows, err
}

func (l *long) code(axis int, name string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	code, ok := l.codes[axis][name]
	if !ok {
		code, name = len(l.labels[axis]), label(name)
		l.codes[axis][name], l.labels[axis] = code, append(l.labels[axis], name)
	}
	return code
}

// sortedOrder sorts labels by value if all are numbers, and else naturally: s2 comes before s10.
func sortedOrder(labels []string) []int {
	values, numbers := make([]float64, len(labels)), true
	for i := 0; i < len(labels) && numbers; i++ {
		values[i], numbers = anyNumber(labels[i])
	}
	order := tensor.Count(len(labels))
	slices.SortFunc(order, func(a, b int) int {
		if numbers {
			return cmp.Or(cmp.Compare(values[a], values[b]), strings.Compare(labels[a], labels[b]))
		}
		return cmp.Or(natural.Compare(labels[a], labels[b]), strings.Compare(labels[a], labels[b]))
	})
	return order
}

func checkDistinct(items []sparse.Item, shape []int, meta array.Meta) error {
	for i := 1; i < len(items); i++ {
		if items[i].Position == items[i-1].Position {
			var parts []string
			for k, index := range tensor.Index(shape, items[i].Position) {
				parts = append(parts, fmt.Sprintf("%s %.40q", array.Printable(meta.AxisNames[k]), meta.Labels[k][index]))
			}
			return fmt.Errorf("several rows have %s; add the column that tells them apart to --axes, or combine them", strings.Join(parts, ", "))
		}
	}
	return nil
}
