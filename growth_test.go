package tensift_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

// replayed generates each answer once and repeats it in later fits, which ask the same questions in the same order.
// That keeps the generator's time and memory out of a measurement.
type replayed struct {
	tensor.Source
	answers [][]float64
	next    int
	reading time.Duration
}

func (r *replayed) Gather(ctx context.Context, picks ...tensor.Pick) error {
	defer func(start time.Time) { r.reading += time.Since(start) }(time.Now())
	for _, p := range picks {
		if r.next == len(r.answers) {
			answer := make([]float64, len(p.Rows)*len(p.Cols))
			if err := r.Source.Gather(ctx, tensor.Pick{Rows: p.Rows, Cols: p.Cols, Dst: answer}); err != nil {
				return err
			}
			r.answers = append(r.answers, answer)
		}
		copy(p.Dst, r.answers[r.next])
		r.next++
	}
	return nil
}

// BenchmarkGrowth reports the best time of a fit, reading aside, and all that it allocates, which bounds its heap.
func BenchmarkGrowth(b *testing.B) {
	for _, o := range []tensift.Options{{Method: "rtcur"}, {Method: "rtcur", Resample: true}, {Method: "auto"}} {
		for _, d := range []int{200, 400, 700, 1000} {
			o.Rank = []int{3, 3, 3}
			b.Run(fmt.Sprintf("%s%s/d=%d", o.Method, map[bool]string{true: "-resampled"}[o.Resample], d), func(b *testing.B) {
				problem, err := synth.Planted{Shape: []int{d, d, d}, Rank: o.Rank, Outliers: 0.1}.Generate()
				if err != nil {
					b.Fatal(err)
				}
				x, best := &replayed{Source: problem}, time.Hour
				var before, after runtime.MemStats
				for range 4 * (b.N + 1) {
					runtime.ReadMemStats(&before)
					start := time.Now()
					x.next, x.reading = 0, 0
					if result, err := tensift.Fit(b.Context(), x, o); err != nil || result.Verdict != "recovered" {
						b.Fatalf("not recovered: %v", err)
					}
					best = min(best, time.Since(start)-x.reading)
					runtime.ReadMemStats(&after)
				}
				b.ReportMetric(best.Seconds(), "solving-s")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, "MB-allocated")
			})
		}
	}
}
