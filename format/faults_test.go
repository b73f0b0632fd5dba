package format

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tensift/tensift/format/internal/npy"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/tensor"
)

func TestBadInputNamesItsCause(t *testing.T) {
	header := func(shape ...int) string { return string(npy.Header(shape, tensor.Float64, false)) }
	long := Options{Axes: []string{"a", "b"}}
	for _, c := range []struct {
		name, content, cause string
		opts                 Options
	}{
		{"x.npy", "", "empty", Options{}},
		{"x.npy", header(1<<20, 1<<20), "truncated", Options{}},
		{"x.npy", header(1<<40, 1<<40), "limit of 2^56", Options{}},
		{"x.npy", header(make([]int, 33)...), "33 axes", Options{}},
		{"x.npy", strings.Replace(header(1), "f8", "c8", 1), "complex", Options{}},
		{"x.npy", strings.Replace(header(1), "f8", "U2", 1), "text", Options{}},
		{"x.npy", header(1), "for tables", long},
		{"x.bin", "1234", "--shape", Options{}},
		{"x.bin", "1234", "takes 3 bytes", Options{Shape: []int{3}, DType: "uint8"}},
		{"x.pgm", "P5 9000 9000 255\n", "claim", Options{}},
		{"x.csv", "1;1.234\n2;3\n", "--decimal", Options{}},
		{"x.csv", "1,2,3\n4,5,6\n7,8\n", "line 3: it has 2 cells", Options{}},
		{"x.csv", "n,a,b\nx,1 kg,2\ny,3 kg,4\n", `"1 kg"`, Options{}},
		{"x.csv", "oops,2,3\n4,5,7\n6,9,8\n", `"oops"`, Options{}},
		{"x.csv", "a,b\n", "no rows", Options{}},
		{"x.csv", "a,b,v\nx,1,2\nx,1,3\n", `several rows have a "x", b "1"`, long},
		{"x.csv", "a,c,v\nx,1,2\n", `no column "b"`, long},
		{"x.tns", "1 1 1 1\n1 1.5 1 1\n", "line 2", Options{}},
		{"x.tns", "sptensor\n2\n2 2\n2\n1 1 1\n", "announces 2", Options{}},
	} {
		_, err := Open(t.Context(), create(t, c.name, c.content), c.opts)
		wantError(t, err, c.cause)
	}
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	for _, name := range []string{"x.npy", "x.npz", "x.mat", "x.tif", "x.png", "x.h5"} {
		if name == "x.h5" {
			needHDF5(t)
		}
		path := save(t, filepath.Join(t.TempDir(), name), As(pattern(8, 8), tensor.Uint16), Meta{Depth: tensor.Uint16})
		info, err := os.Stat(path)
		must(t, err)
		for size := info.Size() - 1; size > 0; size -= 1 + info.Size()/300 {
			must(t, os.Truncate(path, size))
			if _, err := Open(t.Context(), path, Options{}); err == nil {
				t.Fatalf("%d of the %d bytes of %s were accepted", size, info.Size(), name)
			}
		}
	}
}

func TestFileThatShrinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot shrink")
	}
	path := save(t, filepath.Join(t.TempDir(), "x.npy"), pattern(1000, 1000), Meta{})
	in, batch := open(t, path, Options{}), output.NewBatch()
	defer batch.Discard()
	must(t, os.Truncate(path, 1000))
	errs := []error{in.Source.Gather(t.Context(), tensor.Scattered([]int{999999}, []float64{0}))}
	for _, extension := range []string{".npy", ".npz", ".mat", ".csv"} {
		errs = append(errs, Write(t.Context(), batch, path+extension, in.Source, Meta{}))
	}
	for i, err := range errs {
		if !errors.Is(err, fault.ErrMapped) {
			t.Errorf("step %d gave %v", i, err)
		}
	}
}

func TestFailedWriteLeavesEarlierOutputs(t *testing.T) {
	path, batch := create(t, "x.npy", "earlier"), output.NewBatch()
	must(t, Write(t.Context(), batch, path, pattern(3, 3), Meta{}))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, Write(ctx, batch, path+".mat", pattern(3, 3), Meta{}), "canceled")
	if full := filepath.Join(t.TempDir(), "full.npy"); runtime.GOOS == "linux" {
		must(t, os.Symlink("/dev/full", full))
		wantError(t, Write(t.Context(), batch, full, pattern(3, 3), Meta{}), "full.npy: no space left")
	}
	// Until the batch is committed, as after a kill, the earlier file is untouched.
	content, _ := os.ReadFile(path)
	batch.Discard()
	if left, _ := os.ReadDir(filepath.Dir(path)); string(content) != "earlier" || len(left) != 1 {
		t.Errorf("the file holds %q, and the folder %v", content, left)
	}
}
