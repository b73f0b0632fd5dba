package tensift_test

import (
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/solvertest"
	"github.com/tensift/tensift/synth"
)

func BenchmarkAuto(b *testing.B) {
	three := []int{3, 3, 3}
	for _, c := range []struct {
		name  string
		shape []int
		noise float64
		rank  []int
	}{
		{"tiny", []int{10, 10, 10}, 0, three},
		{"given", []int{300, 300, 300}, 0, three},
		{"chosen", []int{100, 100, 100}, 0, nil},
		{"noisy-given", []int{200, 200, 200}, 0.1, three},
		{"noisy-chosen", []int{200, 200, 200}, 0.1, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			x, _ := solvertest.Plant(b, synth.Planted{Shape: c.shape, Rank: three, Outliers: 0.1, Noise: c.noise, OutlierSize: 5})
			b.ReportAllocs()
			var seed uint64
			iterations := 0
			for b.Loop() {
				seed++
				result, err := tensift.Fit(b.Context(), x, tensift.Options{Rank: c.rank, Seed: seed})
				if err != nil {
					b.Fatal(err)
				}
				iterations += result.Iterations
			}
			b.ReportMetric(float64(iterations)/float64(seed), "iterations/op")
		})
	}
}
