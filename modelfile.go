package tensift

import (
	"fmt"
	"slices"

	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/tensor"
)

const (
	formatVersion = 1
	// longestIdentity is the longest uncompressed axis whose identity factor is written out.
	longestIdentity = 4096
)

func integers(values ...int) tensor.Source {
	d := tensor.New[int64](len(values))
	for i, value := range values {
		d.Data[i] = int64(value)
	}
	return d
}

func integer(value int) tensor.Source { return &tensor.Dense[int64]{Data: []int64{int64(value)}} }

func matrix(m tensor.Matrix) tensor.Source {
	return &tensor.Dense[float64]{Shape: []int{m.Rows, m.Cols}, Data: m.Clone().Data}
}

// Arrays returns the contents of the model's file, for format.WriteAll.
func (m *Model) Arrays() []format.Named {
	arrays := []format.Named{{Name: "core", Source: m.Tucker.Core}}
	add := func(name string, src tensor.Source) { arrays = append(arrays, format.Named{Name: name, Source: src}) }
	for k, factor := range m.Tucker.Factors {
		if size := m.Tucker.Core.Shape[k]; factor.IsZero() && size <= longestIdentity {
			factor = linalg.Identity(size, size)
		}
		add(fmt.Sprint("factor_", k), matrix(factor))
	}
	add("shape", integers(tensor.Permute(m.Shape, slices.Concat(m.Axes...))...))
	if order := m.axisOrder(); !slices.IsSorted(order) {
		add("axis_order", integers(order...))
	}
	add("sample_axis", integer(m.SampleAxis))
	add("format_version", integer(formatVersion))
	return arrays
}
