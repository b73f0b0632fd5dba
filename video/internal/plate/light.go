package plate

import (
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/stats"
)

// light is one frame's row of the model: for each colour, a weight for each plate and an offset.
type light struct {
	weights []kernel.Weights
	offset  kernel.Weights
}

// inverse undoes a light of one plate.
func (l light) inverse() light {
	var weights, offset kernel.Weights
	for c, gain := range l.weights[0] {
		weights[c] = 1 / max(gain, dimmest)
		offset[c] = -l.offset[c] * weights[c]
	}
	return light{[]kernel.Weights{weights}, offset}
}

// dimmest is the gain below which a frame has too little left of the scene to be brightened again.
const dimmest = 0.2

func (l light) apply(dst []byte, plates ...[]byte) { kernel.Mix(dst, plates, l.weights, l.offset) }

// clipped reports a value at which the camera may have run out of range.
func clipped(value byte) bool { return value < 2 || value >= brightest }

const brightest = 253

// design holds plates at n probes: for each colour, one column for each plate and a column of ones.
type design [][][]float64

func newDesign(colours, n int, plates ...[]byte) design {
	d, ones := make(design, colours), slices.Repeat([]float64{1}, n)
	for c := range d {
		for _, plate := range plates {
			d[c] = append(d[c], colourOf(make([]float64, n), plate, c, colours))
		}
		d[c] = append(d[c], ones)
	}
	return d
}

func colourOf(dst []float64, pixels []byte, c, colours int) []float64 {
	for i := range dst {
		dst[i] = float64(pixels[i*colours+c])
	}
	return dst
}

// regression is the scratch space of one fit, and afterwards holds its residuals.
type regression struct {
	values   [3][maxProbes]float64
	residual [3][maxProbes]float64
	// misfit is each probe's mean squared residual, and scale the root of a typical one.
	misfit                   [maxProbes]float64
	scale                    float64
	trust, weights, weighted [maxProbes]float64
}

// fit finds the light under which the plates best match a frame's probes, by least squares that are reweighted until
// the probes on objects have no say.
func (r *regression) fit(d design, probes []byte) light {
	colours, rank, n := len(d), len(d[0])-1, len(d[0][0])
	for c := range d {
		colourOf(r.values[c][:n], probes, c, colours)
	}
	for i := range n {
		if r.trust[i] = 1; slices.ContainsFunc(probes[i*colours:][:colours], clipped) {
			r.trust[i] = 1e-3
		}
	}
	l := light{weights: make([]kernel.Weights, rank)}
	copy(r.weights[:n], r.trust[:])
	r.scale = math.Inf(1)
	for round := range 12 {
		for c := range 3 {
			if c >= colours {
				l.offset[c] = l.offset[0]
				for k := range l.weights {
					l.weights[k][c] = l.weights[k][0]
				}
				continue
			}
			solution, residual := r.solve(d[c], r.values[c][:n]), r.residual[c][:n]
			copy(residual, r.values[c][:])
			for k, column := range d[c] {
				kernel.AddScaled(residual, -solution[k], column)
			}
			for k := range l.weights {
				l.weights[k][c] = float32(solution[k])
			}
			l.offset[c] = float32(solution[rank])
		}
		before := r.scale
		if r.measure(colours, n); round > 0 && r.scale > 0.9*before {
			break
		}
		for i, unit := 0, 1/(16*r.scale*r.scale); i < n; i++ {
			spread := 1 + r.misfit[i]*unit
			r.weights[i] = r.trust[i] / (spread * spread)
		}
	}
	return l
}

func (r *regression) measure(colours, n int) {
	misfit, share := r.misfit[:n], 1/float64(colours)
	clear(misfit)
	for c := range colours {
		for i, e := range r.residual[c][:n] {
			misfit[i] += share * e * e
		}
	}
	trusted := r.weighted[:0]
	for i := 0; i < n && len(trusted) < 96; i++ {
		if r.trust[i] == 1 {
			trusted = append(trusted, misfit[i])
		}
	}
	r.scale = max(math.Sqrt(stats.Quantile(trusted, 0.4)), 1)
}

// solve returns the weighted least-squares solution. A slight ridge settles plates that are alike, and in a scene
// without contrast prefers a gain to an offset.
func (r *regression) solve(columns [][]float64, values []float64) (solution [maxRank + 1]float64) {
	var normal [maxRank + 1][maxRank + 1]float64
	size, n := len(columns), len(values)
	weighted, weights := r.weighted[:n], r.weights[:n]
	for k, column := range columns {
		if k == size-1 {
			weighted = weights
		} else {
			for i, value := range column[:n] {
				weighted[i] = weights[i] * value
			}
		}
		for j := k; j < size; j++ {
			normal[k][j] = kernel.Dot(weighted, columns[j])
		}
		solution[k] = kernel.Dot(weighted, values)
	}
	total := normal[size-1][size-1]
	for k := range size - 1 {
		normal[k][k] += 0.1 * total
	}
	normal[size-1][size-1] += 1e-4 * total
	for k := range size {
		for i := k + 1; i < size; i++ {
			factor := normal[k][i] / normal[k][k]
			for j := i; j < size; j++ {
				normal[i][j] -= factor * normal[k][j]
			}
			solution[i] -= factor * solution[k]
		}
	}
	for k := size - 1; k >= 0; k-- {
		for j := k + 1; j < size; j++ {
			solution[k] -= normal[k][j] * solution[j]
		}
		solution[k] /= normal[k][k]
	}
	return solution
}
