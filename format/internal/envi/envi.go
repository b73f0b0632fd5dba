// Package envi reads hyperspectral cubes that have an ENVI header, as lines × samples × bands.
package envi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/format/internal/text"
	"github.com/tensift/tensift/tensor"
)

const maxHeader = 16 << 20

// dataExtensions lists the usual extensions of the file beside a header.
func dataExtensions() []string {
	return []string{".img", ".dat", ".raw", ".bsq", ".bil", ".bip", ".bin", ".envi", ".cube"}
}

// beside returns the files that have one of the stems and one of the extensions, in either case.
func beside(stems, extensions []string) (paths []string) {
	for _, stem := range stems {
		for _, extension := range extensions {
			for _, path := range []string{stem + extension, stem + strings.ToUpper(extension)} {
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
					paths = append(paths, path)
					break
				}
			}
		}
	}
	return paths
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// HeaderOf returns the header that lies beside a data file, or nothing.
func HeaderOf(path string) string {
	return append(beside([]string{path, stem(path)}, []string{".hdr"}), "")[0]
}

// Read maps a cube, given its header or its data file.
func Read(_ context.Context, f *storage.File, _ array.Options) (contents array.Contents, err error) {
	headerBytes, data := f.Bytes, f.Bytes
	if strings.EqualFold(filepath.Ext(f.Path), ".hdr") {
		if f.Others = beside([]string{stem(f.Path)}, append(dataExtensions(), "")); len(f.Others) != 1 {
			return contents, fmt.Errorf("there are %d data files of the same name beside the header; give the data file as the input", len(f.Others))
		}
		data, err = f.Map(f.Others[0])
	} else {
		f.Others = []string{HeaderOf(f.Path)}
		headerBytes, err = f.Map(f.Others[0])
	}
	if err != nil {
		return contents, err
	}
	return read(f, headerBytes, data)
}

func read(f *storage.File, headerBytes, data []byte) (contents array.Contents, err error) {
	h, err := parse(f, headerBytes)
	if err != nil {
		return contents, err
	}
	raw, err := h.raw(data)
	if err != nil {
		return contents, err
	}
	src, err := f.View(raw)
	if err != nil {
		return contents, err
	}
	if ignored := h.values["data ignore value"]; ignored != "" {
		value, ok := text.Number(ignored, '.')
		if !ok {
			return contents, fmt.Errorf("the header's data ignore value, %.40q, is not a number", ignored)
		}
		if !math.IsNaN(value) {
			src = ignore(src, value)
		}
	}
	meta := array.Meta{AxisNames: []string{"line", "sample", "band"}, Labels: make([][]string, 3)}
	for _, key := range []string{"band names", "wavelength"} {
		if labels := strings.Split(h.values[key], ","); h.values[key] != "" && len(labels) == raw.Shape[2] {
			for i, label := range labels {
				labels[i] = strings.TrimSpace(label)
			}
			meta.Labels[2] = labels
		}
	}
	return array.Single(src, meta), nil
}

// header holds values by key. It keeps the first error in reading them.
type header struct {
	values map[string]string
	err    error
}

func parse(f *storage.File, data []byte) (*header, error) {
	if len(data) > maxHeader {
		return nil, errors.New("the ENVI header is past the limit of 16 MB")
	}
	t, err := text.Decode(f, data)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(strings.ToUpper(t.Rest[:min(len(t.Rest), 1<<10)]), "ENVI") {
		return nil, errors.New("the header does not start with the word ENVI")
	}
	h := &header{values: map[string]string{}}
	for t.Rest != "" {
		rest := t.Rest
		key, value, ok := strings.Cut(t.Next(), "=")
		if !ok || strings.HasPrefix(strings.TrimSpace(key), ";") {
			continue
		}
		if strings.HasPrefix(strings.TrimSpace(value), "{") { // a list may take many lines
			_, rest, _ = strings.Cut(rest, "{")
			if value, t.Rest, ok = strings.Cut(rest, "}"); !ok {
				return nil, fmt.Errorf("the header's %.40q lacks its closing brace", strings.TrimSpace(key))
			}
		} else {
			value, _, _ = strings.Cut(value, ";")
		}
		h.values[strings.Clone(strings.ToLower(strings.Join(strings.Fields(key), " ")))] = strings.Clone(strings.TrimSpace(value))
	}
	return h, nil
}

// number returns a whole number. A key is required if otherwise is negative.
func (h *header) number(key string, otherwise int) int {
	value, ok := h.values[key]
	number, err := strconv.Atoi(value)
	switch {
	case !ok && otherwise >= 0 || h.err != nil:
		return otherwise
	case !ok:
		h.err = fmt.Errorf("the ENVI header lacks %q", key)
	case err != nil || number < 0:
		h.err = fmt.Errorf("the header's %s, %.40q, is not a whole number", key, value)
	}
	return number
}

func (h *header) raw(data []byte) (raw tensor.Raw, err error) {
	const required = -1
	raw.Shape = []int{h.number("lines", required), h.number("samples", required), h.number("bands", required)}
	code, offset, compressed := h.number("data type", required), h.number("header offset", 0), h.number("file compression", 0)
	t, known := map[int]tensor.DType{
		1: tensor.Uint8, 2: tensor.Int16, 3: tensor.Int32, 4: tensor.Float32, 5: tensor.Float64,
		12: tensor.Uint16, 13: tensor.Uint32, 14: tensor.Int64, 15: tensor.Uint64,
	}[code]
	byteOrder := 0
	if t != tensor.Uint8 {
		byteOrder = h.number("byte order", required)
	}
	stored, interleaved := map[string][]int{"bsq": {2, 0, 1}, "bil": {0, 2, 1}, "bip": {0, 1, 2}}[strings.ToLower(h.values["interleave"])]
	switch {
	case h.err != nil:
		return raw, h.err
	case code == 6 || code == 9:
		return raw, errors.New("the cube holds complex numbers; only real numbers can be read")
	case !known || byteOrder > 1:
		return raw, fmt.Errorf("unknown ENVI data type %d or byte order %d", code, byteOrder)
	case !interleaved:
		return raw, fmt.Errorf("the header's interleave is %.40q; it must be bsq, bil or bip", h.values["interleave"])
	case compressed != 0 || strings.Trim(h.values["major frame offsets"]+h.values["minor frame offsets"], "0, ") != "":
		return raw, errors.New("cubes with file compression or frame offsets cannot be read")
	case offset > len(data):
		return raw, storage.ErrTruncated
	}
	raw.Bytes, raw.Type, raw.BigEndian = data[offset:], t, byteOrder == 1
	for _, stride := range tensor.Permute(tensor.Strides(tensor.Permute(raw.Shape, stored)), tensor.Inverse(stored)) {
		raw.Strides = append(raw.Strides, stride*t.Size())
	}
	return raw, nil
}
