// Package tucker holds the Tucker model, which every method returns, and the least-squares methods that fit it.
package tucker

import (
	"context"
	"slices"
	"sync"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// Model is the tensor Core ×₀ Factors[0] ×₁ Factors[1] …. It is a tensor.Source.
type Model struct {
	Core *tensor.Dense[float64]
	// Factors[k] is row-major, with one row for each index of axis k and one column for each index of the core's.
	// The zero Matrix stands for the identity: that axis is not compressed.
	Factors []tensor.Matrix
}

// Shape returns the shape of the tensor that the model stands for.
func (m *Model) Shape() []int {
	shape := slices.Clone(m.Core.Shape)
	for k, factor := range m.Factors {
		if !factor.IsZero() {
			shape[k] = factor.Rows
		}
	}
	return shape
}

// Rank returns the shape of the core.
func (m *Model) Rank() []int { return slices.Clone(m.Core.Shape) }

// Clone returns a copy that shares nothing with m.
func (m *Model) Clone() *Model {
	c := &Model{m.Core.Clone(), slices.Clone(m.Factors)}
	for k, factor := range m.Factors {
		c.Factors[k] = factor.Clone()
	}
	return c
}

// Transposed returns the model whose axis k is axis order[k] of m. It shares m's factors.
func (m *Model) Transposed(order []int) *Model {
	if slices.IsSorted(order) {
		return m
	}
	return &Model{m.Core.Transposed(order), tensor.Permute(m.Factors, order)}
}

// Pick returns the model of the slices with the given indices along an axis. It may share m's storage.
func (m *Model) Pick(axis int, indices []int) *Model {
	picked := &Model{m.Core, slices.Clone(m.Factors)}
	if m.Factors[axis].IsZero() {
		picked.Core = m.Core.Pick(axis, indices)
	} else {
		picked.Factors[axis] = m.Factors[axis].PickRows(indices)
	}
	return picked
}

// ScaleSlices multiplies each slice along an axis by a number, in place.
func (m *Model) ScaleSlices(axis int, by func(i int) float64) {
	values, size, length := m.Factors[axis].Data, m.Factors[axis].Rows, m.Factors[axis].Cols
	if m.Factors[axis].IsZero() {
		values, size, length = m.Core.Data, m.Core.Shape[axis], tensor.Len(m.Core.Shape[axis+1:])
	}
	for row := range len(values) / length {
		number, slice := by(row%size), values[row*length:][:length]
		for i := range slice {
			slice[i] *= number
		}
	}
}

// Absorb moves an axis's factor into the core, which leaves that axis uncompressed.
func (m *Model) Absorb(axis int) {
	if factor := m.Factors[axis]; !factor.IsZero() {
		m.Core, m.Factors[axis] = tensor.ModeProduct(nil, m.Core, factor, axis), tensor.Matrix{}
	}
}

// Orthonormalize makes each factor's columns orthonormal, and changes the core so that the tensor stays the same.
// A factor that is wider than tall has no such form, and is absorbed.
func (m *Model) Orthonormalize() {
	for k, factor := range m.Factors {
		if factor.Rows < factor.Cols {
			m.Absorb(k)
		} else if !factor.IsZero() {
			q, r := linalg.QR(factor)
			m.Factors[k], m.Core = q, tensor.ModeProduct(nil, m.Core, r, k)
		}
	}
}

// CoreBlock returns the part of the core that a block of the tensor depends on: all of it, but for uncompressed axes.
func (m *Model) CoreBlock(b tensor.Block) tensor.Block {
	part := tensor.Whole(m.Rank())
	for k, factor := range m.Factors {
		if factor.IsZero() {
			part.Start[k], part.Shape[k] = b.Start[k], b.Shape[k]
		}
	}
	return part
}

// Block returns the model of one block of the tensor. It may share m's storage.
func (m *Model) Block(b tensor.Block) *Model {
	part := &Model{m.Core, slices.Clone(m.Factors)}
	for k, factor := range m.Factors {
		if !factor.IsZero() {
			part.Factors[k] = factor.RowRange(b.Start[k], b.Start[k]+b.Shape[k])
		}
	}
	if core := m.CoreBlock(b); core.Len() < len(m.Core.Data) {
		values, _ := m.Core.Read(core, make([]float64, core.Len())) // memory cannot fail to be read
		part.Core = &tensor.Dense[float64]{Shape: core.Shape, Data: values}
	}
	return part
}

// Expand returns the whole tensor.
func (m *Model) Expand() *tensor.Dense[float64] {
	return new(tensor.Workspace).Multiply(nil, m.Core, m.Factors)
}

var workspaces = sync.Pool{New: func() any { return new(tensor.Workspace) }}

// Layout implements tensor.Source.
func (m *Model) Layout() tensor.Layout { return tensor.Layout{Shape: m.Shape()} }

// Read implements tensor.Source. The result is always in buf.
func (m *Model) Read(b tensor.Block, buf []float64) ([]float64, error) {
	w := workspaces.Get().(*tensor.Workspace)
	defer workspaces.Put(w)
	part := m.Block(b)
	return w.Multiply(buf, part.Core, part.Factors).Data, nil
}

// Gather implements tensor.Source.
func (m *Model) Gather(ctx context.Context, picks ...tensor.Pick) error {
	for _, p := range picks {
		positions := p.Positions()
		err := parallel.Ranges(ctx, len(positions), 1<<12, func(_, from, to int) error {
			copy(p.Dst[from:to], m.contract(-1, positions[from:to]).Data)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Coefficients returns one row for the fibre along mode through each position: that fibre is Factors[mode] times the row.
func (m *Model) Coefficients(mode int, positions []int) tensor.Matrix {
	return m.contract(mode, positions)
}

// contract multiplies the core by the factor rows of each position, in every axis but free.
func (m *Model) contract(free int, positions []int) tensor.Matrix {
	// Uncompressed axes come first, since choosing a slice is free and shrinks the core.
	var whole, compressed []int
	for k, factor := range m.Factors {
		if k != free && factor.IsZero() {
			whole = append(whole, k)
		} else if k != free {
			compressed = append(compressed, k)
		}
	}
	order, width := slices.Concat(whole, compressed), 1
	if free >= 0 {
		order, width = append(order, free), m.Core.Shape[free]
	}
	core, shape := m.Transposed(order).Core.Data, m.Shape()
	strides, result := tensor.Strides(shape), linalg.New(len(positions), width)
	var buffers [3]tensor.Buffer
	var first tensor.Matrix
	// The first product is much the largest. With a core that all positions share, it is made for many at once.
	const batch = 48
	batched := len(whole) == 0 && len(compressed) > 0
	for i, position := range positions {
		left, compressed := core, compressed
		if batched {
			if k := compressed[0]; i%batch == 0 {
				rows := slices.Clone(positions[i:min(i+batch, len(positions))])
				for j := range rows {
					rows[j] = rows[j] / strides[k] % shape[k]
				}
				rest := len(core) / m.Core.Shape[k]
				first = linalg.From(len(rows), rest, buffers[2].Take(len(rows)*rest))
				linalg.Mul(first, m.Factors[k].PickRows(rows), linalg.From(m.Core.Shape[k], rest, core))
			}
			left, compressed = first.Row(i%batch), compressed[1:]
		}
		for _, k := range whole {
			rest := len(left) / shape[k]
			left = left[position/strides[k]%shape[k]*rest:][:rest]
		}
		for j, k := range compressed {
			next := buffers[j%2].Take(len(left) / m.Core.Shape[k])
			kernel.MixRows(next, m.Factors[k].Row(position/strides[k]%shape[k]), left)
			left = next
		}
		copy(result.Row(i), left)
	}
	return result
}
