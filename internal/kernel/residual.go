package kernel

import "math"

// ClipResidual sets dst to x − low, brought within ±limit, and to 0 where x is NaN. It returns ‖dst‖².
// dst may be low itself.
func ClipResidual(dst, x, low []float64, limit float64) float64 {
	return clipResidualVersions[level](dst, x[:len(dst)], low[:len(dst)], limit)
}

// KeepResidual is ClipResidual, but gives 0 where the residual exceeds the limit.
func KeepResidual(dst, x, low []float64, limit float64) float64 {
	return keepResidualVersions[level](dst, x[:len(dst)], low[:len(dst)], limit)
}

var (
	clipResidualVersions = portableResidual(1)
	keepResidualVersions = portableResidual(0)
)

// portableResidual gives a residual past the limit that share of the limit.
func portableResidual(share float64) versions[func(dst, x, low []float64, limit float64) float64] {
	return versions[func(dst, x, low []float64, limit float64) float64]{func(dst, x, low []float64, limit float64) (sum float64) {
		x, low = x[:len(dst)], low[:len(dst)]
		const sign = 1 << 63
		// Magnitudes compare as integers do, and choosing between integers needs no branch.
		edge, beyond, infinity := math.Float64bits(limit), math.Float64bits(share*limit), math.Float64bits(math.Inf(1))
		for i := range dst {
			bits := math.Float64bits(x[i] - low[i])
			size := bits &^ sign
			if size > edge {
				bits = bits&sign | beyond
			}
			if size > infinity {
				bits = 0
			}
			dst[i] = math.Float64frombits(bits)
			sum += dst[i] * dst[i]
		}
		return sum
	}}
}
