package tensift

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// IsModel reports whether a file holds a model.
func IsModel(file *format.File) bool { return file.Has("format_version") && file.Has("core") }

// OpenModel reads a model that Save or the command line wrote.
func OpenModel(ctx context.Context, path string) (*Model, error) {
	file, err := format.OpenFile(ctx, path, format.Options{})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !IsModel(file) {
		return nil, fmt.Errorf("%s is not a model: it lacks the arrays core and format_version", path)
	}
	r := &modelReader{ctx: ctx, file: file}
	if version := r.integers("format_version", 1); r.err == nil && version[0] != formatVersion {
		return nil, fmt.Errorf("%s has model format %d, and this tensift reads format %d: upgrade it", path, version[0], formatVersion)
	}
	m := r.model()
	if r.err != nil {
		return nil, fmt.Errorf("%s is a damaged model: %w", path, r.err)
	}
	return m, nil
}

// ModelOf is the inverse of Model.Arrays, but that it leaves CUR nil. It copies the arrays.
func ModelOf(ctx context.Context, arrays map[string]tensor.Source) (*Model, error) {
	r := &modelReader{ctx: ctx, file: arraysInMemory(arrays)}
	m := r.model()
	return m, r.err
}

type arraysInMemory map[string]tensor.Source

func (a arraysInMemory) Has(name string) bool { return a[name] != nil }

func (a arraysInMemory) Load(ctx context.Context, name string) (*tensor.Dense[float64], error) {
	if !a.Has(name) {
		return nil, fmt.Errorf("the model lacks the array %s", name)
	}
	if layout := a[name].Layout(); layout.Len() == 0 {
		return tensor.New[float64](layout.Shape...), nil
	}
	return tensor.Load(ctx, a[name])
}

// modelReader keeps its first error, after which it returns zeros.
type modelReader struct {
	ctx  context.Context
	file interface {
		Has(name string) bool
		Load(ctx context.Context, name string) (*tensor.Dense[float64], error)
	}
	err error
}

func (r *modelReader) require(holds bool, name string) bool {
	if !holds && r.err == nil {
		r.err = fmt.Errorf("%s does not agree with the other arrays", name)
	}
	return r.err == nil
}

// array reads an array, which must have the given number of entries unless that is negative.
func (r *modelReader) array(name string, entries int) *tensor.Dense[float64] {
	if r.err == nil {
		array, err := r.file.Load(r.ctx, name)
		if r.err = err; err == nil && r.require(entries < 0 || len(array.Data) == entries, name) {
			return array
		}
	}
	return tensor.New[float64](min(max(entries, 0), tensor.MaxOrder))
}

func (r *modelReader) integers(name string, entries int) []int {
	values := []int{}
	for _, value := range r.array(name, entries).Data {
		r.require(value >= 0 && value <= tensor.MaxEntries && value == math.Trunc(value), name)
		values = append(values, int(value))
	}
	return values
}

func (r *modelReader) model() *Model {
	m := &Model{SampleAxis: r.integers("sample_axis", 1)[0]}
	if !r.axes(m) || !r.require(m.SampleAxis < len(m.Axes), "sample_axis") {
		return nil
	}
	shape := m.view().mergedShape()
	m.Tucker = r.tucker(shape)
	m.Noise.Level, m.Noise.Signal = r.array("noise_level", 1).Data[0], r.array("signal_level", 1).Data[0]
	r.require(m.Noise.Level > 0 && m.Noise.Signal >= 0, "noise_level")
	for i, p := range m.Noise.Profiles() {
		*p = r.perSlice(profileNames[i], shape)
	}
	if r.file.Has("label_keys") {
		m.labelKeys = r.integers("label_keys", len(m.Shape))
	}
	return m
}

func (r *modelReader) axes(m *Model) bool {
	shape := r.integers("shape", -1)
	inverse := tensor.Count(len(shape))
	if r.file.Has("axis_order") {
		inverse = r.integers("axis_order", len(shape))
	}
	if !r.require(tensor.CheckShape(shape) == nil, "shape") ||
		!r.require(slices.Equal(slices.Sorted(slices.Values(inverse)), tensor.Count(len(shape))), "axis_order") {
		return false
	}
	m.Shape = tensor.Permute(shape, inverse)
	left := tensor.Inverse(inverse)
	for _, count := range r.integers("axis_counts", -1) {
		if !r.require(count >= 1 && count <= len(left), "axis_counts") {
			return false
		}
		m.Axes, left = append(m.Axes, left[:count]), left[count:]
	}
	return r.require(len(left) == 0 && len(m.Axes) >= 2, "axis_counts")
}

func (r *modelReader) tucker(shape []int) *tucker.Model {
	model := &tucker.Model{Factors: make([]tensor.Matrix, len(shape))}
	rank := slices.Clone(shape)
	for k, size := range shape {
		factor := r.array(fmt.Sprint("factor_", k), -1)
		if len(factor.Data) > 0 && r.require(len(factor.Shape) == 2 && factor.Shape[0] == size, fmt.Sprint("factor_", k)) {
			rank[k] = factor.Shape[1]
			if rank[k] != size || !slices.Equal(factor.Data, linalg.Identity(size, size).Data) {
				model.Factors[k] = linalg.From(size, rank[k], factor.Data)
			}
		}
	}
	r.require(tensor.CheckShape(rank) == nil, "core")
	// MATLAB drops trailing axes of length 1, so the factors give the core its shape.
	model.Core = &tensor.Dense[float64]{Shape: rank, Data: r.array("core", tensor.Len(rank)).Data}
	return model
}

func (r *modelReader) perSlice(name string, shape []int) [][]float64 {
	total := 0
	for _, size := range shape {
		total += size
	}
	values, lists := r.array(name, total).Data, make([][]float64, len(shape))
	if r.require(!slices.ContainsFunc(values, func(value float64) bool { return !(value > 0) }), name) {
		for k, size := range shape {
			lists[k], values = values[:size], values[size:]
		}
	}
	return lists
}
