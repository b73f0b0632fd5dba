package kernel

import "math"

// farthest is the size past which a residual gets no weight, as NaN gets none. Below it no square overflows.
const farthest = 1e100

// Cauchy weighs each residual e = x − low by w = 1/(1 + (e·inverse)²). It stores w in weights and w·e in low.
func Cauchy(weights, low, x, inverse []float64) {
	cauchyVersions[level](weights[:len(low)], low, x[:len(low)], inverse[:len(low)])
}

var cauchyVersions = versions[func(weights, low, x, inverse []float64)]{func(weights, low, x, inverse []float64) {
	for i := range low {
		w, e := 0.0, 0.0
		if residual := x[i] - low[i]; math.Abs(residual) < farthest {
			t := residual * inverse[i]
			w, e = 1/(1+t*t), residual
		}
		weights[i], low[i] = w, w*e
	}
}}

// Columns holds what Bounded needs of each entry of a row, and the weights that it adds up.
type Columns struct{ Inverse, Importance, Codes, Weights []float64 }

// tailNarrowing makes the tail of Bounded's loss about three times as wide as its head.
const tailNarrowing = 0.1

// Bounded evaluates a sum of two Geman–McClure losses on one row: importance·t²·(1/(1 + t²) + tail/(1 + t²/10)), where
// t = e·inverse, e = x − low, and importance and inverse are the row's times the column's. An entry whose column has the
// row's code is left out. It stores half the loss's derivative, w·e, in low, adds w to the column's Weights, and returns
// the sums of loss and w.
func Bounded(low, x []float64, c *Columns, inverse, importance, code, tail float64) (loss, weight float64) {
	n := len(low)
	return boundedVersions[level](low, x[:n], c.Inverse[:n], c.Importance[:n], c.Codes[:n], c.Weights[:n], inverse, importance, code, tail)
}

var boundedVersions = versions[func(low, x, inverse, importance, codes, weights []float64, rowInverse, rowImportance, rowCode, tail float64) (loss, weight float64)]{
	func(low, x, inverse, importance, codes, weights []float64, rowInverse, rowImportance, rowCode, tail float64) (loss, weight float64) {
		for i := range low {
			e, scale, times := x[i]-low[i], inverse[i]*rowInverse, importance[i]*rowImportance
			low[i] = 0
			if square := e * scale * e * scale; square < farthest && codes[i] != rowCode {
				both := 1 / ((1 + square) * (1 + square*tailNarrowing))
				near, far := both*(1+square*tailNarrowing), both*(1+square)
				w := (near*near + tail*far*far) * scale * scale * times
				loss, weight = loss+square*(near+tail*far)*times, weight+w
				weights[i] += w
				low[i] = w * e
			}
		}
		return loss, weight
	},
}

// SubtractProduct subtracts a[i]·b[i] from each dst[i].
func SubtractProduct(dst, a, b []float64) {
	subtractProductVersions[level](dst, a[:len(dst)], b[:len(dst)])
}

var subtractProductVersions = versions[func(dst, a, b []float64)]{func(dst, a, b []float64) {
	for i := range dst {
		dst[i] -= a[i] * b[i]
	}
}}

// Divide sets each dst[i] to a[i]/b[i].
func Divide(dst, a, b []float64) { divideVersions[level](dst, a[:len(dst)], b[:len(dst)]) }

var divideVersions = versions[func(dst, a, b []float64)]{func(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}}

// Tally counts, for z = |e|·inverse·rowInverse along a row, the entries that are not NaN and those with z above 1, and
// sums min(z, limit). It adds each to its column's entry of seen, beyond and size, and returns the row's totals.
// The inverses must be positive.
func Tally(e, inverse, seen, beyond, size []float64, rowInverse, limit float64) (rowSeen, rowBeyond, rowSize float64) {
	n := len(e)
	return tallyVersions[level](e, inverse[:n], seen[:n], beyond[:n], size[:n], rowInverse, limit)
}

var tallyVersions = versions[func(e, inverse, seen, beyond, size []float64, rowInverse, limit float64) (rowSeen, rowBeyond, rowSize float64)]{
	func(e, inverse, seen, beyond, size []float64, rowInverse, limit float64) (rowSeen, rowBeyond, rowSize float64) {
		for i, value := range e {
			z, far := math.Abs(value*(inverse[i]*rowInverse)), 0.0
			if math.IsNaN(z) {
				continue
			}
			if z > 1 {
				far = 1
			}
			z = min(z, limit)
			seen[i], beyond[i], size[i] = seen[i]+1, beyond[i]+far, size[i]+z
			rowSeen, rowBeyond, rowSize = rowSeen+1, rowBeyond+far, rowSize+z
		}
		return rowSeen, rowBeyond, rowSize
	},
}

// KeepBeyond zeroes each e[i] that Tally would not count as beyond 1.
func KeepBeyond(e, inverse []float64, rowInverse float64) {
	keepBeyondVersions[level](e, inverse[:len(e)], rowInverse)
}

var keepBeyondVersions = versions[func(e, inverse []float64, rowInverse float64)]{func(e, inverse []float64, rowInverse float64) {
	for i, value := range e {
		if z := math.Abs(value * (inverse[i] * rowInverse)); z <= 1 || math.IsNaN(z) {
			e[i] = 0
		}
	}
}}
