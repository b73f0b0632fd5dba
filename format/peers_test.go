package format

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tensift/tensift/internal/testtool"
	"github.com/tensift/tensift/tensor"
)

func run(t testing.TB, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func python(t testing.TB, verb, folder string) {
	needHDF5(t)
	run(t, testtool.Python(t, "numpy, scipy, h5py, tifffile, PIL"), "testdata/peers.py", verb, folder)
}

func TestReadsWhatPythonWrites(t *testing.T) {
	folder := t.TempDir()
	python(t, "write", folder)
	wanted, err := os.ReadDir(filepath.Join(folder, "want"))
	if err != nil || len(wanted) < 70 {
		t.Fatalf("%d files, %v", len(wanted), err)
	}
	for _, want := range wanted {
		t.Run(want.Name(), func(t *testing.T) {
			name, variable, _ := strings.Cut(strings.TrimSuffix(want.Name(), ".npy"), "@")
			got := open(t, filepath.Join(folder, name), Options{Var: strings.ReplaceAll(variable, "+", "/")})
			agrees(t, got.Source, open(t, filepath.Join(folder, "want", want.Name()), Options{}).Source)
		})
	}
}

func TestPythonReadsWhatIsWritten(t *testing.T) {
	needHDF5(t)
	folder := t.TempDir()
	for _, dtype := range []tensor.DType{tensor.Float64, tensor.Float16, tensor.Uint8, tensor.Int32} {
		for _, extension := range []string{".npy", ".npz", ".mat", ".h5", ".tif", ".csv", ""} {
			save(t, filepath.Join(folder, dtype.String()+extension), As(pattern(2, 4, 5, 3), dtype), Meta{Depth: dtype})
		}
	}
	python(t, "read", folder)
}

func TestOctaveReadsAndWrites(t *testing.T) {
	octave, folder := testtool.Program(t, "octave-cli"), t.TempDir()
	save(t, filepath.Join(folder, "x.mat"), pattern(3, 4, 5), Meta{Var: "x"})
	run(t, octave, "--norc", "--eval", "cd('"+folder+`'); load x.mat; assert(size(x), [3 4 5]); assert(x(2, 1, 3), mod(22 * 7, 101));
		s(2).c = {'text', single(x)}; m = x(:, :, 1); z = x + i; save -v7 7.mat s z; save -v6 6.mat s; save -v4 4.mat m`)
	first := tensor.New[float64](3, 4)
	for i := range first.Data {
		first.Data[i] = float64(5 * i * 7 % 101)
	}
	agrees(t, open(t, filepath.Join(folder, "7.mat"), Options{Var: "s(2).c{2}"}).Source, pattern(3, 4, 5))
	agrees(t, open(t, filepath.Join(folder, "6.mat"), Options{}).Source, pattern(3, 4, 5))
	agrees(t, open(t, filepath.Join(folder, "4.mat"), Options{}).Source, first)
	_, err := Open(t.Context(), filepath.Join(folder, "7.mat"), Options{Var: "z"})
	wantError(t, err, "complex")
	_, err = Open(t.Context(), filepath.Join(folder, "7.mat"), Options{Var: "s(2).c{1}"})
	wantError(t, err, "holds text")
}
