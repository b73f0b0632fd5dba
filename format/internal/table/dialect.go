// Package table reads and writes CSV and TSV: a matrix, or a long table with one row for each entry.
package table

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/format/internal/text"
)

// Limits on a table, and on how much of it decides how it is read.
const (
	maxRowBytes = 256 << 20
	sampleRows  = 200
	sampleCells = 1 << 13
)

// row is a record, with the text from its start onward.
type row struct {
	cells []string
	text.Text
}

func (r row) errorf(format string, args ...any) error {
	r.Line++
	return r.Errorf(format, args...)
}

// table is a file whose delimiter is known. A space stands for any run of blanks.
type table struct {
	file      *storage.File
	delimiter byte
	mark      byte
	sample    []row
}

// Read reads a long table if opts names its axes, and else a matrix.
func Read(ctx context.Context, f *storage.File, opts array.Options) (array.Contents, error) {
	all, err := text.Decode(f, f.Bytes)
	if err != nil {
		return array.Contents{}, err
	}
	if strings.Contains(all.Rest[:min(len(all.Rest), 1<<10)], "\x00") {
		return array.Contents{}, errors.New("this is not UTF-8 text; a raw binary file needs --shape and --dtype")
	}
	t, err := detect(all)
	if err != nil {
		return array.Contents{}, err
	}
	t.file = f
	if opts.Axes == nil && opts.Value == "" {
		opts.Axes = ownAxes(t.sample[0].cells)
	}
	if opts.Axes != nil || opts.Value != "" {
		return t.readLong(ctx, opts)
	}
	return t.readMatrix(ctx, opts)
}

// detect picks the delimiter that splits most rows and leaves most of their text in numbers. To count cells would favour
// a decimal comma, which splits a number off the end of a row of labels.
func detect(all text.Text) (best *table, err error) {
	delimiters := "\t;|, "
	if ahead := all; len(all.Rest) > 5 && strings.EqualFold(all.Rest[:4], "sep=") && strings.Contains(delimiters, all.Rest[4:5]) {
		ahead.Next()
		all, delimiters = ahead, all.Rest[4:5]
	}
	most := -1.0
	for i, delimiter := range []byte(delimiters) {
		last := i == len(delimiters)-1
		if last && best != nil || !last && !strings.Contains(all.Rest[:min(len(all.Rest), 1<<20)], string(delimiter)) {
			continue
		}
		t, split, cells, numberBytes := &table{delimiter: delimiter}, 0, 0, 0
		err = t.eachRow(all, func(r row) error {
			for _, cell := range r.cells[:min(len(r.cells), sampleCells)] {
				if kind := kindOf(cell); kind == numeric || kind == missing {
					numberBytes += len(cell) + 1
				}
			}
			split, cells = split+min(len(r.cells)-1, 1), cells+len(r.cells)
			t.sample = append(t.sample, row{slices.Clone(r.cells), r.Text})
			if len(t.sample) == sampleRows || cells > sampleCells && split >= 12 {
				return io.EOF
			}
			return nil
		})
		if perRow := float64(numberBytes) / float64(len(t.sample)); err == nil && (last || 2*split >= len(t.sample)) && perRow > most {
			best, most = t, perRow
		}
	}
	if best == nil && err == nil {
		err = errors.New("the table has no rows")
	}
	if best != nil {
		err = nil
	}
	return best, err
}

// eachRow visits the rows that are not blank or comments, until visit returns io.EOF. It reuses the cells.
func (t *table) eachRow(rest text.Text, visit func(row) error) (err error) {
	for r := (row{}); rest.Rest != "" && err == nil; {
		r.Text = rest
		line := rest.Next()
		switch {
		case len(line) > maxRowBytes:
			return rest.Errorf("it is past the limit of 256 MB")
		case strings.Trim(line, " ") == "" || line[0] == '#' && (len(line) == 1 || line[1] == ' '):
			continue
		case strings.Contains(line, `"`):
			r.cells, rest, err = t.splitQuoted(r.Text)
		case t.delimiter == ' ':
			r.cells = slices.AppendSeq(r.cells[:0], strings.FieldsSeq(line))
		default:
			r.cells = r.cells[:0]
			for end := strings.IndexByte(line, t.delimiter); end >= 0; end = strings.IndexByte(line, t.delimiter) {
				r.cells, line = append(r.cells, line[:end]), line[end+1:]
			}
			r.cells = append(r.cells, line)
		}
		if err == nil && len(r.cells) > 0 {
			err = visit(r)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

var readers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// splitQuoted reads one record, which may take several lines, and returns the text after it.
func (t *table) splitQuoted(from text.Text) (cells []string, rest text.Text, err error) {
	buffered := readers.Get().(*bufio.Reader)
	defer readers.Put(buffered)
	buffered.Reset(strings.NewReader(from.Rest[:min(len(from.Rest), maxRowBytes)]))
	r := csv.NewReader(buffered)
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = rune(t.delimiter), true, t.delimiter != '\t'
	cells, err = r.Read()
	record := from.Rest[:r.InputOffset()]
	return cells, text.Text{Rest: from.Rest[len(record):], Line: from.Line + strings.Count(record, "\n")}, err
}

// chooseMark sets the decimal mark from the first value that can be read in only one way.
func (t *table) chooseMark(ctx context.Context, body text.Text, columns []int, given string) error {
	t.mark = '.'
	switch {
	case given == "." || given == ",":
		t.mark = given[0]
		return nil
	case given != "":
		return fmt.Errorf("the decimal mark must be . or , and not %q", given)
	}
	hasCommas := strings.Contains(body.Rest, ",") && (t.delimiter != ',' || strings.Contains(body.Rest, `"`))
	if !hasCommas && (t.delimiter != ';' || !strings.Contains(body.Rest, ".")) {
		return nil
	}
	var doubt error
	err := t.eachRow(body, func(r row) error {
		for _, j := range columns {
			if j >= len(r.cells) || !strings.ContainsAny(r.cells[j], ".,") {
				continue
			}
			_, withPoint := parseCell(r.cells[j], '.')
			_, withComma := parseCell(r.cells[j], ',')
			if withPoint != withComma {
				if doubt = nil; withComma {
					t.mark = ','
				}
				return io.EOF
			}
			if doubt == nil && kindOf(r.cells[j]) == numeric && (t.delimiter == ';' || strings.Contains(r.cells[j], ",")) {
				doubt = r.errorf("%q could have a decimal mark or a separator of thousands; give --decimal . or --decimal ,", r.cells[j])
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return doubt
}

// value reads the cell in column j.
func (t *table) value(r row, j int) (float64, error) {
	value, ok := parseCell(r.cells[j], t.mark)
	if ok {
		return value, nil
	}
	if kindOf(r.cells[j]) == numeric {
		return 0, r.errorf("%.40q in column %d does not have the table's decimal mark, %q", r.cells[j], j+1, t.mark)
	}
	return 0, r.errorf("%.40q in column %d is not a number", r.cells[j], j+1)
}

// checkWidth refuses a row that has too few cells, or something past the last column.
func checkWidth(r row, width int) error {
	if len(r.cells) < width || slices.ContainsFunc(r.cells[width:], func(cell string) bool { return !isBlank(cell) }) {
		return r.errorf("it has %d cells, but the table has %d columns", len(r.cells), width)
	}
	return nil
}

// withoutFooter drops what spreadsheets leave at the end: rows of empty cells, and a row of totals.
func (t *table) withoutFooter(body text.Text) text.Text {
	for totals := false; body.Rest != ""; {
		start := strings.LastIndexByte(strings.TrimSuffix(body.Rest, "\n"), '\n') + 1
		const padding = " \t\r\n\",;|"
		first, _, _ := strings.Cut(strings.Trim(body.Rest[start:], padding), string(t.delimiter))
		first = strings.ToLower(strings.Trim(first, padding+":"))
		isTotal := !totals && (first == "total" || first == "grand total")
		if first != "" && !isTotal || t.repeats(first) {
			break
		}
		body.Rest, totals = body.Rest[:start], totals || isTotal
	}
	return body
}

// repeats reports whether several rows have a label, which is then an ordinary one.
func (t *table) repeats(name string) bool {
	rows := 0
	for _, r := range t.sample {
		if name != "" && strings.EqualFold(strings.TrimSpace(r.cells[0]), name) {
			rows++
		}
	}
	return rows > 1
}
