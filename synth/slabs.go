package synth

import (
	"fmt"
	"math"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
)

// Slabs describes the problem of Chachlakis and Markopoulos: matrices U·Σᵢ·Vᵀ that share orthonormal U and V, each with
// its own Gaussian diagonal Σᵢ, in Gaussian noise of variance 1. A few of them get bursts on a few entries.
type Slabs struct {
	Count, Rows, Cols int
	// Rank is the number of columns of U and V. 0 gives pure noise.
	Rank int
	// SignalVariance is the variance of the diagonal entries.
	SignalVariance float64
	// BadSlabs slabs each get Gaussian noise of variance BurstVariance on BadEntries entries.
	BadSlabs, BadEntries int
	BurstVariance        float64
	Seed                 uint64
}

// Generate returns the observed tensor and its signal, both Count × Rows × Cols.
func (s Slabs) Generate() (x, signal *tensor.Dense[float64], err error) {
	if err := tensor.CheckShape([]int{s.Count, s.Rows, s.Cols}); err != nil {
		return nil, nil, err
	}
	if min(s.Rank, s.BadSlabs, s.BadEntries) < 0 || s.Rank > min(s.Rows, s.Cols) || !(min(s.SignalVariance, s.BurstVariance) >= 0) {
		return nil, nil, fmt.Errorf("counts and variances must not be negative, and the rank must fit a %d×%d slab", s.Rows, s.Cols)
	}
	rng, size := random.New(s.Seed, 0x51ab), s.Rows*s.Cols
	x, signal = tensor.New[float64](s.Count, s.Rows, s.Cols), tensor.New[float64](s.Count, s.Rows, s.Cols)
	if s.Rank > 0 {
		u, _ := linalg.QR(linalg.Gaussian(rng, s.Rows, s.Rank))
		v, _ := linalg.QR(linalg.Gaussian(rng, s.Cols, s.Rank))
		sigma := linalg.New(s.Rank, s.Rank)
		for i := range s.Count {
			for j := range s.Rank {
				sigma.Set(j, j, math.Sqrt(s.SignalVariance)*rng.NormFloat64())
			}
			linalg.Mul(linalg.From(s.Rows, s.Cols, signal.Data[i*size:]), linalg.Product(u, sigma), v.T())
		}
	}
	for i, value := range signal.Data {
		x.Data[i] = value + rng.NormFloat64()
	}
	for _, slab := range random.Subset(rng, s.Count, s.BadSlabs) {
		for _, entry := range random.Subset(rng, size, s.BadEntries) {
			x.Data[slab*size+entry] += math.Sqrt(s.BurstVariance) * rng.NormFloat64()
		}
	}
	return x, signal, nil
}
