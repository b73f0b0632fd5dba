package mat

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/inflate"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// Types of data elements, classes of arrays, and an array's flags.
const (
	miInt8       = 1
	miInt32      = 5
	miUint32     = 6
	miMatrix     = 14
	miCompressed = 15

	mxCell   = 1
	mxStruct = 2
	mxObject = 3
	mxChar   = 4
	mxSparse = 5
	mxOpaque = 17

	flagLogical = 0x200
	flagComplex = 0x800
)

// elements reads data elements one after another. After an error it yields only empty ones.
type elements struct {
	data      []byte
	bigEndian bool
	err       error
}

func (r *elements) word(data []byte, i int) uint32 {
	if len(data) < 4*i+4 {
		r.err = cmp.Or(r.err, storage.ErrTruncated)
		return 0
	}
	return byteOrder(r.bigEndian).Uint32(data[4*i:])
}

func (r *elements) next() (kind uint32, body []byte) {
	kind, size, start := r.word(r.data, 0), int(r.word(r.data, 1)), 8
	if kind>>16 != 0 { // a small element keeps its size and data in the tag
		kind, size, start = kind&0xffff, int(kind>>16), 4
	}
	if r.err != nil || start+size > len(r.data) {
		r.err = cmp.Or(r.err, storage.ErrTruncated)
		return 0, nil
	}
	end := start + size
	if body = r.data[start:end]; kind != miCompressed {
		end = min((end+7)/8*8, len(r.data))
	}
	r.data = r.data[end:]
	return kind, body
}

func (r *elements) numeric() tensor.Raw {
	kind, body := r.next()
	stored, ok := findClass(func(c class) bool { return c.element == kind })
	if !ok {
		r.err = cmp.Or(r.err, errDamaged)
	}
	return tensor.Raw{Bytes: body, Type: stored.dtype, BigEndian: r.bigEndian}
}

// matrix is an array whose flags, shape and name have been read.
type matrix struct {
	elements
	array.Entry
	class uint32
}

func readMatrix(body []byte, bigEndian bool) matrix {
	m := matrix{elements: elements{data: body, bigEndian: bigEndian}}
	_, part := m.next()
	flags := m.word(part, 0)
	if m.class = flags & 0xff; m.class != mxOpaque {
		_, part = m.next()
		for k := range min(len(part)/4, tensor.MaxOrder+1) {
			m.Shape = append(m.Shape, int(m.word(part, k)))
		}
	}
	_, part = m.next()
	m.Name = string(part)
	numeric, ok := findClass(func(c class) bool { return c.code == m.class })
	switch m.Type = numeric.dtype; {
	case m.class == mxChar:
		m.Holds = array.Text
	case m.class == mxOpaque || !ok && m.class != mxSparse && !m.isContainer():
		m.Holds = mcos
	case flags&flagComplex != 0:
		m.Holds = array.Complex
	case flags&flagLogical != 0:
		m.Type = tensor.Bool
	}
	return m
}

func (m *matrix) isContainer() bool {
	return m.class == mxCell || m.class == mxStruct || m.class == mxObject
}

func (c *catalog) readV5(ctx context.Context, bigEndian bool) error {
	for r := (elements{data: c.file.Bytes[headerSize:], bigEndian: bigEndian}); len(r.data) > 0; {
		kind, body := r.next()
		switch {
		case r.err != nil:
		case kind == miMatrix:
			r.err = c.addMatrix(ctx, readMatrix(body, bigEndian), 0)
		case kind == miCompressed:
			r.err = c.addCompressed(ctx, body, bigEndian)
		default:
			return errDamaged
		}
		if r.err != nil {
			return r.err
		}
	}
	return nil
}

// addCompressed decompresses only the start of a numeric array, and leaves the rest until it is loaded.
func (c *catalog) addCompressed(ctx context.Context, stream []byte, bigEndian bool) error {
	start, r := inflate.Peek(stream, 512), elements{bigEndian: bigEndian}
	kind, size := r.word(start, 0), int(r.word(start, 1))
	if r.err != nil || kind != miMatrix {
		return cmp.Or(r.err, errDamaged)
	}
	expand := func(ctx context.Context) (matrix, error) {
		data, err := c.file.Inflate(ctx, stream, 8+size, inflate.Zlib)
		if err != nil {
			return matrix{}, err
		}
		return readMatrix(data[8:], bigEndian), nil
	}
	m := readMatrix(start[8:], bigEndian)
	if m.err == nil && m.isContainer() && c.skips(m.Name) {
		return nil
	}
	if m.err != nil || m.isContainer() {
		whole, err := expand(ctx)
		if err != nil {
			return err
		}
		return c.addMatrix(ctx, whole, 0)
	}
	m.Load = func(ctx context.Context) (tensor.Source, error) {
		whole, err := expand(ctx)
		if err != nil {
			return nil, err
		}
		return c.load(ctx, whole)
	}
	return c.addMatrix(ctx, m, 0)
}

func (c *catalog) addMatrix(ctx context.Context, m matrix, depth int) error {
	if err := cmp.Or(m.err, c.visit(ctx, m.Name, depth)); err != nil || m.Name == "" { // MATLAB's own workspace has no name
		return err
	}
	if m.isContainer() {
		return c.addContents(ctx, m, depth)
	}
	if m.Load == nil {
		m.Load = func(ctx context.Context) (tensor.Source, error) { return c.load(ctx, m) }
	}
	c.add(m.Entry)
	return nil
}

func (c *catalog) addContents(ctx context.Context, m matrix, depth int) error {
	if tensor.CheckShape(m.Shape) != nil {
		return nil
	}
	addNext := func(name string) error {
		kind, body := m.next()
		if m.err != nil || kind != miMatrix {
			return cmp.Or(m.err, errDamaged)
		}
		inner := matrix{Entry: array.Entry{Shape: []int{0, 0}}}
		if len(body) > 0 {
			inner = readMatrix(body, m.bigEndian)
		}
		inner.Name = name
		return c.addMatrix(ctx, inner, depth+1)
	}
	count, first, fields := tensor.Len(m.Shape), len(c.entries), m.fields()
	for i := 0; i < count && m.class == mxCell; i++ {
		if err := addNext(cellName(m.Name, i)); err != nil {
			return err
		}
	}
	for i := 0; i < count && len(fields) > 0; i++ {
		for _, field := range fields {
			if err := addNext(fieldName(m.Name, i, count, field)); err != nil {
				return err
			}
		}
	}
	c.endStruct(ctx, m.Name, first)
	return m.err
}

func (m *matrix) fields() (names []string) {
	if m.class == mxCell {
		return nil
	}
	if m.class == mxObject {
		m.next() // the name of its class
	}
	_, part := m.next()
	length := int(m.word(part, 0))
	_, part = m.next()
	for padded := range slices.Chunk(part, max(length, 1)) {
		name, _, _ := bytes.Cut(padded, []byte{0})
		if names = append(names, string(name)); len(names) > array.MaxArrays {
			break
		}
	}
	return names
}

func (c *catalog) load(ctx context.Context, m matrix) (tensor.Source, error) {
	if m.class != mxSparse {
		raw := m.numeric()
		if m.err != nil {
			return nil, m.err
		}
		return c.view(m.Entry, raw)
	}
	var parts [3][]float64 // rows, starts of columns, values
	for i := range parts {
		raw := m.numeric()
		if m.err != nil || len(m.Shape) != 2 {
			return nil, cmp.Or(m.err, errDamaged)
		}
		// MATLAB writes the values of a logical matrix as single bytes, but calls them doubles.
		if i == 2 && m.Type == tensor.Bool && len(parts[1]) > 0 && float64(len(raw.Bytes)/raw.Type.Size()) < slices.Max(parts[1]) {
			raw.Type = tensor.Bool
		}
		parts[i], m.err = numbers(ctx, raw)
	}
	if m.err != nil {
		return nil, m.err
	}
	return c.fromColumns(ctx, m.Entry, parts[0], parts[1], parts[2])
}
