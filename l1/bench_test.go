package l1

import (
	"fmt"
	"testing"

	"github.com/tensift/tensift/synth"
)

func BenchmarkMethods(b *testing.B) {
	for _, job := range []struct {
		name                    string
		solve                   method
		count, rows, cols, rank int
		signal                  float64
	}{
		{"exact", Exact, 10, 20, 20, 1, 4}, {"exact", Exact, 21, 20, 20, 1, 0}, {"exact", Exact, 14, 4, 2000, 1, 0}, {"exact", Exact, 8, 200, 200, 1, 0},
		{"flip", BitFlip, 200, 50, 50, 1, 0}, {"flip", BitFlip, 200, 50, 50, 1, 12}, {"flip", BitFlip, 100, 4, 2000, 1, 0}, {"flip", BitFlip, 12, 300, 300, 1, 0},
		{"l1", Tucker2, 100, 20, 20, 1, 2}, {"l1", Tucker2, 10000, 32, 32, 1, 4}, {"l1", Tucker2, 10000, 32, 32, 1, 0}, {"l1", Tucker2, 10000, 32, 32, 3, 4},
		{"tpca", TPCA, 10000, 32, 32, 3, 4}, {"pca", PCA, 10000, 1, 1024, 3, 4}, {"pca", PCA, 400, 1, 10000, 3, 30},
	} {
		b.Run(fmt.Sprintf("%s-%dx%dx%d-rank%d-signal%g", job.name, job.count, job.rows, job.cols, job.rank, job.signal), func(b *testing.B) {
			x := generate(b, synth.Slabs{Count: job.count, Rows: job.rows, Cols: job.cols, Rank: min(job.rank, job.rows), SignalVariance: job.signal * job.signal})
			settings := rankOf(job.rank, job.rank)
			if job.rows == 1 {
				x, settings.Rank = flatten(x), settings.Rank[:2]
			}
			for b.Loop() {
				b.ReportMetric(fit(b, job.solve, x, settings).Objective, "objective")
			}
		})
	}
}
