// Package mat reads MATLAB's files of versions 4, 5, 7 and 7.3, and writes versions 5 and 7.3.
package mat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/sparse"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/format/internal/toolbox"
	"github.com/tensift/tensift/tensor"
)

const (
	headerSize  = 128
	longestName = 4 << 10
	// mcos is what an instance of a classdef holds. Its layout is not documented.
	mcos = "a MATLAB object, such as a table or string (save its numbers as an array)"
)

var errDamaged = errors.New("damaged file: a variable's parts do not agree")

// Read lists the arrays of a file, with those inside structs, cells and objects under their MATLAB names.
func Read(ctx context.Context, f *storage.File, opts array.Options) (array.Contents, error) {
	c, meta := &catalog{file: f, wanted: opts.Var}, array.Meta{SampleAxis: -1}
	var err error
	switch mark := string(f.Bytes[min(len(f.Bytes), headerSize-4):min(len(f.Bytes), headerSize)]); {
	case slices.Contains(f.Bytes[:min(len(f.Bytes), 4)], 0):
		meta.Format, err = "mat v4", c.readV4(ctx)
	case mark == "\x00\x01IM" || mark == "\x01\x00MI":
		meta.Format, err = "mat v5", c.readV5(ctx, mark[2] == 'M')
	case mark == "\x00\x02IM" || mark == "\x02\x00MI":
		meta.Format, err = "mat v7.3", c.readV73(ctx)
	case bytes.HasPrefix(f.Bytes, []byte("# ")):
		err = errors.New("this is Octave's text format; save it with save -v7")
	default:
		err = errors.New("not a MAT file, or a truncated one")
	}
	return array.Contents{Entries: c.entries, Meta: meta}, err
}

// catalog collects a file's arrays.
type catalog struct {
	file    *storage.File
	wanted  string
	entries []array.Entry
	visited int
}

// visit counts a variable, a field or a cell against the limits.
func (c *catalog) visit(ctx context.Context, name string, depth int) error {
	switch c.visited++; {
	case depth > array.MaxNesting:
		return array.ErrNesting
	case c.visited > array.MaxArrays:
		return array.ErrArrays
	case len(name) > longestName:
		return fmt.Errorf("a name is past the limit of %d bytes", longestName)
	}
	return ctx.Err()
}

// skips reports whether a struct or cell can stay unopened, because another variable was asked for.
func (c *catalog) skips(name string) bool {
	if c.wanted == "" || strings.HasPrefix(c.wanted, name) {
		return false
	}
	c.add(array.Entry{Name: name, Holds: "a struct or cell"})
	return true
}

func (c *catalog) add(e array.Entry) { c.entries = append(c.entries, e) }

// endStruct follows the fields of a struct or object, which begin at the entry first.
func (c *catalog) endStruct(ctx context.Context, name string, first int) {
	if whole, ok := toolbox.Recognize(ctx, c.file, name, c.entries[first:]); ok {
		c.entries = slices.Insert(c.entries, first, whole)
	}
}

func cellName(name string, i int) string { return fmt.Sprintf("%s{%d}", name, i+1) }

func fieldName(name string, i, count int, field string) string {
	if count == 1 {
		return name + "." + field
	}
	return fmt.Sprintf("%s(%d).%s", name, i+1, field)
}

// view serves column-major bytes as an entry, whose type may be wider than the one they are stored in.
func (c *catalog) view(e array.Entry, raw tensor.Raw) (tensor.Source, error) {
	raw.Shape, raw.Strides = e.Shape, tensor.FortranStrides(e.Shape, raw.Type)
	src, err := c.file.View(raw)
	if err != nil {
		return nil, err
	}
	return array.Retyped(src, e.Type), nil
}

// fromColumns returns a sparse matrix from MATLAB's form: each entry's row and value, and where each column starts.
func (c *catalog) fromColumns(ctx context.Context, e array.Entry, rows, starts, values []float64) (tensor.Source, error) {
	height, width := e.Shape[0], e.Shape[1]
	if len(starts) <= width || starts[0] != 0 || !slices.IsSorted(starts[:width+1]) || !below(starts[width], min(len(rows), len(values))+1) {
		return nil, errDamaged
	}
	items, err := sparse.Alloc(c.file, int(starts[width]))
	if err != nil {
		return nil, err
	}
	column := 0
	for i := range items {
		for starts[column+1] <= float64(i) {
			column++
		}
		if !below(rows[i], height) {
			return nil, errDamaged
		}
		items[i] = sparse.Item{Position: column*height + int(rows[i]), Value: values[i]}
	}
	return columnMajor(ctx, e, items)
}

func columnMajor(ctx context.Context, e array.Entry, items []sparse.Item) (tensor.Source, error) {
	src, err := sparse.Summed(ctx, []int{e.Shape[1], e.Shape[0]}, e.Type, items)
	if err != nil {
		return nil, err
	}
	return tensor.Reversed(src), nil
}

// below reports whether value is a whole number from 0 to end-1.
func below(value float64, end int) bool {
	return value >= 0 && value < float64(end) && value == math.Trunc(value)
}

// numbers copies all the entries that raw's bytes hold.
func numbers(ctx context.Context, raw tensor.Raw) ([]float64, error) {
	raw.Shape = []int{len(raw.Bytes) / raw.Type.Size()}
	loaded, err := array.Entry{Shape: raw.Shape, Load: func(context.Context) (tensor.Source, error) { return raw.Source() }}.Dense(ctx)
	if err != nil {
		return nil, err
	}
	return loaded.Data, nil
}

// class is one of MATLAB's numeric classes.
type class struct {
	name          string
	code, element uint32 // in version 5, of an array and of a data element
	dtype         tensor.DType
}

var classes = []class{
	{"double", 6, 9, tensor.Float64}, {"single", 7, 7, tensor.Float32},
	{"int8", 8, 1, tensor.Int8}, {"uint8", 9, 2, tensor.Uint8}, {"int16", 10, 3, tensor.Int16}, {"uint16", 11, 4, tensor.Uint16},
	{"int32", 12, 5, tensor.Int32}, {"uint32", 13, 6, tensor.Uint32}, {"int64", 14, 12, tensor.Int64}, {"uint64", 15, 13, tensor.Uint64},
	{"logical", 9, 2, tensor.Bool},
}

func findClass(match func(class) bool) (class, bool) {
	i := slices.IndexFunc(classes, match)
	return classes[max(i, 0)], i >= 0
}
