// Package synth generates the test problems of the papers, with their answers.
package synth

import (
	"context"
	"fmt"
	"math"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Planted describes the problem of Cai, Chao, Huang and Needell: a Tucker tensor with Gaussian core and factors,
// plus outliers at random entries.
type Planted struct {
	Shape, Rank []int
	// Outliers is the share of entries that are corrupted.
	Outliers float64
	// OutlierSize bounds the uniform corruption, as a multiple of the mean magnitude of the low-rank part. 0 means 1.
	OutlierSize float64
	// Noise is the deviation of Gaussian noise on every entry, as a share of the low-rank part's root mean square.
	Noise float64
	// Missing is the share of entries that are NaN.
	Missing float64
	Seed    uint64
}

// Problem is a generated tensor. It is a tensor.Source that computes entries as they are read, so it can be of any size.
type Problem struct {
	// Low is the low-rank part that a method should find.
	Low            *tucker.Model
	spec           Planted
	key            uint64
	outlier, noise float64
}

// Generate returns the problem for the description's seed.
func (p Planted) Generate() (*Problem, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	rng := random.New(p.Seed, 0x5e17)
	low := &tucker.Model{Core: &tensor.Dense[float64]{Shape: p.Rank, Data: linalg.Gaussian(rng, 1, tensor.Len(p.Rank)).Data}}
	for k, size := range p.Shape {
		low.Factors = append(low.Factors, linalg.Gaussian(rng, size, p.Rank[k]))
	}
	probe := random.Subset(rng, tensor.Len(p.Shape), 4096)
	values := make([]float64, len(probe))
	if err := low.Gather(context.Background(), tensor.Scattered(probe, values)); err != nil {
		return nil, err
	}
	var magnitude, square float64
	for _, value := range values {
		magnitude += math.Abs(value) / float64(len(values))
		square += value * value / float64(len(values))
	}
	if p.OutlierSize == 0 {
		p.OutlierSize = 1
	}
	return &Problem{Low: low, spec: p, key: rng.Uint64(), outlier: p.OutlierSize * magnitude, noise: p.Noise * math.Sqrt(square)}, nil
}

func (p Planted) check() error {
	if err := tucker.CheckRank(p.Shape, p.Rank); err != nil {
		return err
	}
	if !(min(p.Outliers, p.Missing, p.Noise, p.OutlierSize) >= 0 && max(p.Outliers, p.Missing) <= 1) {
		return fmt.Errorf("shares of outliers and missing entries must lie between 0 and 1, and sizes must not be negative")
	}
	return nil
}

// uniform returns draw number i for the entry at a position, in (0, 1), by the SplitMix64 hash.
func (p *Problem) uniform(position int, i uint64) float64 {
	z := p.key + (uint64(position)*8+i)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return (float64(int64((z^z>>31)>>12)) + 0.5) / (1 << 52)
}

// IsOutlier reports whether the entry at a position is corrupted.
func (p *Problem) IsOutlier(position int) bool { return p.uniform(position, 0) < p.spec.Outliers }

func (p *Problem) observe(low float64, position int) float64 {
	if p.spec.Missing > 0 && p.uniform(position, 1) < p.spec.Missing {
		return math.NaN()
	}
	if p.noise > 0 {
		low += p.noise * math.Sqrt2 * math.Erfinv(2*p.uniform(position, 2)-1)
	}
	if p.IsOutlier(position) {
		low += p.outlier * (2*p.uniform(position, 3) - 1)
	}
	return low
}

// Layout implements tensor.Source.
func (p *Problem) Layout() tensor.Layout { return p.Low.Layout() }

// Read implements tensor.Source.
func (p *Problem) Read(b tensor.Block, buf []float64) ([]float64, error) {
	values, err := p.Low.Read(b, buf)
	for run := range b.Runs(tensor.Strides(p.spec.Shape)) {
		for i, low := range values[run.At : run.At+run.Len] {
			values[run.At+i] = p.observe(low, run.Offset+i*run.Step)
		}
	}
	return values, err
}

// Gather implements tensor.Source.
func (p *Problem) Gather(ctx context.Context, picks ...tensor.Pick) error {
	err := p.Low.Gather(ctx, picks...)
	for _, pick := range picks {
		for i, position := range pick.Positions() {
			pick.Dst[i] = p.observe(pick.Dst[i], position)
		}
	}
	return err
}
