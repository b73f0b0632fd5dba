package format

import (
	"context"
	"os"

	"github.com/tensift/tensift/format/images"
	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/npy"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/format/internal/tiff"
	"github.com/tensift/tensift/tensor"
)

// codec is one row of the table of formats. A format that cannot be written has neither writer.
type codec struct {
	name       string
	extensions []string
	// signatures are the ways in which a file can start.
	signatures []string
	read       func(context.Context, *storage.File, Options) (array.Contents, error)
	write      func(context.Context, *os.File, tensor.Source, Meta) error
	writeAll   func(context.Context, *os.File, []Named) error
	// check, if there is one, reports why write could not hold an array.
	check func(shape []int, meta Meta) error
}

func codecs() []codec {
	return []codec{
		{name: "npy", extensions: []string{".npy"}, signatures: []string{npy.Magic}, read: npy.Read,
			write: func(ctx context.Context, f *os.File, src tensor.Source, _ Meta) error { return npy.Write(ctx, f, src) }},
		{name: "tiff", extensions: []string{".tif", ".tiff", ".btf"}, signatures: tiff.Signatures(), read: tiff.Read,
			write: func(ctx context.Context, f *os.File, src tensor.Source, _ Meta) error { return tiff.Write(ctx, f, src) }},
		{name: "image", extensions: []string{".png"}, read: images.ReadImage, write: images.WriteImage, check: images.CheckImage},
		{name: "image", extensions: images.Extensions(), read: images.ReadImage},
		{name: "npz", extensions: []string{".npz"}, signatures: []string{"PK\x03\x04"}, read: npy.ReadArchive,
			writeAll: func(ctx context.Context, f *os.File, arrays []Named) error { return npy.WriteArchive(ctx, f, arrays) }},
	}
}
