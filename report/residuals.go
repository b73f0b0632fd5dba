package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
)

// residuals holds the decimal logarithms of the sizes of some residuals. Sizes are plotted on a logarithmic scale
// because noise and outliers can lie many powers of ten apart.
type residuals struct {
	inliers, outliers []float64
	zero, infinite    int
}

const residualEntries = 1 << 17

// residuals samples a random sub-tensor.
func (f Fit) residuals(ctx context.Context) (*residuals, error) {
	rng, indices := random.New(0, 0), make([][]int, len(f.Shape))
	for k, step := range thin(f.Shape, residualEntries) {
		indices[k] = random.Subset(rng, f.Shape[k], ints.CeilDiv(f.Shape[k], step))
	}
	p, err := f.read(ctx, indices, tensor.Count(len(f.Shape)))
	r := new(residuals)
	for i, value := range p[0] {
		r.add(value-p[1][i], p[2][i] != 0)
	}
	return r, err
}

func (r *residuals) add(residual float64, outlier bool) {
	switch size := math.Abs(residual); {
	case math.IsNaN(size):
	case size == 0:
		r.zero++
	case !finite(size):
		r.infinite++
	case outlier:
		r.outliers = append(r.outliers, math.Log10(size))
	default:
		r.inliers = append(r.inliers, math.Log10(size))
	}
}

func (r *residuals) chart(inliers, outliers string) chart {
	const bins = 60
	all := slices.Concat(r.inliers, r.outliers)
	c := chart{
		Title: "Residuals", X: scale{Name: "size of input − low rank", Log: true}, Y: scale{Name: "entries", Whole: true},
		Note: fmt.Sprintf("From %d observed entries.", len(all)+r.zero+r.infinite),
	}
	if r.zero > 0 {
		c.Note += fmt.Sprintf(" Not drawn: %d that match exactly.", r.zero)
	}
	if r.infinite > 0 {
		c.Note += fmt.Sprintf(" Not drawn: %d infinite.", r.infinite)
	}
	if len(all) == 0 {
		return c
	}
	// The first bin also takes the long tail of residuals that happen to be near zero.
	low, high := stats.Quantile(all, 0.002), slices.Max(all)
	low = min(low, high-1)
	edges := make([]number, bins+1)
	for i := range edges {
		edges[i] = number(min(max(math.Pow(10, low+(high-low)*float64(i)/bins), 5e-324), 1e308))
	}
	for i, logs := range [][]float64{r.inliers, r.outliers} {
		counts := make([]number, bins)
		for _, log := range logs {
			counts[min(max(int((log-low)/(high-low)*bins), 0), bins-1)]++
		}
		c.Series = append(c.Series, series{[]string{inliers, outliers}[i], edges, counts, true})
	}
	return c
}
