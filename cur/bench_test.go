package cur

import (
	"fmt"
	"testing"

	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
)

func generate(b *testing.B, rank int, shape ...int) *synth.Problem {
	b.Helper()
	spec := synth.Planted{Shape: shape, Outliers: 0.1}
	for range shape {
		spec.Rank = append(spec.Rank, rank)
	}
	problem, err := spec.Generate()
	if err != nil {
		b.Fatal(err)
	}
	return problem
}

func BenchmarkRTCUR(b *testing.B) {
	x := solvertest.Load(b, generate(b, 3, 400, 400, 400))
	for _, sampling := range []Sampling{Fiber, Chidori} {
		for _, resample := range []bool{false, true} {
			b.Run(fmt.Sprint(sampling, "-", resample), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					settings := RobustSettings{Settings: Settings{Rank: []int{3, 3, 3}, Sampling: sampling, Oversample: 3}, Resample: resample, Decay: 0.7, Tolerance: 1e-6}
					if _, err := RTCUR(b.Context(), x, settings); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
