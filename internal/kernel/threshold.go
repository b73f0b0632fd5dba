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
