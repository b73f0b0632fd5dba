package table

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/text"
	"github.com/tensift/tensift/tensor"
)

func (t *table) readMatrix(ctx context.Context, opts array.Options) (contents array.Contents, err error) {
	f, err := findFrame(t.sample, opts)
	if err != nil {
		return contents, err
	}
	body := t.withoutFooter(f.body[0].Text)
	if err := t.chooseMark(ctx, body, f.values, opts.Decimal); err != nil {
		return contents, err
	}
	var mu sync.Mutex
	labelsByLine := map[int][]string{}
	values, err := text.Grid{Width: len(f.values), Quoted: true, Parse: func(piece text.Text, dst []float64) (int, error) {
		rows, labels, err := t.parseRows(f, piece, dst)
		mu.Lock()
		defer mu.Unlock()
		labelsByLine[piece.Line] = labels
		return rows, err
	}}.Read(ctx, t.file, body)
	if err != nil {
		return contents, err
	}
	if len(values) == 0 {
		return contents, errNoNumbers
	}
	rows := len(values) / len(f.values)
	if values = f.dropMargins(values); len(f.values) == 0 {
		return contents, errNoNumbers
	}
	meta := array.Meta{Labels: make([][]string, 2), AxisNames: []string{join(f.header, f.labels), ""}}
	for _, line := range slices.Sorted(maps.Keys(labelsByLine)) {
		meta.Labels[0] = append(meta.Labels[0], labelsByLine[line]...)
	}
	meta.Labels[1] = tensor.Permute(f.header, f.values)
	return array.Single(&tensor.Dense[float64]{Shape: []int{rows, len(f.values)}, Data: values}, meta), nil
}

func (t *table) parseRows(f frame, piece text.Text, dst []float64) (rows int, labels []string, err error) {
	err = t.eachRow(piece, func(r row) error {
		// Without labels, a row of empty cells is a row of missing values: dropping it would shift the others.
		if (f.labels != nil || len(r.cells) < f.width) && !slices.ContainsFunc(r.cells, func(cell string) bool { return !isBlank(cell) }) {
			return nil
		}
		if err := checkWidth(r, f.width); err != nil {
			return err
		}
		values := dst[rows*len(f.values):]
		for i, j := range f.values {
			var ok bool
			if values[i], ok = text.Number(r.cells[j], t.mark); !ok {
				if values[i], err = t.value(r, j); err != nil {
					return err
				}
			}
		}
		if rows++; f.labels != nil {
			labels = append(labels, join(r.cells, f.labels))
		}
		return nil
	})
	return rows, labels, err
}

// join makes one label of the cells in some columns.
func join(cells []string, columns []int) string {
	if len(columns) == 1 && cells != nil {
		return label(cells[columns[0]])
	}
	parts := tensor.Permute(cells, columns)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return label(strings.Join(parts, " "))
}

// dropMargins removes, in place, columns that have neither a name nor a value. Without a header, an inner one stays.
func (f *frame) dropMargins(values []float64) []float64 {
	width := len(f.values)
	var kept []int
	for i, j := range f.values {
		used := f.header != nil && f.header[j] != "" || slices.ContainsFunc(f.column(j), func(cell string) bool { return !isBlank(cell) })
		for at := i; at < len(values) && !used; at += width {
			used = !math.IsNaN(values[at])
		}
		for used && f.header == nil && len(kept) > 0 && kept[len(kept)-1] < i-1 {
			kept = append(kept, kept[len(kept)-1]+1)
		}
		if used {
			kept = append(kept, i)
		}
	}
	if len(kept) == width {
		return values
	}
	f.values = tensor.Permute(f.values, kept)
	narrow := values[:0]
	for row := range slices.Chunk(values, width) {
		for _, i := range kept {
			narrow = append(narrow, row[i])
		}
	}
	return narrow
}
