package hdf5

import "testing"

func FuzzFilters(f *testing.F) {
	f.Add([]byte("\x02abc\xe0\x20\x02, and some more bytes to make whole words"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = unLZF(make([]byte, 44), data)
		_, _ = checkFletcher(data)
		for _, size := range []int{1, 2, 4, 8} {
			n := len(data) / size
			entries := make([]byte, n*size)
			unshuffle(entries, data[:n*size], size)
			for i, got := range entries {
				if got != data[i%size*n+i/size] {
					t.Fatalf("byte %d of entries of size %d is wrong", i, size)
				}
			}
		}
	})
}
