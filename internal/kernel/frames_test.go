package kernel

import (
	"math/rand/v2"
	"testing"
)

// agreeBytes is agree for bytes, which may differ by slack where rounding decides.
func agreeBytes(t *testing.T, slack int, run func(rng *rand.Rand, n int) []byte) {
	t.Helper()
	for n := range 200 {
		var want []byte
		EachLevel(func(l Level) {
			got := run(rand.New(rand.NewPCG(1, uint64(n))), n)
			if l == Portable {
				want = got
			}
			for i := range want {
				if d := int(got[i]) - int(want[i]); max(d, -d) > slack {
					t.Fatalf("%v, length %d: byte %d is %d, portable gives %d", l, n, i, got[i], want[i])
				}
			}
		})
	}
}

func TestMix(t *testing.T) {
	agreeBytes(t, 1, func(rng *rand.Rand, n int) []byte {
		dst := make([]byte, n+1)
		Mix(dst[:n], [][]byte{randomBytes(rng, n), randomBytes(rng, n)}, []Weights{{1.3, 0.2, -0.5}, {0.4, 0.9, 1}}, Weights{-30, 5, 12})
		lone := randomBytes(rng, n)
		Mix(lone, [][]byte{lone}, []Weights{{1.3, 0.2, -0.5}}, Weights{-30, 5, 99})
		return append(dst, lone...)
	})
}

func TestSelect(t *testing.T) {
	agreeBytes(t, 0, func(rng *rand.Rand, n int) []byte {
		dst, rows := make([]byte, n), make([][]byte, 3+n%2*(rng.IntN(127)-2))
		for k := range rows {
			rows[k] = randomBytes(rng, n)
		}
		Select(dst, rows, rng.IntN(len(rows)))
		return dst
	})
}

func TestContrast(t *testing.T) {
	tolerance := Tolerance{Floor: 81.3, Noise: 0.04, Darker: 0.03, Brighter: 0.002, Colour: 1.5}
	for _, colours := range []int{1, 3} {
		agreeBytes(t, 1, func(rng *rand.Rand, n int) []byte {
			both := make([]byte, 2*n)
			Contrast(both[:n], both[n:], randomBytes(rng, n*colours), randomBytes(rng, n*colours), randomBytes(rng, n), colours, tolerance)
			return both
		})
	}
	var score, shade [1]byte
	Contrast(score[:], shade[:], []byte{34, 44, 14}, []byte{84, 104, 44}, []byte{0}, 3, Tolerance{Floor: 1, Darker: 0.25})
	if score[0] != ScoreUnit || shade[0] != ShadeUnit/2 {
		t.Errorf("half the light gives score %d and shade %d", score[0], shade[0])
	}
}

func TestSmoothAndSlope(t *testing.T) {
	agreeBytes(t, 0, func(rng *rand.Rand, n int) []byte {
		both, step := make([]byte, 2*n), 1+rng.IntN(9)
		Smooth(both[:n], randomBytes(rng, n+4*step), step, byte(255-n%2*200))
		Slope(both[n:], randomBytes(rng, n+2*step), step)
		return both
	})
}

func TestBetween(t *testing.T) {
	src, bits := randomBytes(rand.New(rand.NewPCG(1, 2)), 64*40), make([]uint64, 40)
	EachLevel(func(l Level) {
		for _, span := range [][2]byte{{0, 255}, {0, 0}, {100, 200}, {129, 255}} {
			Between(bits, src, span[0], span[1])
			for i, value := range src {
				if (bits[i/64]>>(i%64)&1 == 1) != (span[0] <= value && value <= span[1]) {
					t.Fatalf("%v: bit %d is wrong for %d in %v", l, i, value, span)
				}
			}
		}
	})
}
