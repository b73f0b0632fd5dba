package tiff

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"golang.org/x/image/tiff/lzw"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

func TestBecomesBigTIFFPastTheLimit(t *testing.T) {
	x := &tensor.Dense[float64]{Shape: []int{2, 1, 1, 3}, Data: []float64{1, 2, 3, 4, 5, 6}}
	var file bytes.Buffer
	if err := write(t.Context(), &file, x, 100); err != nil || file.Bytes()[2] != '+' {
		t.Fatal(err)
	}
	contents, err := Read(t.Context(), &storage.File{Bytes: file.Bytes()}, array.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := contents.Entries[0].Dense(t.Context()); err != nil || !slices.Equal(got.Data, x.Data) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzCodecs(f *testing.F) {
	f.Add([]byte("\x80\x01\xe0\x40\x80\x44\x08\x0c\x06\x80\x80"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		_, _ = unpackBits(make([]byte, 50), stream), unLZW(make([]byte, 50), stream)
		if want, err := io.ReadAll(lzw.NewReader(bytes.NewReader(stream), lzw.MSB, 8)); err == nil {
			if got := make([]byte, len(want)); unLZW(got, stream) == nil && !bytes.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	})
}
