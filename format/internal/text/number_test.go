package text

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func check(t *testing.T, text string) {
	if got, ok := ordinary(text, '.'); ok {
		if want, err := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q gave %v, want %v, %v", text, got, want, err)
		}
	}
}

func TestRoundsAsStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 300000 {
		check(t, strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(24)-5), "ef"[i%2], rng.IntN(20), 64))
		check(t, strconv.FormatUint(1<<52+rng.Uint64N(1<<54), 10)+[]string{".5", ".49", ".501"}[i%3])
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-0", "1.", ".5e-03", "9999999999999999999", "-.", "1e+0x"} {
		f.Add(seed)
	}
	f.Fuzz(check)
}
