// Package sparse serves a list of entries as a tensor, without making it dense.
package sparse

import (
	"context"
	"sort"
	"unsafe"

	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// Item is one listed entry.
type Item struct {
	Position int
	Value    float64
}

// Alloc returns room for n items that lasts until f is closed.
func Alloc(f *storage.File, n int) ([]Item, error) {
	data, err := f.Alloc(n * int(unsafe.Sizeof(Item{})))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*Item)(unsafe.Pointer(unsafe.SliceData(data))), n), nil
}

// FromRows turns rows of a code for each axis and a value into items, in place. index gives the index of a code.
func FromRows(rows []float64, shape []int, index func(axis, code int) int) []Item {
	width := len(shape) + 1
	items := unsafe.Slice((*Item)(unsafe.Pointer(unsafe.SliceData(rows))), len(rows)/width)
	for i := range items {
		row, position := rows[i*width:][:width], 0
		for k, size := range shape {
			position = position*size + index(k, int(row[k]))
		}
		items[i] = Item{position, row[width-1]}
	}
	return items
}

// Tensor is a tensor.Source whose Items are in order of position, with no position twice.
type Tensor struct {
	Shape []int
	Type  tensor.DType
	Items []Item
	// Absent is the value of every entry that is not listed.
	Absent float64
}

// Summed returns the tensor in which items at one position add up, and absent entries are zero. It reorders items.
func Summed(ctx context.Context, shape []int, t tensor.DType, items []Item) (*Tensor, error) {
	if err := Sort(ctx, items, tensor.Len(shape)); err != nil {
		return nil, err
	}
	kept := 0
	for _, item := range items {
		if kept > 0 && items[kept-1].Position == item.Position {
			items[kept-1].Value += item.Value
		} else {
			items[kept] = item
			kept++
		}
	}
	return &Tensor{Shape: shape, Type: t, Items: items[:kept]}, nil
}

// Layout implements tensor.Source.
func (t *Tensor) Layout() tensor.Layout { return tensor.Layout{Shape: t.Shape, Type: t.Type} }

// from drops the items before a position. It is quick when they are few.
func from(items []Item, position int) []Item {
	reach := 1
	for reach < len(items) && items[reach].Position < position {
		reach *= 4
	}
	return items[sort.Search(min(reach, len(items)), func(i int) bool { return items[i].Position >= position }):]
}

// Read implements tensor.Source.
func (t *Tensor) Read(b tensor.Block, buf []float64) ([]float64, error) {
	values, items := buf[:b.Len()], t.Items
	for i := range values {
		values[i] = t.Absent
	}
	for run := range b.Runs(tensor.Strides(t.Shape)) {
		if run.Step == 1 {
			for items = from(items, run.Offset); len(items) > 0 && items[0].Position < run.Offset+run.Len; items = items[1:] {
				values[run.At+items[0].Position-run.Offset] = items[0].Value
			}
			continue
		}
		for i := range run.Len {
			position := run.Offset + i*run.Step
			if items = from(items, position); len(items) > 0 && items[0].Position == position {
				values[run.At+i] = items[0].Value
			}
		}
	}
	return values, nil
}

// Gather implements tensor.Source.
func (t *Tensor) Gather(ctx context.Context, picks ...tensor.Pick) error {
	return GatherEach(ctx, picks, func(position int) float64 {
		if i := sort.Search(len(t.Items), func(i int) bool { return t.Items[i].Position >= position }); i < len(t.Items) && t.Items[i].Position == position {
			return t.Items[i].Value
		}
		return t.Absent
	})
}

// GatherEach fills picks, on all threads, from a function of the position.
func GatherEach(ctx context.Context, picks []tensor.Pick, at func(position int) float64) error {
	for _, p := range picks {
		err := parallel.Ranges(ctx, len(p.Rows)*len(p.Cols), 1<<11, func(_, from, to int) error {
			for i := from; i < to; i++ {
				p.Dst[i] = at(p.Rows[i/len(p.Cols)] + p.Cols[i%len(p.Cols)])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
