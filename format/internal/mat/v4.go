package mat

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/sparse"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// readV4 reads matrices that each have five words (type, rows, columns, complex, length of the name), a name and data.
// The type's decimal digits give the byte order, 0, the precision and the kind of matrix.
func (c *catalog) readV4(ctx context.Context) error {
	const headerSize, text, sparseKind = 20, 1, 2
	precisions := []tensor.DType{tensor.Float64, tensor.Float32, tensor.Int32, tensor.Int16, tensor.Uint16, tensor.Uint8}
	for data := c.file.Bytes; len(data) > 0; {
		if len(data) < headerSize {
			return storage.ErrTruncated
		}
		bigEndian := binary.LittleEndian.Uint32(data) >= 1000
		word := func(i int) int { return int(byteOrder(bigEndian).Uint32(data[4*i:])) }
		digits, rows, columns, parts, nameLength := word(0), word(1), word(2), word(3)+1, word(4)
		if bigEndian {
			digits -= 1000
		}
		if digits < 0 || digits/10 >= len(precisions) || digits%10 > sparseKind || parts > 2 {
			return errors.New("not a MAT file, or one with VAX or Cray numbers")
		}
		raw := tensor.Raw{Type: precisions[digits/10], BigEndian: bigEndian}
		size := float64(rows) * float64(columns) * float64(parts*raw.Type.Size())
		if data = data[headerSize:]; float64(nameLength)+size > float64(len(data)) {
			return storage.ErrTruncated
		}
		e := array.Entry{Name: string(bytes.TrimRight(data[:nameLength], "\x00")), Shape: []int{rows, columns}}
		if err := c.visit(ctx, e.Name, 0); err != nil {
			return err
		}
		raw.Bytes, data = data[nameLength:][:int(size)], data[nameLength+int(size):]
		switch {
		case digits%10 == text:
			e.Holds = array.Text
		case parts == 2 || digits%10 == sparseKind && columns == 4:
			e.Holds = array.Complex
		case digits%10 == sparseKind:
			if err := c.sparseV4(ctx, &e, raw); err != nil {
				return err
			}
		default:
			if raw.Type == tensor.Float32 {
				e.Type = raw.Type
			}
			e.Load = func(context.Context) (tensor.Source, error) { return c.view(e, raw) }
		}
		c.add(e)
	}
	return nil
}

// sparseV4 reads columns of row numbers, column numbers and values. Their last row gives the shape.
func (c *catalog) sparseV4(ctx context.Context, e *array.Entry, raw tensor.Raw) error {
	table, err := numbers(ctx, raw)
	if err != nil {
		return err
	}
	n := e.Shape[0]
	if n == 0 || e.Shape[1] != 3 || !below(table[n-1], 1<<31) || !below(table[2*n-1], 1<<31) {
		return errDamaged
	}
	height, width := int(table[n-1]), int(table[2*n-1])
	e.Shape = []int{height, width}
	e.Load = func(ctx context.Context) (tensor.Source, error) {
		items := make([]sparse.Item, n-1)
		for i := range items {
			row, column := table[i]-1, table[n+i]-1
			if !below(row, height) || !below(column, width) {
				return nil, errDamaged
			}
			items[i] = sparse.Item{Position: int(column)*height + int(row), Value: table[2*n+i]}
		}
		return columnMajor(ctx, *e, items)
	}
	return nil
}

func byteOrder(bigEndian bool) binary.ByteOrder {
	if bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}
