package format

import (
	"context"
	"os"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/npy"
	"github.com/tensift/tensift/format/internal/storage"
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
}

func codecs() []codec {
	return []codec{
		{name: "npy", extensions: []string{".npy"}, signatures: []string{npy.Magic}, read: npy.Read,
			write: func(ctx context.Context, f *os.File, src tensor.Source, _ Meta) error { return npy.Write(ctx, f, src) }},
		{name: "npz", extensions: []string{".npz"}, signatures: []string{"PK\x03\x04"}, read: npy.ReadArchive,
			writeAll: func(ctx context.Context, f *os.File, arrays []Named) error { return npy.WriteArchive(ctx, f, arrays) }},
	}
}
