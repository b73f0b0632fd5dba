package kernel

import "math"

// Signs sets dst to ±1 with the signs of x, and returns Σ|x[i]|. dst may be x itself.
func Signs(dst, x []float64) float64 { return signsVersions[level](dst[:len(x)], x) }

var signsVersions = versions[func(dst, x []float64) float64]{func(dst, x []float64) (sum float64) {
	for i, value := range x {
		dst[i], sum = math.Copysign(1, value), sum+math.Abs(value)
	}
	return sum
}}

// Batch is the number of matrices that an EigenTest takes at once: one for each choice of three signs.
const Batch = 8

// batchSigns[r*Batch+c] is the weight of term r in matrix c.
var batchSigns = [4 * Batch]float64{
	1, 1, 1, 1, 1, 1, 1, 1,
	1, -1, 1, -1, 1, -1, 1, -1,
	1, 1, -1, -1, 1, 1, -1, -1,
	1, 1, 1, 1, -1, -1, -1, -1,
}

// BatchWeights returns the weights of the four terms in matrix c: 1, then −1 for each bit of c that is set.
func BatchWeights(c int) [4]float64 {
	return [4]float64{1, batchSigns[Batch+c], batchSigns[2*Batch+c], batchSigns[3*Batch+c]}
}

const panelSide = 4

// EigenTest tells which of a batch of symmetric matrices have all their eigenvalues below a limit, by trying a
// Cholesky factorisation of limit·I − M in each vector lane. It is for one goroutine.
type EigenTest struct {
	size, padded int
	work         []float64
}

// NewEigenTest returns a test for size × size matrices.
func NewEigenTest(size int) *EigenTest {
	return &EigenTest{size: size, padded: (size + panelSide - 1) / panelSide * panelSide}
}

// Packed returns the number of values in a packed matrix.
func (t *EigenTest) Packed() int { return t.padded * (t.padded + 1) / 2 }

// Pack stores the lower triangle of a row-major matrix in every step-th value of dst, in the order in which Below
// reads it: four columns at a time, row by row. The values that pad the size to a multiple of four must be zero already.
func (t *EigenTest) Pack(dst []float64, step int, matrix []float64) {
	at := 0
	for j := 0; j < t.size; j += panelSide {
		for i := j; i < t.padded; i++ {
			width := min(panelSide, i-j+1)
			if i < t.size {
				for k, value := range matrix[i*t.size+j:][:width] {
					dst[at+k*step] = value
				}
			}
			at += width * step
		}
	}
}

// Below sets bit c of its result if every eigenvalue of matrix c is below limit, which must be positive.
// Packed entry e of that matrix is base[e*Batch+c] + Σ BatchWeights(c)[r]·terms[r*Packed()+e].
// Rounding moves the limit by at most (size+2)²·2⁻⁵² of itself, if no matrix has a negative eigenvalue.
func (t *EigenTest) Below(limit float64, base, terms []float64) (below uint8) {
	packed, lanes := t.Packed(), Lanes()
	_, _ = base[packed*Batch-1], terms[4*packed-1]
	if len(t.work) < t.padded*t.padded*lanes {
		t.work = make([]float64, t.padded*t.padded*lanes)
	}
	for first := 0; first < Batch; first += lanes {
		if level == Portable {
			t.choleskyPortable(limit, base[first:], terms, BatchWeights(first))
		} else {
			choleskyVersions[level](&t.work[0], &base[first], &terms[0], &batchSigns[first], limit, t.padded/panelSide, packed)
		}
		// A pivot that is not positive spreads NaN to the last one.
		for lane, scale := range t.work[(t.padded*t.padded-1)*lanes:][:lanes] {
			if scale <= math.MaxFloat64 {
				below |= 1 << (first + lane)
			}
		}
	}
	return below
}

var choleskyVersions versions[func(work, base, terms, signs *float64, limit float64, panels, packed int)]

func (t *EigenTest) choleskyPortable(limit float64, base, terms []float64, weights [4]float64) {
	n, packed, e := t.padded, t.Packed(), 0
	for first := 0; first < n; first += panelSide {
		for i := first; i < n; i++ {
			row := t.work[i*n:][:n]
			for j := first; j <= min(i, first+panelSide-1); j, e = j+1, e+1 {
				sum := base[e*Batch] + terms[e] + weights[1]*terms[packed+e] + weights[2]*terms[2*packed+e] + weights[3]*terms[3*packed+e]
				above := t.work[j*n:][:j+1]
				for k, value := range row[:j] {
					sum += value * above[k]
				}
				if j < i {
					row[j] = sum * above[j]
				} else {
					row[j] = 1 / math.Sqrt(limit-sum)
				}
			}
		}
	}
}
