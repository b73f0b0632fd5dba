// Package array holds what the readers and writers of all formats share.
package array

import (
	"context"
	"errors"

	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/tensor"
)

// Options say how to read a file. The zero value suits any file that describes itself and holds one array.
type Options struct {
	// Var names the array in a file that holds several: X, s.field, c{2} or group/dataset.
	Var string
	// Shape and DType describe a raw binary file in C order. DType is a NumPy name, such as float32 or >u2.
	Shape []int
	DType string
	// Axes and Value name the columns of a long table: one for each axis, and the one that holds the values.
	Axes  []string
	Value string
	// Decimal is a table's decimal mark, "." or ",". It is needed only where the table leaves it open.
	Decimal string
	// HeaderRows and LabelColumns, unless nil, say how many of a matrix's first rows and columns hold no data.
	HeaderRows, LabelColumns *int
}

// Meta is what a file says about its array besides the entries.
type Meta struct {
	// Format names the file's format, and Var the array within it.
	Format, Var string
	// SampleAxis is where the format's users keep their samples: the last axis in MATLAB, and the first elsewhere.
	SampleAxis int
	// AxisNames is nil, or has a name, which may be empty, for each axis.
	AxisNames []string
	// Labels is nil, or has for each axis nil or a label for each index: a table's labels, or a folder's file names.
	Labels [][]string
	// Value names the value column of a long table. It is empty for any other input.
	Value string
	// Images reports a stack of images: frames × height × width, and then channels if there are several.
	Images bool
	// Depth is the input's stored type. It sets the range of written images.
	Depth tensor.DType
	// Signed marks a difference, such as a sparse part. An image shows its magnitude.
	Signed bool
}

// LabelsOf returns the labels along an axis, or nil unless there are as many as size.
func (m Meta) LabelsOf(axis, size int) []string {
	if axis < len(m.Labels) && len(m.Labels[axis]) == size {
		return m.Labels[axis]
	}
	return nil
}

// Entry is one of a file's arrays, not yet read.
type Entry struct {
	Name  string
	Shape []int
	Type  tensor.DType
	// Holds is empty for real numbers. Otherwise it says what the entry holds instead, such as "text".
	Holds string
	// Part marks a piece or an alias of another entry. It is read only when asked for by name.
	Part bool
	// Load needs an entry of real numbers whose shape has passed tensor.CheckShape.
	Load func(ctx context.Context) (tensor.Source, error)
}

// Dense copies the entry into memory. It may be empty.
func (e Entry) Dense(ctx context.Context) (*tensor.Dense[float64], error) {
	err := e.check()
	if errors.Is(err, tensor.ErrEmpty) {
		return tensor.New[float64](e.Shape...), nil
	}
	if err == nil {
		err = memory.Require(8*float64(tensor.Len(e.Shape)), "the array "+Printable(e.Name), "a plain array")
	}
	if err != nil {
		return nil, err
	}
	src, err := e.Load(ctx)
	if err != nil {
		return nil, err
	}
	return tensor.Load(ctx, src)
}

// What an unusable entry commonly holds.
const (
	Complex = "complex numbers"
	Text    = "text"
)

// Contents is what a reader finds in a file.
type Contents struct {
	Entries []Entry
	Meta    Meta
}

// Single returns the contents of a file that holds one unnamed array.
func Single(src tensor.Source, meta Meta) Contents {
	layout := src.Layout()
	load := func(context.Context) (tensor.Source, error) { return src, nil }
	return Contents{[]Entry{{Shape: layout.Shape, Type: layout.Type, Load: load}}, meta}
}

// Named is an array to be written beside others. It may be a scalar or empty.
type Named struct {
	Name   string
	Source tensor.Source
}
