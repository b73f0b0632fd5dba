package npy

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// Read maps the array of an .npy file.
func Read(_ context.Context, f *storage.File, _ array.Options) (array.Contents, error) {
	h, err := readHeader(bytes.NewReader(f.Bytes))
	h.Load = func(context.Context) (tensor.Source, error) { return f.View(h.raw(f.Bytes[h.length:])) }
	return array.Contents{Entries: []array.Entry{h.Entry}}, err
}

// Write writes an .npy file, in Fortran order if src is stored so.
func Write(ctx context.Context, w io.Writer, src tensor.Source) error {
	layout := src.Layout()
	stored, order := tensor.Stored(src)
	slices.Reverse(order)
	fortran := len(order) > 1 && slices.IsSorted(order)
	if fortran {
		src = stored
	}
	if _, err := w.Write(Header(layout.Shape, layout.Type, fortran)); err != nil {
		return err
	}
	return array.Write(ctx, w, src)
}
