package kernel

import "math"

// HardThreshold turns an estimate L into X − S, where S is the residual X − L wherever that exceeds the limit.
// So low[i] moves to x[i] if they lie within the limit of each other, and stays otherwise, as it does where x[i] is NaN.
// It returns ‖X − L − S‖².
func HardThreshold(low, x []float64, limit float64) float64 {
	return hardThresholdVersions[level](low, x[:len(low)], limit)
}

var hardThresholdVersions = versions[func(low, x []float64, limit float64) float64]{
	func(low, x []float64, limit float64) (sum float64) {
		x = x[:len(low)]
		for i, estimate := range low {
			residual := x[i] - estimate
			bits := math.Float64bits(residual) // selecting an integer needs no branch
			if !(math.Abs(residual) <= limit) {
				bits = 0
			}
			kept := math.Float64frombits(bits)
			low[i], sum = estimate+kept, sum+kept*kept
		}
		return sum
	},
}

// InlierProduct is G += Wᵀ·E, where E is the residual X − A·B with zero for each entry that exceeds Limit or is NaN.
// X is Rows × Cols, and B and G are Rank × Cols; their rows are contiguous. All three sizes are positive.
type InlierProduct struct {
	Rows, Cols, Rank int
	G, B, X          []float64
	LdG, LdB, LdX    int
	// Pairs holds, for each row of X, that row of A and then that row of W.
	Pairs []float64
	Limit float64
}

var inlierProducts versions[[10]func(sums, b, x, pairs *float64, ldg, ldb, ldx, rows, cols, ahead int, limitSquared float64) float64]

// FusedRank returns the highest rank at which an InlierProduct fits in registers. Above it, separate products are faster.
func FusedRank() int { return [levels]int{0, 5, 10}[level] }

// Run returns ‖E‖². E is never stored.
func (p *InlierProduct) Run() (sum float64) {
	_, _, _ = p.G[(p.Rank-1)*p.LdG+p.Cols-1], p.B[(p.Rank-1)*p.LdB+p.Cols-1], p.X[(p.Rows-1)*p.LdX+p.Cols-1]
	_ = p.Pairs[2*p.Rank*p.Rows-1]
	if p.Rank > FusedRank() {
		return p.runPortable()
	}
	// Each block of rows is fetched while the one before it is worked on.
	const height = 24
	for i := 0; i < p.Rows; i += height {
		sum += inlierProducts[level][p.Rank-1](&p.G[0], &p.B[0], &p.X[i*p.LdX], &p.Pairs[2*p.Rank*i],
			p.LdG, p.LdB, p.LdX, min(height, p.Rows-i), p.Cols, height*p.LdX, p.Limit*p.Limit)
	}
	return sum
}

func (p *InlierProduct) runPortable() (sum float64) {
	for i := range p.Rows {
		a, w := p.Pairs[2*i*p.Rank:][:p.Rank], p.Pairs[(2*i+1)*p.Rank:][:p.Rank]
		for j, residual := range p.X[i*p.LdX:][:p.Cols] {
			for c, coefficient := range a {
				residual -= coefficient * p.B[c*p.LdB+j]
			}
			if math.Abs(residual) <= p.Limit {
				sum += residual * residual
				for c, weight := range w {
					p.G[c*p.LdG+j] += weight * residual
				}
			}
		}
	}
	return sum
}
