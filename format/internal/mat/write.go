package mat

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/hdf5"
	"github.com/tensift/tensift/tensor"
)

// largestV5 is the most bytes that MATLAB reads of one variable in version 5, less room for the variable's header.
const largestV5 = math.MaxInt32 - 1<<10

// Check reports, before any work is done, whether an array of this shape needs libhdf5 and lacks it.
func Check(shape []int, meta array.Meta) error {
	if tensor.Len(shape)*meta.Depth.Size() > largestV5 {
		return hdf5.Check(shape, meta)
	}
	return nil
}

// Write writes version 5, uncompressed, or version 7.3 if an array is too large for that. A vector becomes a row.
func Write(ctx context.Context, file *os.File, arrays []array.Named) error {
	if slices.ContainsFunc(arrays, func(a array.Named) bool {
		layout := a.Source.Layout()
		return layout.Len()*classOf(layout.Type).dtype.Size() > largestV5
	}) {
		return writeV73(ctx, file, arrays)
	}
	pending := header("5.0", 1)
	for _, a := range arrays {
		layout := a.Source.Layout()
		c := classOf(layout.Type)
		flags, size := c.code, layout.Len()*c.dtype.Size()
		if c.dtype == tensor.Bool {
			flags |= flagLogical
		}
		var dimensions []byte
		for _, length := range matlabShape(layout.Shape) {
			dimensions = binary.LittleEndian.AppendUint32(dimensions, uint32(length))
		}
		start := appendElement(nil, miUint32, binary.LittleEndian.AppendUint64(nil, uint64(flags)))
		start = appendElement(appendElement(start, miInt32, dimensions), miInt8, []byte(a.Name))
		start = appendTag(start, c.element, size)
		pending = append(appendTag(pending, miMatrix, len(start)+size+padding(size)), start...)
		if _, err := file.Write(pending); err != nil {
			return err
		}
		if err := array.Write(ctx, file, tensor.Reversed(array.Retyped(a.Source, c.dtype))); err != nil {
			return err
		}
		pending = make([]byte, padding(size))
	}
	_, err := file.Write(pending)
	return err
}

func classOf(t tensor.DType) class {
	if t == tensor.Float16 {
		t = tensor.Float32
	}
	c, _ := findClass(func(c class) bool { return c.dtype == t })
	return c
}

func matlabShape(shape []int) []int { return append([]int{1, 1}[min(len(shape), 2):], shape...) }

func header(version string, code byte) []byte {
	text := fmt.Appendf(nil, "%-116s", "MATLAB "+version+" MAT-file, written by tensift")
	return append(append(text, make([]byte, 8)...), 0, code, 'I', 'M')
}

func padding(size int) int { return -size & 7 }

func appendTag(data []byte, kind uint32, size int) []byte {
	return binary.LittleEndian.AppendUint64(data, uint64(size)<<32|uint64(kind))
}

func appendElement(data []byte, kind uint32, body []byte) []byte {
	return slices.Concat(appendTag(data, kind, len(body)), body, make([]byte, padding(len(body))))
}

func writeV73(ctx context.Context, file *os.File, arrays []array.Named) error {
	var datasets []hdf5.Dataset
	for _, a := range arrays {
		layout := a.Source.Layout()
		c := classOf(layout.Type)
		d := hdf5.Dataset{Name: a.Name, Shape: matlabShape(layout.Shape), Texts: map[string]string{attrClass: c.name}}
		if c.dtype == tensor.Bool {
			c.dtype, d.Flags = tensor.Uint8, []string{"MATLAB_int_decode"}
		}
		d.Source = tensor.Reversed(array.Retyped(a.Source, c.dtype))
		if layout.Len() == 0 { // an empty array is stored as its shape
			sizes := tensor.New[uint64](len(d.Shape))
			for k, size := range d.Shape {
				sizes.Data[k] = uint64(size)
			}
			d.Source, d.Shape, d.Flags = sizes, sizes.Shape, []string{attrEmpty}
		}
		slices.Reverse(d.Shape)
		datasets = append(datasets, d)
	}
	return hdf5.WriteDatasets(ctx, file, header("7.3", 2), datasets)
}
