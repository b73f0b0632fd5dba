package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUpdateSymmetric(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		row, y := gaussian(rng, n+9), gaussian(rng, n+9)
		sum := UpdateSymmetric(row[:n+1], gaussian(rng, n+1), gaussian(rng, n+1), gaussian(rng, n+1), y)
		return slices.Concat(row, y, []float64{sum})
	})
}

func TestUndoRotations(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		width, turns := 8*(1+n%4), []float64{}
		for range 1 + n/4 {
			sin, cos := math.Sincos(rng.NormFloat64())
			turns = append(turns, cos, sin)
		}
		rows := gaussian(rng, width*(n/4+4))
		UndoRotations(rows[width:], width, turns)
		return rows
	})
}

func TestTranspose(t *testing.T) {
	agree(t, func(rng *rand.Rand, n int) []float64 {
		rows, cols := n+1, 1+rng.IntN(20)
		dst := gaussian(rng, cols*(rows+2))
		Transpose(dst, rows+2, gaussian(rng, rows*(cols+3)), cols+3, rows, cols)
		return dst
	})
}
