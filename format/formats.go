package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensift/tensift/format/images"
	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/envi"
	"github.com/tensift/tensift/format/internal/hdf5"
	"github.com/tensift/tensift/format/internal/mat"
	"github.com/tensift/tensift/format/internal/npy"
	"github.com/tensift/tensift/format/internal/raw"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/format/internal/table"
	"github.com/tensift/tensift/format/internal/tiff"
	"github.com/tensift/tensift/format/internal/tns"
	"github.com/tensift/tensift/tensor"
)

type writeFunc func(context.Context, *os.File, tensor.Source, Meta) error

// codec is one row of the table of formats. A format that cannot be written has neither writer.
type codec struct {
	name       string
	extensions []string
	// signatures are the ways in which a file can start.
	signatures []string
	read       func(context.Context, *storage.File, Options) (array.Contents, error)
	write      writeFunc
	writeAll   func(context.Context, *os.File, []Named) error
	// check, if there is one, reports why an array could not be written.
	check func(shape []int, meta Meta) error
}

func codecs() []codec {
	return []codec{
		{name: "npy", extensions: []string{".npy"}, signatures: []string{npy.Magic}, read: npy.Read, write: plainly(npy.Write)},
		{name: "npz", extensions: []string{".npz"}, signatures: []string{"PK\x03\x04"}, read: npy.ReadArchive, writeAll: npy.WriteArchive},
		{name: "mat", extensions: []string{".mat"}, signatures: []string{"MATLAB 5.0", "MATLAB 7."}, read: mat.Read, writeAll: mat.Write, check: mat.Check},
		{name: "hdf5", extensions: []string{".h5", ".hdf5"}, signatures: []string{hdf5.Signature}, read: hdf5.Read, writeAll: hdf5.Write, check: hdf5.Check},
		{name: "tiff", extensions: []string{".tif", ".tiff"}, signatures: tiff.Signatures(), read: tiff.Read, write: plainly(tiff.Write)},
		{name: "image", extensions: []string{".png"}, read: images.ReadImage, write: images.WriteImage, check: images.CheckImage},
		{name: "image", extensions: images.Extensions(), read: images.ReadImage},
		{name: "table", extensions: []string{".csv"}, read: table.Read, write: delimited(',')},
		{name: "table", extensions: []string{".tsv", ".tab", ".txt"}, read: table.Read, write: delimited('\t')},
		{name: "tns", extensions: []string{".tns"}, read: tns.Read},
		{name: "envi", extensions: []string{".hdr"}, read: envi.Read},
	}
}

// plainly adapts the writer of a format that has no place for labels.
func plainly(write func(context.Context, io.Writer, tensor.Source) error) writeFunc {
	return func(ctx context.Context, file *os.File, src tensor.Source, _ Meta) error {
		return write(ctx, file, src)
	}
}

func delimited(delimiter byte) writeFunc {
	return func(ctx context.Context, file *os.File, src tensor.Source, meta Meta) error {
		return table.Write(ctx, file, src, meta, delimiter)
	}
}

func byExtension(path string) (codec, bool) {
	for _, c := range codecs() {
		if slices.Contains(c.extensions, strings.ToLower(filepath.Ext(path))) {
			return c, true
		}
	}
	return codec{}, false
}

// detect goes by a file's signature, then by its extension, then by what lies beside it and by the options.
func detect(f *storage.File, opts Options) (codec, error) {
	switch {
	case f.Bytes == nil:
		return codec{name: "images", read: images.ReadFolder}, nil
	case len(f.Bytes) == 0:
		return codec{}, errors.New("the file is empty")
	}
	named, isNamed := byExtension(f.Path)
	if !isNamed && (opts.Shape != nil || opts.DType != "") {
		return codec{name: "raw", read: raw.Read}, nil
	}
	for _, c := range codecs() {
		if slices.ContainsFunc(c.signatures, func(s string) bool { return bytes.HasPrefix(f.Bytes, []byte(s)) }) {
			return c, nil
		}
	}
	switch {
	case isNamed:
		return named, nil
	case envi.HeaderOf(f.Path) != "":
		return codec{name: "envi", read: envi.Read}, nil
	case forTable(opts):
		return codec{name: "table", read: table.Read}, nil
	}
	return codec{}, ErrUnknown
}

// checkOptions refuses an option that the format would ignore.
func (c codec) checkOptions(opts Options) error {
	if c.name != "raw" && (opts.Shape != nil || opts.DType != "") {
		return fmt.Errorf("--shape and --dtype are for raw binary files, and this is %s", c.name)
	}
	if c.name != "table" && forTable(opts) {
		return fmt.Errorf("--axes, --value, --decimal, --header-rows and --label-columns are for tables, and this is %s", c.name)
	}
	return nil
}

func forTable(opts Options) bool {
	return opts.Axes != nil || opts.Value != "" || opts.Decimal != "" || opts.HeaderRows != nil || opts.LabelColumns != nil
}

// ErrUnknown reports a file that is in none of the formats.
var ErrUnknown = errors.New("unknown format: the formats are .npy, .npz, .mat, HDF5, TIFF, images, .csv, .tsv, .tns and ENVI, and raw binary with --shape and --dtype; video files go to tensift video")
