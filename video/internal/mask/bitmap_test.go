package mask

import (
	"bytes"
	"testing"

	"github.com/tensift/tensift/internal/random"
)

// eachBitmap runs a test on random bitmaps, with their pixels as bytes.
func eachBitmap(density float64, test func(s Shape, b *bitmap, pixels []byte)) {
	rng := random.New(1, 0)
	for width := 1; width < 135; width++ {
		s := Shape{Height: 1 + rng.IntN(20), Width: width}
		b, pixels := newBitmap(s), make([]byte, s.Pixels())
		for i := range pixels {
			if rng.Float64() < density {
				pixels[i] = 255
				b.flip(run{y: i / width, from: i % width, to: i%width + 1})
			}
		}
		test(s, b, pixels)
	}
}

func expanded(s Shape, b *bitmap) []byte {
	pixels := make([]byte, s.Pixels())
	b.expand(pixels)
	return pixels
}

func TestDilateMatchesItsDefinition(t *testing.T) {
	eachBitmap(0.01, func(s Shape, b *bitmap, pixels []byte) {
		radius, want := s.Width%13, make([]byte, len(pixels))
		for i := range want {
			for y := max(i/s.Width-radius, 0); y <= min(i/s.Width+radius, s.Height-1); y++ {
				for x := max(i%s.Width-radius, 0); x <= min(i%s.Width+radius, s.Width-1); x++ {
					want[i] |= pixels[y*s.Width+x]
				}
			}
		}
		if b.dilate(radius); !bytes.Equal(expanded(s, b), want) {
			t.Fatalf("%+v at radius %d differs", s, radius)
		}
	})
}

func TestRegionsMatchFloodFill(t *testing.T) {
	eachBitmap(0.58, func(s Shape, b *bitmap, pixels []byte) {
		want := make([]byte, len(pixels))
		var flood func(x, y int)
		flood = func(x, y int) {
			if i := y*s.Width + x; min(x, y) >= 0 && x < s.Width && y < s.Height && pixels[i] > want[i] {
				want[i] = 255
				for _, step := range [][2]int{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
					flood(x+step[0], y+step[1])
				}
			}
		}
		seeds := newBitmap(s)
		seeds.flip(run{y: s.Height / 2, to: s.Width / 2})
		for x := range s.Width / 2 {
			flood(x, s.Height/2)
		}
		if new(regions).drop(b, seeds, func(r tally) bool { return r.marked == 0 }); !bytes.Equal(expanded(s, b), want) {
			t.Fatalf("%+v differs", s)
		}
	})
}
