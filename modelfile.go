package tensift

import (
	"context"
	"fmt"
	"slices"

	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/tensor"
)

const (
	formatVersion = 1
	// longestIdentity is the longest uncompressed axis whose identity factor is written out.
	longestIdentity = 4096
)

// profileNames names the arrays of robust.Noise.Profiles.
var profileNames = []string{"slice_scales", "slice_units", "slice_baselines"}

func integers(values ...int) tensor.Source {
	d := tensor.New[int64](len(values))
	for i, value := range values {
		d.Data[i] = int64(value)
	}
	return d
}

func integer(value int) tensor.Source { return &tensor.Dense[int64]{Data: []int64{int64(value)}} }

func floats(values []float64, shape ...int) tensor.Source {
	return &tensor.Dense[float64]{Shape: shape, Data: values}
}

// identity returns the factor of an uncompressed axis. A long one is boolean, or it would be most of the file.
func identity(size int) tensor.Source {
	ones := tensor.New[uint8](size, size)
	for i := range size {
		ones.Data[i*size+i] = 1
	}
	if size > 512 {
		return format.As(ones, tensor.Bool)
	}
	return format.As(ones, tensor.Float64)
}

// Arrays returns the contents of the model's file, for format.WriteAll. docs/model-file.md describes them.
func (m *Model) Arrays() []format.Named {
	arrays := []format.Named{{Name: "core", Source: m.Tucker.Core}}
	add := func(name string, src tensor.Source) { arrays = append(arrays, format.Named{Name: name, Source: src}) }
	for k, factor := range m.Tucker.Factors {
		stored := floats(factor.Data, factor.Rows, factor.Cols)
		if size := m.Tucker.Core.Shape[k]; factor.IsZero() && size <= longestIdentity {
			stored = identity(size)
		}
		add(fmt.Sprint("factor_", k), stored)
	}
	order, counts := slices.Concat(m.Axes...), make([]int, len(m.Axes))
	add("shape", integers(tensor.Permute(m.Shape, order)...))
	if !slices.IsSorted(order) {
		add("axis_order", integers(tensor.Inverse(order)...))
	}
	for k, axes := range m.Axes {
		counts[k] = len(axes)
	}
	add("axis_counts", integers(counts...))
	add("sample_axis", integer(m.SampleAxis))
	add("format_version", integer(formatVersion))
	add("noise_level", floats([]float64{m.Noise.Level}))
	add("signal_level", floats([]float64{m.Noise.Signal}))
	for i, p := range m.Noise.Profiles() {
		values := slices.Concat(*p...)
		add(profileNames[i], floats(values, len(values)))
	}
	if slices.ContainsFunc(m.labelKeys, func(key int) bool { return key != 0 }) {
		add("label_keys", integers(m.labelKeys...))
	}
	if m.CUR != nil {
		for _, array := range m.CUR.Arrays() {
			add(array.Name, array.Source)
		}
	}
	return arrays
}

// Save writes the model to an .npz or .mat file, whole or not at all.
func (m *Model) Save(ctx context.Context, path string) error {
	batch := output.NewBatch()
	defer batch.Discard()
	if err := format.WriteAll(ctx, batch, path, m.Arrays()); err != nil {
		return err
	}
	return batch.Commit()
}
