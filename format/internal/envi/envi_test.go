package envi

import (
	"testing"

	"github.com/tensift/tensift/format/internal/storage"
)

func FuzzHeader(f *testing.F) {
	f.Add([]byte("ENVI\nsamples = 2\nlines = 1\nbands = 3\ndata type = 2\nbyte order = 0\ninterleave = bil\nwavelength = {1,\n2,3}"))
	f.Fuzz(func(t *testing.T, header []byte) {
		file := new(storage.File)
		defer file.Close()
		if contents, err := read(file, header, make([]byte, 64)); err == nil {
			if loaded, err := contents.Entries[0].Dense(t.Context()); err != nil || len(loaded.Data) > 64 {
				t.Errorf("64 bytes gave %v, %v", loaded, err)
			}
		}
	})
}
