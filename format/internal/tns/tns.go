// Package tns reads the text tensors of FROSTT and of the Tensor Toolbox.
package tns

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/sparse"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/format/internal/text"
	"github.com/tensift/tensift/format/internal/toolbox"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/tensor"
)

type reader struct {
	text.Text
	file *storage.File
}

// Read reads a list of entries, or a Tensor Toolbox file, whose first line names its kind.
func Read(ctx context.Context, f *storage.File, _ array.Options) (array.Contents, error) {
	t, err := text.Decode(f, f.Bytes)
	if err != nil {
		return array.Contents{}, err
	}
	var src tensor.Source
	r, named := reader{t, f}, reader{t, f}
	switch kind := strings.ToLower(named.content()); kind {
	case "tensor", "matrix", "sptensor", "ktensor":
		src, err = named.readToolbox(ctx, kind)
	default:
		src, err = r.readFROSTT(ctx)
	}
	if err != nil {
		return array.Contents{}, err
	}
	return array.Single(src, array.Meta{}), nil
}

// content returns the next line that is not blank or a comment, or nothing at the end.
func (r *reader) content() string {
	for r.Rest != "" {
		line := r.Next()
		if comment := strings.IndexByte(line, '#'); comment >= 0 {
			line = line[:comment]
		}
		if line = strings.TrimSpace(line); line != "" && line[0] != '%' {
			return line
		}
	}
	return ""
}

// numbers parses a line into dst, and returns how many words it has.
func (r *reader) numbers(line string, dst []float64) (n int, err error) {
	for start, end := 0, 0; start < len(line); start = end + 1 {
		index, isIndex := 0, true
		for end = start; end < len(line) && line[end] != ' ' && line[end] != '\t'; end++ {
			index, isIndex = 10*index+int(line[end]-'0'), isIndex && line[end]-'0' <= 9
		}
		if end == start {
			continue
		}
		if n < len(dst) && isIndex && end-start < 16 {
			dst[n] = float64(index)
		} else if n < len(dst) {
			var ok bool
			if dst[n], ok = text.Number(line[start:end], '.'); !ok {
				return 0, r.Errorf("%.40q is not a number", line[start:end])
			}
		}
		n++
	}
	return n, nil
}

func (r *reader) countWords() int {
	n, _ := r.numbers(r.content(), nil)
	return n
}

// sizes reads a line of n whole numbers.
func (r *reader) sizes(n int) ([]int, error) {
	if n < 1 || n > tensor.MaxOrder {
		return nil, r.Errorf("the tensor has %d axes; it must have from 1 to %d", n, tensor.MaxOrder)
	}
	values, sizes := make([]float64, n), make([]int, n)
	found, err := r.numbers(r.content(), values)
	if err == nil && (found != n || slices.ContainsFunc(values, notWhole)) {
		err = r.Errorf("the header needs %d whole numbers here", n)
	}
	for k, value := range values {
		sizes[k] = int(value)
	}
	return sizes, err
}

func notWhole(value float64) bool {
	return !(value >= 0 && value < 1<<53) || value != math.Trunc(value)
}

// shape reads the number of axes, then as many further numbers as the first line should have, then the shape.
func (r *reader) shape(first int) (shape, further []int, err error) {
	if further, err = r.sizes(first); err == nil {
		shape, err = r.sizes(further[0])
	}
	if err != nil {
		return nil, nil, err
	}
	return shape, further[1:], tensor.CheckShape(shape)
}

func (r *reader) readFROSTT(ctx context.Context) (tensor.Source, error) {
	// Some programs put the number of axes, perhaps the number of entries, and the shape before the list.
	ahead := *r
	first, second, third := ahead.countWords(), ahead.countWords(), ahead.countWords()
	if first > 2 || third != second+1 || second < 2 {
		return r.readList(ctx, first-1, nil, nil)
	}
	shape, count, err := r.shape(first)
	if err != nil {
		return nil, err
	}
	return r.readList(ctx, len(shape), shape, count)
}

// readList reads lines of indices and a value. The shape and the number of lines are nil unless a header gave them.
func (r *reader) readList(ctx context.Context, order int, shape, count []int) (tensor.Source, error) {
	if order < 1 || order > tensor.MaxOrder {
		return nil, fmt.Errorf("each line needs from 1 to %d indices and a value, with spaces between them", tensor.MaxOrder)
	}
	width := order + 1
	rows, err := text.Grid{Width: width, Parse: func(piece text.Text, dst []float64) (rows int, _ error) {
		var row [tensor.MaxOrder + 1]float64
		p := reader{Text: piece}
		for line := p.content(); line != ""; line, rows = p.content(), rows+1 {
			switch n, err := p.numbers(line, row[:]); {
			case err != nil:
				return 0, err
			case n != width || slices.ContainsFunc(row[:order], notWhole):
				return 0, p.Errorf("%.60q is not %d whole indices and a value", line, order)
			}
			copy(dst[rows*width:], row[:width])
		}
		return rows, nil
	}}.Read(ctx, r.file, r.Text)
	if err != nil {
		return nil, err
	}
	if len(count) > 0 && count[0] != len(rows)/width {
		return nil, fmt.Errorf("truncated or damaged file: the header announces %d entries, but there are %d", count[0], len(rows)/width)
	}
	return r.toSparse(ctx, rows, order, shape)
}

// toSparse counts indices from 1, or from 0 along an axis that has a 0. With a stated shape, all axes count alike.
func (r *reader) toSparse(ctx context.Context, rows []float64, order int, stated []int) (tensor.Source, error) {
	base, shape := slices.Repeat([]int{1}, order), make([]int, order)
	for row := range slices.Chunk(rows, order+1) {
		for k, index := range row[:order] {
			base[k], shape[k] = min(base[k], int(index)), max(shape[k], int(index))
		}
	}
	for k := range shape {
		if stated != nil {
			base[k] = slices.Min(base)
		}
		if shape[k] += 1 - base[k]; stated != nil && shape[k] > stated[k] {
			return nil, fmt.Errorf("the indices of axis %d need a length of %d, but the header gives %d", k, shape[k], stated[k])
		}
	}
	copy(shape, stated)
	if err := tensor.CheckShape(shape); err != nil {
		return nil, err
	}
	return sparse.Summed(ctx, shape, tensor.Float64, sparse.FromRows(rows, shape, func(k, index int) int { return index - base[k] }))
}

func (r *reader) readToolbox(ctx context.Context, kind string) (tensor.Source, error) {
	shape, _, err := r.shape(1)
	var count []int
	if err == nil && (kind == "sptensor" || kind == "ktensor") {
		count, err = r.sizes(1)
	}
	if err != nil {
		return nil, err
	}
	if kind == "sptensor" {
		return r.readList(ctx, len(shape), shape, count)
	}
	values, err := text.Grid{Width: 1, Flowing: true, Parse: func(piece text.Text, dst []float64) (filled int, _ error) {
		p := reader{Text: piece}
		for line := p.content(); line != ""; line = p.content() {
			if kind != "ktensor" || line != "matrix" {
				n, err := p.numbers(line, dst[filled:])
				if filled += n; err != nil {
					return 0, err
				}
			}
		}
		return filled, nil
	}}.Read(ctx, r.file, r.Text)
	switch {
	case err != nil:
		return nil, err
	case kind == "ktensor":
		return kruskal(shape, count[0], values)
	case len(values) != tensor.Len(shape):
		return nil, fmt.Errorf("truncated or damaged file: shape %s needs %d values, but there are %d", human.Shape(shape), tensor.Len(shape), len(values))
	case kind == "matrix":
		return &tensor.Dense[float64]{Shape: shape, Data: values}, nil
	}
	slices.Reverse(shape)
	return tensor.Reversed(&tensor.Dense[float64]{Shape: shape, Data: values}), nil
}

// kruskal takes the weights, and then for each factor its number of axes, its shape and its rows.
func kruskal(shape []int, rank int, values []float64) (tensor.Source, error) {
	errFactors := errors.New("truncated or damaged file: the factors do not agree with the header")
	if rank < 1 || rank > len(values) {
		return nil, errFactors
	}
	k, values := toolbox.Kruskal{Weights: values[:rank]}, values[rank:]
	for _, size := range shape {
		if size > (len(values)-3)/rank || !slices.Equal(values[:3], []float64{2, float64(size), float64(rank)}) {
			return nil, errFactors
		}
		k.Factors = append(k.Factors, &tensor.Dense[float64]{Shape: []int{size, rank}, Data: values[3:][:size*rank]})
		values = values[3+size*rank:]
	}
	return k, nil
}
