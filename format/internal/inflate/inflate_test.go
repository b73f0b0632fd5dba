package inflate

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"io"
	"math/rand/v2"
	"testing"
)

func compressed(level, n int) (plain, stream []byte) {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	for len(plain) < n {
		if plain = append(plain, byte(rng.ExpFloat64()*9)); rng.IntN(9) == 0 {
			back := 1 + rng.IntN(min(len(plain), 1<<rng.IntN(16)))
			for range rng.IntN(1 << rng.IntN(10)) {
				plain = append(plain, plain[len(plain)-back])
			}
		}
	}
	var buffer bytes.Buffer
	w, _ := zlib.NewWriterLevel(&buffer, level)
	_, _ = w.Write(plain)
	w.Close()
	return plain, buffer.Bytes()
}

func TestUndoesTheStandardLibrary(t *testing.T) {
	for level := -2; level <= 9; level++ {
		for _, n := range []int{1, 40, 3000, 300000} {
			plain, stream := compressed(level, n)
			got := make([]byte, len(plain))
			if err := Zlib(t.Context(), got, stream); err != nil || !bytes.Equal(got, plain) || !bytes.HasPrefix(plain, Peek(stream, 500)) {
				t.Fatalf("level %d, %d bytes: %v", level, n, err)
			}
			if stream[len(stream)-1]++; Zlib(t.Context(), got, stream) == nil || Zlib(t.Context(), got, stream[:len(stream)/2]) == nil {
				t.Fatalf("level %d, %d bytes: damage went unseen", level, n)
			}
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, n := range []int{10, 2000} {
		_, stream := compressed(6, n)
		f.Add(stream[2:])
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		_ = Deflate(t.Context(), make([]byte, 1000), stream)
		if want, err := io.ReadAll(flate.NewReader(bytes.NewReader(stream))); err == nil {
			got := make([]byte, len(want))
			if err := Deflate(t.Context(), got, stream); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%d bytes differ: %v", len(want), err)
			}
		}
	})
}
