// Package npy reads and writes NumPy's .npy and .npz files.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// Magic begins every .npy file.
const Magic = "\x93NUMPY"

const maxHeader = 1 << 20

// codes holds NumPy's type codes in the order of tensor's types.
var codes = []string{"f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "b1"}

type header struct {
	array.Entry
	bigEndian, fortran bool
	length             int
}

func readHeader(r io.Reader) (h header, err error) {
	var start [12]byte
	n, err := io.ReadFull(r, start[:10])
	if !strings.HasPrefix(Magic, string(start[:min(n, len(Magic))])) {
		return h, errors.New("not an .npy file: it does not start with NumPy's signature")
	}
	h.length = 10
	if version := start[6]; err == nil && version != 1 {
		if version != 2 && version != 3 {
			return h, fmt.Errorf("unknown .npy version %d", version)
		}
		h.length = 12
		_, err = io.ReadFull(r, start[10:])
	}
	if err != nil {
		return h, storage.Damaged(err)
	}
	size := binary.LittleEndian.Uint32(start[8:])
	if size > maxHeader {
		return h, fmt.Errorf("the .npy header claims %d bytes; the limit is %d", size, maxHeader)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return h, storage.Damaged(err)
	}
	h.length += len(text)
	return h, h.parse(strings.Join(strings.Fields(strings.ReplaceAll(string(text), `"`, "'")), ""))
}

// parse reads a Python dictionary from which all spaces were removed.
func (h *header) parse(dict string) error {
	if strings.Contains(dict, "'descr':[") {
		h.Holds = "records with named fields"
		return nil
	}
	descr, hasType := between(dict, "'descr':'", "'")
	shape, hasShape := between(dict, "'shape':(", ")")
	h.fortran = strings.Contains(dict, "'fortran_order':True")
	if !hasType || !hasShape || !h.fortran && !strings.Contains(dict, "'fortran_order':False") {
		return errors.New("damaged file: the .npy header lacks descr, fortran_order or shape")
	}
	for field := range strings.FieldsFuncSeq(shape, func(r rune) bool { return r == ',' }) {
		size, err := strconv.Atoi(strings.TrimSuffix(field, "L"))
		if err != nil {
			return fmt.Errorf("damaged file: the .npy header has an axis of length %.40q", field)
		}
		h.Shape = append(h.Shape, size)
	}
	var err error
	if h.Type, h.bigEndian, err = ParseType(descr); err != nil {
		h.Holds = describe(descr)
	}
	return nil
}

func between(text, before, after string) (string, bool) {
	_, rest, _ := strings.Cut(text, before)
	inside, _, ok := strings.Cut(rest, after)
	return inside, ok
}

// ParseType reads a NumPy type name or code, such as float32 or >u2. It is little-endian unless it starts with ">".
func ParseType(name string) (t tensor.DType, bigEndian bool, err error) {
	bigEndian, name = strings.HasPrefix(name, ">"), strings.TrimLeft(name, "<>|=")
	if i := slices.Index(codes, name); i >= 0 {
		return tensor.DType(i), bigEndian, nil
	}
	t, err = tensor.ParseDType(name)
	return t, bigEndian, err
}

func describe(descr string) string {
	switch {
	case strings.ContainsAny(descr, "Mm"):
		return "dates or durations"
	case strings.Contains(descr, "c"):
		return array.Complex
	case strings.ContainsAny(descr, "SU"):
		return array.Text
	case strings.Contains(descr, "O"):
		return "pickled Python objects"
	}
	return fmt.Sprintf("entries of type %.40q", descr)
}

func (h header) raw(data []byte) tensor.Raw {
	raw := tensor.Raw{Bytes: data, Type: h.Type, BigEndian: h.bigEndian, Shape: h.Shape}
	if h.fortran {
		raw.Strides = tensor.FortranStrides(h.Shape, h.Type)
	}
	return raw
}

// Header returns the start of an .npy file. Its length does not depend on the first axis, so that axis can grow.
func Header(shape []int, t tensor.DType, fortran bool) []byte {
	order, flag, sizes, room := "<", "False", "", 20
	if t.Size() == 1 {
		order = "|"
	}
	if fortran {
		flag = "True"
	}
	for k, size := range shape {
		if sizes += strconv.Itoa(size) + ", "; k == 0 {
			room -= len(sizes)
		}
	}
	text := fmt.Appendf([]byte(Magic+"\x01\x00.."), "{'descr': '%s%s', 'fortran_order': %s, 'shape': (%s), }", order, codes[t], flag, sizes)
	length := (len(text) + max(room, 0) + 64) / 64 * 64
	text = append(append(text, bytes.Repeat([]byte(" "), length-len(text)-1)...), '\n')
	binary.LittleEndian.PutUint16(text[8:], uint16(length-10))
	return text
}
