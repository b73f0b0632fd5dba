package mat

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/hdf5"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/testtool"
	"github.com/tensift/tensift/tensor"
)

func TestVersion73ComesBack(t *testing.T) {
	if hdf5.Check(nil, array.Meta{}) != nil {
		testtool.Missing(t, "libhdf5")
	}
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	x := &tensor.Dense[float64]{Shape: []int{2, 3}, Data: []float64{1, 2, 3, 4, 5, 6}}
	file, err := os.Create(filepath.Join(t.TempDir(), "x.mat"))
	must(err)
	must(writeV73(t.Context(), file, []array.Named{{Name: "a", Source: x}, {Name: "b", Source: tensor.New[float64](0, 0)}}))
	must(file.Close())
	f, err := storage.Open(file.Name())
	must(err)
	defer f.Close()
	contents, err := Read(t.Context(), f, array.Options{})
	must(err)
	got, err := contents.Entries[0].Dense(t.Context())
	if must(err); !slices.Equal(got.Data, x.Data) || !slices.Equal(got.Shape, x.Shape) || tensor.Len(contents.Entries[1].Shape) != 0 {
		t.Errorf("got %v of %v", got, contents.Entries)
	}
}
