package kernel

import "math"

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) float64 { return dotVersions[level](x, y[:len(x)]) }

var dotVersions = versions[func(x, y []float64) float64]{func(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i, value := range x {
		s0 += value * y[i]
	}
	return s0 + s1 + s2 + s3
}}

// Norm returns the Euclidean length of x.
func Norm(x []float64) float64 { return math.Sqrt(Dot(x, x)) }

// Combine sets dst to a·x + b·y. Either x or y may be dst itself.
func Combine(dst []float64, a float64, x []float64, b float64, y []float64) {
	combineVersions[level](dst, a, x[:len(dst)], b, y[:len(dst)])
}

var combineVersions = versions[func(dst []float64, a float64, x []float64, b float64, y []float64)]{
	func(dst []float64, a float64, x []float64, b float64, y []float64) {
		x, y = x[:len(dst)], y[:len(dst)]
		for i := range dst {
			dst[i] = a*x[i] + b*y[i]
		}
	},
}

// AddScaled adds a·x to dst.
func AddScaled(dst []float64, a float64, x []float64) { Combine(dst, 1, dst, a, x) }

// Scale sets dst to a·x. It adds two halves, because 0·x would turn an infinity into NaN.
func Scale(dst []float64, a float64, x []float64) { Combine(dst, a/2, x, a/2, x) }

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Widen converts src to float64 in dst.
func Widen[T number](dst []float64, src []T) {
	dst = dst[:len(src)]
	if same, ok := any(src).([]float64); ok {
		copy(dst, same)
		return
	}
	done := 0
	if level != Portable {
		switch src := any(src).(type) {
		case []float32:
			done = widenFloat32Versions[level](dst, src)
		case []uint16:
			done = widenUint16Versions[level](dst, src)
		case []uint8:
			done = widenUint8Versions[level](dst, src)
		}
	}
	for i := done; i < len(src); i++ {
		dst[i] = float64(src[i])
	}
}

// These convert whole vectors only, and return how many values that was.
var (
	widenFloat32Versions versions[func(dst []float64, src []float32) int]
	widenUint16Versions  versions[func(dst []float64, src []uint16) int]
	widenUint8Versions   versions[func(dst []float64, src []uint8) int]
)
