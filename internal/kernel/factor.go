package kernel

// UpdateSymmetric works on row j of a symmetric matrix's lower triangle, where j is len(row)-1.
// It subtracts v[j]·w + w[j]·v from the row, then adds x[j]·row to y and returns row·x.
func UpdateSymmetric(row, v, w, x, y []float64) float64 {
	j := len(row) - 1
	_ = y[j]
	return updateSymmetricVersions[level](row, v, w, x, y, -v[j], -w[j], x[j])
}

var updateSymmetricVersions = versions[func(row, v, w, x, y []float64, timesW, timesV, weight float64) float64]{
	func(row, v, w, x, y []float64, timesW, timesV, weight float64) (sum float64) {
		v, w, x, y = v[:len(row)], w[:len(row)], x[:len(row)], y[:len(row)]
		for i, value := range row {
			value += timesW*w[i] + timesV*v[i]
			row[i], y[i], sum = value, y[i]+weight*value, sum+value*x[i]
		}
		return sum
	},
}

// RotationWidth is the longest row that UndoRotations takes.
const RotationWidth = 32

// UndoRotations turns neighbouring rows, whose width is a multiple of 8, from the last pair to the first.
// With c, s = turns[2i], turns[2i+1], rows i and i+1 go from (a, b) to (c·a − s·b, s·a + c·b).
func UndoRotations(rows []float64, width int, turns []float64) {
	count := len(turns) / 2
	last := rows[count*width:][:width]
	if level != Portable {
		undoRotations[level][width/8-1](&last[0], &turns[2*count-2], count)
		return
	}
	for i := count - 1; i >= 0; i-- {
		c, s, upper := turns[2*i], turns[2*i+1], rows[i*width:][:len(last)]
		for j, b := range last {
			upper[j], last[j] = c*upper[j]-s*b, s*upper[j]+c*b
		}
		last = upper
	}
}

var undoRotations versions[[RotationWidth / 8]func(lastRow, lastTurn *float64, count int)]

// Transpose sets dst[j*dstStride+i] to src[i*srcStride+j], for i below rows and j below cols.
func Transpose(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	const side, band = 4, 64 // the lines of a band of rows stay in cache from one group of columns to the next
	_, _ = dst[(cols-1)*dstStride+rows-1], src[(rows-1)*srcStride+cols-1]
	for top := 0; top < rows; top += band {
		bottom, wide := min(top+band, rows), 0
		squares := (bottom - top) / side
		if level != Portable && squares > 0 && cols >= side {
			wide = cols / side * side
			transposeVersions[level](&dst[top], &src[top*srcStride], dstStride, srcStride, squares, cols/side)
			for i := top + squares*side; i < bottom; i++ {
				for j, value := range src[i*srcStride:][:wide] {
					dst[j*dstStride+i] = value
				}
			}
		}
		for j := wide; j < cols; j++ {
			line, at := dst[j*dstStride+top:j*dstStride+bottom], top*srcStride+j
			for i := range line {
				line[i], at = src[at], at+srcStride
			}
		}
	}
}

// transposeVersions move down × across squares of side 4.
var transposeVersions versions[func(dst, src *float64, dstStride, srcStride, down, across int)]
