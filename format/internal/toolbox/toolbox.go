// Package toolbox reads the objects of MATLAB's Tensor Toolbox as the tensors that they stand for.
package toolbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/sparse"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

var errFields = errors.New("the fields of the Tensor Toolbox object do not agree in size")

type object struct {
	name   string
	fields []array.Entry
}

// Recognize returns the tensor of a tensor, sptensor, ktensor or ttensor whose fields are given, and marks those as
// parts. It goes by the fields, because MATLAB saves such an object as a struct when the toolbox is not installed.
func Recognize(ctx context.Context, f *storage.File, name string, fields []array.Entry) (whole array.Entry, ok bool) {
	o := object{name, fields}
	data, subs, vals, weights, core := o.field("data"), o.field("subs"), o.field("vals"), o.field("lambda"), o.field("core")
	factors, outer := o.factors()
	whole.Name = name
	switch {
	case data != nil && len(fields) == 2:
		// The size restores trailing axes of length 1, which MATLAB drops.
		if whole.Shape = o.size(ctx); whole.Shape == nil || tensor.Len(whole.Shape) != tensor.Len(data.Shape) {
			return whole, false
		}
		whole.Type, whole.Load = data.Type, func(ctx context.Context) (tensor.Source, error) { return reshape(ctx, *data, whole.Shape) }
	case subs != nil && vals != nil:
		whole.Shape = o.size(ctx)
		whole.Load = func(ctx context.Context) (tensor.Source, error) { return loadSparse(ctx, f, whole.Shape, *subs, *vals) }
	case weights != nil:
		whole.Shape, whole.Load = outer, func(ctx context.Context) (tensor.Source, error) { return loadKruskal(ctx, *weights, factors) }
	case core != nil:
		whole.Shape, whole.Load = outer, func(ctx context.Context) (tensor.Source, error) { return loadTucker(ctx, *core, factors) }
	}
	if whole.Shape == nil {
		return whole, false
	}
	for i := range fields {
		fields[i].Part = true
	}
	return whole, true
}

func (o object) field(name string) *array.Entry {
	name = o.name + "." + name
	i := slices.IndexFunc(o.fields, func(e array.Entry) bool { return e.Name == name })
	if i < 0 || o.fields[i].Holds != "" {
		return nil
	}
	return new(o.fields[i]) // a copy, since the caller moves its entries
}

// size returns the shape that the field of that name states, or nil.
func (o object) size(ctx context.Context) (shape []int) {
	e := o.field("size")
	if e == nil || tensor.CheckShape(e.Shape) != nil || tensor.Len(e.Shape) > tensor.MaxOrder {
		return nil
	}
	sizes, err := e.Dense(ctx)
	if err != nil {
		return nil
	}
	for _, size := range sizes.Data {
		if !isIndex(size, tensor.MaxEntries) {
			return nil
		}
		shape = append(shape, int(size))
	}
	return shape
}

func isIndex(value float64, size int) bool {
	return value >= 1 && value <= float64(size) && value == math.Trunc(value)
}

func (o object) factors() (factors []array.Entry, shape []int) {
	for k := range tensor.MaxOrder + 1 {
		e := o.field(fmt.Sprintf("u{%d}", k+1))
		if e == nil || len(e.Shape) != 2 {
			break
		}
		factors, shape = append(factors, *e), append(shape, e.Shape[0])
	}
	return factors, shape
}

func reshape(ctx context.Context, e array.Entry, shape []int) (tensor.Source, error) {
	src, err := e.Load(ctx)
	if err != nil {
		return nil, err
	}
	shape = slices.Clone(shape)
	slices.Reverse(shape)
	if src, err = tensor.Reshape(tensor.Reversed(src), shape); err != nil {
		return nil, err
	}
	return tensor.Reversed(src), nil
}

func loadSparse(ctx context.Context, f *storage.File, shape []int, subs, vals array.Entry) (tensor.Source, error) {
	values, err := vals.Dense(ctx)
	if err != nil {
		return nil, err
	}
	indices, err := subs.Dense(ctx)
	if err != nil {
		return nil, err
	}
	if len(indices.Data) != len(values.Data)*len(shape) || len(values.Data) > 0 && subs.Shape[0] != len(values.Data) {
		return nil, errFields
	}
	items, err := sparse.Alloc(f, len(values.Data))
	for i := range items {
		items[i].Value = values.Data[i]
		for k, index := range indices.Data[i*len(shape):][:len(shape)] {
			if !isIndex(index, shape[k]) {
				return nil, fmt.Errorf("entry %d of the sparse tensor has the index %v on an axis of length %d", i+1, index, shape[k])
			}
			items[i].Position = items[i].Position*shape[k] + int(index) - 1
		}
	}
	if err != nil {
		return nil, err
	}
	return sparse.Summed(ctx, shape, tensor.Float64, items)
}

func loadAll(ctx context.Context, entries []array.Entry) ([]*tensor.Dense[float64], error) {
	loaded := make([]*tensor.Dense[float64], len(entries))
	for i, e := range entries {
		var err error
		if loaded[i], err = e.Dense(ctx); err != nil {
			return nil, err
		}
		if len(loaded[i].Data) == 0 {
			return nil, errFields
		}
	}
	return loaded, nil
}

func loadKruskal(ctx context.Context, weights array.Entry, factors []array.Entry) (tensor.Source, error) {
	loaded, err := loadAll(ctx, append([]array.Entry{weights}, factors...))
	if err != nil {
		return nil, err
	}
	k := Kruskal{loaded[0].Data, loaded[1:]}
	if slices.ContainsFunc(factors, func(e array.Entry) bool { return e.Shape[1] != len(k.Weights) }) {
		return nil, errFields
	}
	return k, nil
}

func loadTucker(ctx context.Context, core array.Entry, factors []array.Entry) (tensor.Source, error) {
	loaded, err := loadAll(ctx, append([]array.Entry{core}, factors...))
	if err != nil {
		return nil, err
	}
	model := &tucker.Model{Core: loaded[0]}
	var rank []int
	for _, factor := range loaded[1:] {
		rank = append(rank, factor.Shape[1])
		model.Factors = append(model.Factors, linalg.From(factor.Shape[0], factor.Shape[1], factor.Data))
	}
	if !slices.Equal(rank, model.Core.Shape) {
		return nil, errFields
	}
	return model, nil
}
