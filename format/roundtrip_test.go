package format

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/tensor"
)

func TestSeveralArraysComeBack(t *testing.T) {
	path, batch := filepath.Join(t.TempDir(), "m.npz"), output.NewBatch()
	arrays := []Named{
		{Name: "core", Source: &tensor.Dense[float64]{Shape: []int{2, 2}, Data: []float64{1, 2, 3, 4}}},
		{Name: "version", Source: &tensor.Dense[int64]{Data: []int64{7}}},
		{Name: "empty", Source: tensor.New[float64](0, 0)},
	}
	if err := WriteAll(t.Context(), batch, path, arrays); err != nil {
		t.Fatal(err)
	}
	if err := batch.Commit(); err != nil {
		t.Fatal(err)
	}
	f, err := OpenFile(t.Context(), path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for name, want := range map[string][]float64{"core": {1, 2, 3, 4}, "version": {7}, "empty": {}} {
		if got, err := f.Load(t.Context(), name); err != nil || !slices.Equal(got.Data, want) {
			t.Errorf("%s = %v, %v", name, got, err)
		}
	}
}
