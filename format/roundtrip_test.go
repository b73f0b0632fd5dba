package format

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/testtool"
	"github.com/tensift/tensift/tensor"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got the error %v, want one line with %q", err, cause)
	}
}

func needHDF5(t testing.TB) {
	if CheckAll("x.h5") != nil {
		testtool.Missing(t, "libhdf5")
	}
}

// pattern is the tensor that testdata/peers.py also makes. Every type can hold it.
func pattern(shape ...int) *tensor.Dense[float64] {
	d := tensor.New[float64](shape...)
	for i := range d.Data {
		d.Data[i] = float64(i * 7 % 101)
	}
	return d
}

func save(t testing.TB, path string, src tensor.Source, meta Meta) string {
	t.Helper()
	batch := output.NewBatch()
	defer batch.Discard()
	must(t, Write(t.Context(), batch, path, src, meta))
	must(t, batch.Commit())
	return path
}

func open(t testing.TB, path string, opts Options) *Input {
	t.Helper()
	in, err := Open(t.Context(), path, opts)
	must(t, err)
	t.Cleanup(func() { must(t, in.Close()) })
	return in
}

func create(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func same(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}

// agrees compares two sources whole, in random blocks, and in random gathers.
func agrees(t *testing.T, got, want tensor.Source) {
	t.Helper()
	shape, rng := want.Layout().Shape, rand.New(rand.NewPCG(1, 2))
	if !slices.Equal(got.Layout().Shape, shape) {
		t.Fatalf("the shape is %v, want %v", got.Layout().Shape, shape)
	}
	for trial := range 6 {
		b, positions := tensor.Whole(slices.Clone(shape)), make([]int, 30)
		for k := 0; k < len(shape) && trial > 0; k++ {
			b.Start[k] = rng.IntN(shape[k])
			b.Shape[k] = 1 + rng.IntN(shape[k]-b.Start[k])
		}
		for i := range positions {
			positions[i] = rng.IntN(tensor.Len(shape))
		}
		var values [2][]float64
		for i, src := range []tensor.Source{got, want} {
			values[i] = make([]float64, b.Len()+len(positions))
			must(t, tensor.ReadInto(src, b, values[i]))
			must(t, src.Gather(t.Context(), tensor.Scattered(positions, values[i][b.Len():])))
		}
		if !same(values[0], values[1]) {
			t.Fatalf("block %v starts %v, want %v", b, values[0][:12], values[1][:12])
		}
	}
}

func TestEveryTypeComesBackFromEveryFormat(t *testing.T) {
	for _, extension := range []string{".npy", ".npz", ".mat", ".h5", ".tif", ".csv", ".tsv", ""} {
		t.Run(extension, func(t *testing.T) {
			if extension == ".h5" {
				needHDF5(t)
			}
			for dtype := tensor.Float64; dtype < tensor.Bool; dtype++ {
				for _, src := range []tensor.Source{
					pattern(4, 5, 6), pattern(2, 7, 5, 3), tensor.Transpose(pattern(4, 5, 6), []int{2, 1, 0}), tensor.Transpose(pattern(4, 5, 6), []int{1, 2, 0}),
				} {
					in := open(t, save(t, filepath.Join(t.TempDir(), "x"+extension), As(src, dtype), Meta{Depth: dtype}), Options{})
					agrees(t, in.Source, src)
					if got := in.Source.Layout().Type; got != dtype && in.Meta.Format != "table" && dtype != tensor.Float16 {
						t.Errorf("%v came back as %v", dtype, got)
					}
				}
			}
		})
	}
}

func TestLargeArraysChangeOrderInTiles(t *testing.T) {
	x := pattern(130, 90, 170)
	in := open(t, save(t, filepath.Join(t.TempDir(), "x.mat"), x, Meta{}), Options{})
	agrees(t, in.Source, x)
	if in.Meta.SampleAxis != 2 {
		t.Errorf("the samples of a .mat lie along axis %d", in.Meta.SampleAxis)
	}
}

func TestSeveralArraysComeBack(t *testing.T) {
	for _, name := range []string{"m.npz", "m.mat", "m.h5"} {
		if name == "m.h5" {
			needHDF5(t)
		}
		path, batch := filepath.Join(t.TempDir(), name), output.NewBatch()
		must(t, WriteAll(t.Context(), batch, path, []Named{
			{Name: "core", Source: pattern(2, 2)}, {Name: "other", Source: pattern(3, 2)},
			{Name: "version", Source: &tensor.Dense[int64]{Data: []int64{7}}}, {Name: "empty", Source: tensor.New[float64](0, 0)},
		}))
		must(t, batch.Commit())
		in := open(t, path, Options{Var: "core"})
		for name, want := range map[string][]float64{"core": {0, 7, 14, 21}, "version": {7}, "empty": {}} {
			if got, err := in.Load(t.Context(), name); err != nil || !slices.Equal(got.Data, want) {
				t.Errorf("%s of %s is %v, %v", name, path, got, err)
			}
		}
		_, err := in.Input(t.Context(), "")
		wantError(t, err, "--var: core (2×2 float64), other (3×2 float64)")
		_, err = in.Input(t.Context(), "cor")
		wantError(t, err, `no array named "cor"`)
	}
}

func TestImageFoldersKeepNamesOrderAndRange(t *testing.T) {
	x := pattern(3, 4, 5)
	x.Data[0], x.Data[1], x.Data[2] = -9.4, 300, 1.6
	meta := Meta{Images: true, Depth: tensor.Uint8, Signed: true, Labels: [][]string{{"s2/2.pgm", "s2/10.jpg", "s10/1.png"}}}
	folder := save(t, filepath.Join(t.TempDir(), "frames"), x, meta)
	save(t, folder, x, meta) // a command can be run again
	for _, stray := range []string{"README", "s2/._1.png"} {
		must(t, os.WriteFile(filepath.Join(folder, stray), []byte("stray"), 0o600))
	}
	wantError(t, Check(folder, x.Shape, meta), `holds "README"`)
	in := open(t, folder, Options{})
	x.Data[0], x.Data[1], x.Data[2] = 9, 255, 2
	agrees(t, in.Source, x)
	if !slices.Equal(in.Meta.Labels[0], []string{"s2/2.pgm", "s2/10.png", "s10/1.png"}) {
		t.Errorf("the names are %q", in.Meta.Labels[0])
	}
	save(t, filepath.Join(folder, "s2", "1.png"), pattern(2, 2), Meta{Depth: tensor.Uint8})
	_, err := Open(t.Context(), folder, Options{})
	wantError(t, err, `"s2/1.png" is 2×2 uint8`)
}

func TestStackGrows(t *testing.T) {
	path, batch := filepath.Join(t.TempDir(), "x.npy"), output.NewBatch()
	stack, err := CreateStack(batch, path, []int{1, 2})
	must(t, err)
	for _, value := range pattern(1200).Data {
		must(t, stack.Append([]byte{byte(value), byte(int(value+7) % 101)}))
	}
	must(t, stack.Finish())
	must(t, batch.Commit())
	got, err := open(t, path, Options{}).Load(t.Context(), "")
	if err != nil || !slices.Equal(got.Shape, []int{1200, 1, 2}) || got.At(1199, 0, 0) != 1199*7%101 {
		t.Errorf("got shape %v and %v", got.Shape, err)
	}
}
