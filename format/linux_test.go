//go:build linux

package format

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/tensor"
)

// fetchesLastByte reports whether reading the end of a file goes to storage.
func fetchesLastByte(t *testing.T, file *os.File) bool {
	info, err := file.Stat()
	must(t, err)
	var before, after unix.Rusage
	must(t, unix.Getrusage(unix.RUSAGE_SELF, &before))
	_, err = file.ReadAt(make([]byte, 1), info.Size()-1)
	must(t, err)
	must(t, unix.Getrusage(unix.RUSAGE_SELF, &after))
	return after.Inblock > before.Inblock
}

func TestColdGatherFetchesOnlyItsPages(t *testing.T) {
	x := pattern(2000, 2000)
	path := save(t, filepath.Join(t.TempDir(), "x.npy"), x, Meta{})
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	must(t, file.Sync())
	must(t, unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
	in := open(t, path, Options{})
	if !fetchesLastByte(t, file) {
		t.Skip("this file system keeps its files in memory")
	}
	pick := tensor.Pick{Cols: []int{0, 1, 1500}, Dst: make([]float64, 300)}
	for i := range 100 {
		pick.Rows = append(pick.Rows, i*37%100*20*2000)
	}
	before := in.BytesRead()
	must(t, in.Source.Gather(t.Context(), pick))
	if fetched := in.BytesRead() - before; fetched == 0 || fetched > 500*os.Getpagesize() {
		t.Errorf("200 pages took %d bytes", fetched)
	}
	for i, position := range pick.Positions() {
		if pick.Dst[i] != x.Data[position] {
			t.Fatalf("entry %d is %v, want %v", position, pick.Dst[i], x.Data[position])
		}
	}
}

func TestClosedPipe(t *testing.T) {
	path, batch := filepath.Join(t.TempDir(), "x.npy"), output.NewBatch()
	defer batch.Discard()
	must(t, unix.Mkfifo(path, 0o600))
	go func() {
		if reader, err := os.Open(path); err == nil {
			reader.Close()
		}
	}()
	wantError(t, Write(t.Context(), batch, path, pattern(1000, 1000), Meta{}), "broken pipe")
}
