package robust

import (
	"context"
	"math"

	"github.com/tensift/tensift/tucker"
)

// refinement fits a model to every entry, in streaming passes. It alternates between measuring the noise on a sample
// and descending the loss that the noise implies.
type refinement struct {
	*data
	sample sample
	// held, unless nil, is kept from the fit.
	held *holdout
	// shrunk asks for the ridge of a fit with holes. A rank that was chosen under it needs it in the final fit too.
	shrunk bool
	// first, unless zero, is the level from which to lower the cut step by step, however small the noise.
	first float64
	// cut is the residual, in deviations, at which an entry's weight has fallen to a quarter.
	cut float64
	// enough, unless zero, is a level at which to stop though it still falls.
	enough float64
	// slack multiplies the gain at which the descent ends.
	slack float64
}

// run returns the refined model, its noise, and whether it converged.
func (r refinement) run(ctx context.Context, model *tucker.Model, run *journal) (*tucker.Model, *noise, bool, error) {
	const maxRounds, patience, fastestForcedFall = 80, 4, 0.4
	fitted := r.fittedShare(model)
	level, steps, settled, converged := r.first/fastestForcedFall, 3, 0, false
	for round := 0; ; round++ {
		low, err := predict(ctx, model, r.sample)
		if err != nil {
			return nil, nil, false, err
		}
		n, err := r.measureNoise(ctx, r.sample, low, fitted)
		if err != nil {
			return nil, nil, false, err
		}
		previous := level
		if level = max(n.common, 0.1*r.tolerance*n.signal, tiny); r.first > 0 {
			level = max(level, fastestForcedFall*previous)
		}
		settled = (settled + 1) * count(math.Abs(level-previous) < 0.1*level)
		converged = converged && settled > 0 || settled > 1 && level <= r.tolerance*n.signal
		if converged || settled > patience || level < r.enough || round == maxRounds || run.spent() {
			return model, n, converged, nil
		}
		// While the level falls fast, a few steps for each are enough.
		wide := level
		if steps = min(3*steps, 60); round == 0 || level < 0.7*previous {
			steps = 3
		}
		if level < 0.3*previous && r.first == 0 || level <= r.tolerance*n.signal {
			wide = generous(level, n.signal)
		}
		if r.only < 0 {
			if model, err = aligned(model); err != nil {
				return nil, nil, false, err
			}
		}
		d := r.descentFor(model, n, level, wide, fitted)
		if round == 0 && r.held != nil { // directions that were just added gain little at first
			d.negligible = 0
		}
		model, converged, err = d.descend(ctx, model, min(steps, run.left()), func() {
			run.record(ctx, "refining on all entries", n.common, n.signal)
		})
		if err != nil {
			return nil, nil, false, err
		}
	}
}
