// Package tensor holds multi-way arrays, and the one interface through which every method reads them.
//
// Axes count from 0. A position is an entry's place in C order, where the last axis varies fastest.
// A missing entry is NaN.
package tensor

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Source is a tensor that can be read in pieces, as float64, by several goroutines at once.
type Source interface {
	// Layout describes the tensor. Callers must not change its slices.
	Layout() Layout
	// Read returns the entries of a block in C order. The result is either buf[:b.Len()] or, to spare a copy,
	// the source's own storage, so callers must not change it.
	Read(b Block, buf []float64) ([]float64, error)
	// Gather fills every pick. One large batch lets a source visit each page or chunk once.
	Gather(ctx context.Context, picks ...Pick) error
}

// Layout is a tensor's shape and what a reader should know of its storage.
type Layout struct {
	Shape []int
	// Type is the stored type of the entries.
	Type DType
	// Chunk is the shape of the pieces that storage fetches whole, or nil where entries can be reached singly.
	Chunk []int
}

// Len returns the number of entries.
func (l Layout) Len() int { return Len(l.Shape) }

// Pick asks for a grid of entries: Dst[i*len(Cols)+j] receives the one at position Rows[i]+Cols[j].
// Fibres, sub-tensors and scattered entries (Cols is {0}) all take this form.
type Pick struct {
	Rows, Cols []int
	Dst        []float64
}

// Positions lists the pick's positions in the order of Dst.
func (p Pick) Positions() []int {
	positions := make([]int, 0, len(p.Rows)*len(p.Cols))
	for _, row := range p.Rows {
		for _, col := range p.Cols {
			positions = append(positions, row+col)
		}
	}
	return positions
}

// Scattered returns the pick that reads the given positions into dst.
func Scattered(positions []int, dst []float64) Pick {
	return Pick{Rows: positions, Cols: []int{0}, Dst: dst}
}

// Limits on a tensor's shape.
const (
	MaxOrder   = 32
	MaxEntries = 1 << 56
)

// ErrEmpty reports a shape with an axis of length 0.
var ErrEmpty = errors.New("the tensor is empty")

// CheckShape refuses a shape that is empty or past the limits. After it, Len cannot overflow.
func CheckShape(shape []int) error {
	if len(shape) > MaxOrder {
		return fmt.Errorf("the tensor has %d axes; the limit is %d", len(shape), MaxOrder)
	}
	if k := slices.Index(shape, 0); k >= 0 {
		return fmt.Errorf("%w: axis %d of shape %v has length 0", ErrEmpty, k, shape)
	}
	entries := 1
	for k, size := range shape {
		if size < 0 {
			return fmt.Errorf("axis %d has the negative length %d", k, size)
		}
		if size > MaxEntries/entries {
			return fmt.Errorf("shape %v is past the limit of 2^56 entries", shape)
		}
		entries *= size
	}
	return nil
}

// Len returns the number of entries in a shape.
func Len(shape []int) int {
	entries := 1
	for _, size := range shape {
		entries *= size
	}
	return entries
}

// Strides returns how far the position moves with one step along each axis.
func Strides(shape []int) []int {
	strides, step := make([]int, len(shape)), 1
	for k, size := range slices.Backward(shape) {
		strides[k] = step
		step *= size
	}
	return strides
}

// Index returns the index along each axis of the entry at a position.
func Index(shape []int, position int) []int {
	index := make([]int, len(shape))
	for k, size := range slices.Backward(shape) {
		index[k], position = position%size, position/size
	}
	return index
}

// offsetOf returns where the entry at a position lies under other strides.
func offsetOf(shape, strides []int, position int) int {
	offset := 0
	for k, size := range slices.Backward(shape) {
		offset += position % size * strides[k]
		position /= size
	}
	return offset
}

// Permute returns values[order[0]], values[order[1]], …, or nil for nil values.
func Permute[T any](values []T, order []int) []T {
	if values == nil {
		return nil
	}
	permuted := make([]T, len(order))
	for k, from := range order {
		permuted[k] = values[from]
	}
	return permuted
}

// Inverse returns the permutation that undoes order.
func Inverse(order []int) []int {
	inverse := make([]int, len(order))
	for k, from := range order {
		inverse[from] = k
	}
	return inverse
}

// Count returns 0, 1, …, n-1.
func Count(n int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	return values
}
