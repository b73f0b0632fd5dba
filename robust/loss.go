package robust

import (
	"math"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

const (
	// cutWidth is the residual, in deviations, at which an entry's weight has fallen to a quarter.
	cutWidth = 6
	// Where outliers clump, some of them are signal that the model has yet to reach. The loss then has a narrower head,
	// and a tail through which they can still pull.
	clumpedHead, clumpedTail = 0.85, 0.33
	// Entries that the fit does not see, or sets aside, need the ridge to keep weak directions from filling them with noise.
	holesRidge, clumpedRidge = 4, 0.5
)

// descentFor returns the descent whose loss suits the noise of an aligned model, at the given level.
// Its width comes from wide, which is no lower.
func (r refinement) descentFor(model *tucker.Model, n *noise, level, wide, fitted float64) *descent {
	// A fit's statistical error is about the fitted share of the noise's energy, so far smaller gains change nothing.
	d := &descent{data: r.data, negligible: level * level * r.slack * min(0.01*fitted, 1e-4)}
	if level > n.common { // the level is at its floor, or is being held up
		d.negligible = max(d.negligible, 0.01*math.Pow(min(level, r.tolerance*n.signal), 2))
	}
	width, ridge := r.cut*wide, 0.0
	if n.clumped {
		d.pass.Tail, width, ridge = clumpedTail, clumpedHead*width, clumpedRidge
	}
	if r.shrunk || r.observed < 0.99 {
		ridge = holesRidge
	}
	if r.only < 0 && ridge > 0 {
		d.ridge = ridgeFor(model, max(ridge*n.common*n.common, tiny*tiny))
	}

	// Beside a level that is held up, even the slices that fit worst may be ordinary.
	lowered := max(n.common, 0.1*r.tolerance*n.signal, tiny) / wide
	beside := noise{scales: build(r.shape, func(k, i int) float64 { return max(n.scales[k][i]*lowered, min(n.scales[k][i], 1)) })}
	trust, widths := beside.trust(), beside.widths()
	d.pass.Inverse = build(r.shape, func(k, i int) float64 { return trust[k][i] / widths[k][i] })
	d.pass.Importance = build(r.shape, func(k, i int) float64 { return widths[k][i] * widths[k][i] })
	kernel.Scale(d.pass.Inverse[0], 1/width, d.pass.Inverse[0])
	kernel.Scale(d.pass.Importance[0], width*width/(1+d.pass.Tail), d.pass.Importance[0])
	if !r.units.allOnes() {
		d.pass.Gain = build(r.shape, func(k, i int) float64 { return 1 / r.units.at(k, i) })
	}
	if r.held != nil {
		d.pass.Codes, d.pass.Folds = r.held.codes, r.held.folds
	}
	return d
}

// trust returns the weight of each slice's residuals: 1, unless it is far noisier than most.
func (n *noise) trust() profile {
	const trusted = 3
	trust := make(profile, len(n.scales))
	for k, scales := range n.scales {
		trust[k] = slices.Clone(scales)
		limit := trusted * stats.Quantile(trust[k], 0.75)
		for i, scale := range scales {
			trust[k][i] = min(1, limit/scale)
		}
	}
	return trust
}

// widths returns how much wider the loss is in each slice. Along an axis whose noise varies much, as over the bands of
// a spectrum, the noisy slices need that. Elsewhere it would only invite the model to take in their outliers.
// No slice gets a narrower loss: it could gain little, and lose its peaks.
func (n *noise) widths() profile {
	const uniform, varied = 1.6, 2.2
	widths := make(profile, len(n.scales))
	for k, scales := range n.scales {
		widths[k] = slices.Clone(scales)
		widest := stats.Quantile(widths[k], 0.85)
		widest = math.Pow(2*widest, min(max((widest-uniform)/(varied-uniform), 0), 1))
		for i, scale := range scales {
			widths[k][i] = max(1, min(scale, widest))
		}
	}
	return widths
}

// ridgeFor returns the penalty that shrinks each singular value s of an aligned model's unfoldings by about
// variance·length/s. With the noise's own variance, that is what the noise adds to it.
func ridgeFor(model *tucker.Model, variance float64) []float64 {
	penalty, values := flatten(model, nil)
	for k, factor := range model.Factors {
		floor, gram := variance*float64(factor.Rows), coreGram(model, k)
		onFactor, onCore := penalty.Factors[k].Row(0), make([]float64, factor.Cols)
		for j := range onCore {
			onCore[j] = floor / (gram.At(j, j) + floor)
			onFactor[j] = gram.At(j, j) * onCore[j]
		}
		for i := 1; i < factor.Rows; i++ {
			copy(penalty.Factors[k].Row(i), onFactor)
		}
		for at, j, inner := 0, 0, tensor.Len(model.Core.Shape[k+1:]); at < len(penalty.Core.Data); at, j = at+inner, j+1 {
			if j == len(onCore) {
				j = 0
			}
			for i := range inner {
				penalty.Core.Data[at+i] += onCore[j]
			}
		}
	}
	return values
}

// coreGram returns the Gram matrix of the core's unfolding along an axis.
func coreGram(model *tucker.Model, axis int) tensor.Matrix {
	gram := linalg.New(model.Core.Shape[axis], model.Core.Shape[axis])
	tensor.AddModeGram(gram, model.Core, model.Core, axis)
	return gram
}
