package robust

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// RankPoint is one point of the curve from which a rank was chosen.
type RankPoint struct {
	Rank []int `json:"rank"`
	// Error is the mean absolute error on held-out entries, outliers included, over that of predicting zero.
	Error float64 `json:"error"`
}

// aligned returns the model with orthonormal factors, whose columns are in falling order of the core's energy.
func aligned(model *tucker.Model) (*tucker.Model, error) {
	model = orthonormal(model)
	for k, factor := range model.Factors {
		_, vectors, err := linalg.Eigen(coreGram(model, k))
		if err != nil {
			return nil, err
		}
		model.Factors[k], model.Core = linalg.Product(factor, vectors), tensor.ModeProduct(nil, model.Core, vectors.T(), k)
	}
	return model, nil
}

// truncated returns the leading part of an aligned model.
func truncated(model *tucker.Model, rank []int) *tucker.Model {
	part := &tucker.Model{Core: tensor.New[float64](rank...)}
	_ = tensor.ReadInto(model.Core, tensor.Whole(rank), part.Core.Data) // memory cannot fail to be read
	for k, factor := range model.Factors {
		part.Factors = append(part.Factors, factor.ColRange(0, rank[k]).Clone())
	}
	return part
}

// truncations returns falling ranks for an aligned model, from its own down to 1. Each step drops the column that holds
// the least energy for its parameters. Long paths are thinned.
func truncations(model *tucker.Model) [][]int {
	rank, shape, strides := model.Rank(), model.Shape(), tensor.Strides(model.Core.Shape)
	path := [][]int{slices.Clone(rank)}
	for previous := 0.0; tensor.Len(rank) > 1; {
		var best []int
		least := math.Inf(1)
		for k, r := range rank {
			if r == 1 {
				continue
			}
			lower, last := slices.Clone(rank), tensor.Whole(slices.Clone(rank))
			lower[k], last.Start[k], last.Shape[k] = r-1, r-1, 1
			energy := 0.0
			for run := range last.Runs(strides) {
				for i := range run.Len {
					value := model.Core.Data[run.Offset+i*run.Step]
					energy += value * value
				}
			}
			lower = feasible(lower, shape)
			if cost := energy / max(1, freedom(rank, shape)-freedom(lower, shape)); best == nil || cost < least {
				best, least = lower, cost
			}
		}
		if least > 10*previous && !slices.Equal(path[len(path)-1], rank) { // a gap is where a true rank would be
			path = append(path, rank)
		}
		rank, previous = best, least
		if last := path[len(path)-1]; slices.Max(last) <= 12 || freedom(rank, shape) <= 0.95*freedom(last, shape) {
			path = append(path, rank)
		}
	}
	return path
}

// judge measures the mean absolute error of models on entries that they were not fitted to. Among robust measures it is
// the one that outliers shift by a constant, so it neither ignores a missed peak nor rewards a fit to outliers.
type judge struct {
	sample sample
	// at lists the usable entries of each mode's fibres, and values holds them all, within bounds.
	at     [][]int
	values []float64
	// weights, unless nil, multiplies each entry's error.
	weights []float64
}

// weigh makes each entry count as much as a profile says.
func (j *judge) weigh(d *data, p profile) {
	j.weights = j.weights[:0]
	for k, places := range j.at {
		for _, at := range places {
			j.weights = append(j.weights, d.across(p, d.position(&j.sample[k], at), -1))
		}
	}
}

func (d *data) newJudge(s sample, signal float64) *judge {
	j := &judge{sample: s, at: make([][]int, len(s))}
	for k, f := range s {
		for at, value := range f.values.Data {
			if !math.IsNaN(value) {
				j.at[k], j.values = append(j.at[k], at), append(j.values, min(max(value, d.centre-largestResidual*signal), d.centre+largestResidual*signal))
			}
		}
	}
	return j
}

// errors returns a model's absolute error on each entry.
func (j *judge) errors(ctx context.Context, model *tucker.Model) ([]float64, error) {
	low, err := predict(ctx, model, j.sample)
	if err != nil {
		return nil, err
	}
	errors := make([]float64, 0, len(j.values))
	for k, places := range j.at {
		for _, at := range places {
			errors = append(errors, math.Abs(j.values[len(errors)]-low[k].values.Data[at]))
		}
	}
	for i, weight := range j.weights {
		errors[i] *= weight
	}
	return errors, nil
}

// zeroError is the error of predicting zero.
func (j *judge) zeroError() float64 {
	total := tiny
	for _, value := range j.values {
		total += math.Abs(value) / float64(len(j.values))
	}
	return total
}

// worse reports whether the errors exceed the best ones by more than the slack, and by more than chance would give.
func worse(errors, best []float64, slack float64) bool {
	var excess, squares float64
	for i, e := range errors {
		excess, squares = excess+e-best[i], squares+(e-best[i])*(e-best[i])
	}
	return excess > max(slack*float64(len(errors)), 0.5*math.Sqrt(squares))
}

// choice is a model with its errors, and the curve on which it lies.
type choice struct {
	model  *tucker.Model
	errors []float64
	curve  []RankPoint
}

// prune returns the lowest truncation of a model that is no worse than the best.
func (j *judge) prune(ctx context.Context, model *tucker.Model, slack float64) (choice, error) {
	const patience = 3
	model, err := aligned(model)
	if err != nil {
		return choice{}, err
	}
	var chosen choice
	var best []float64
	zero, rejected := j.zeroError(), 0
	for _, rank := range truncations(model) {
		part := truncated(model, rank)
		errors, err := j.errors(ctx, part)
		if err != nil {
			return choice{}, err
		}
		chosen.curve = append(chosen.curve, RankPoint{rank, stats.Mean(errors) / zero})
		if best == nil || stats.Sum(errors) < stats.Sum(best) {
			best = errors
		}
		if !worse(errors, best, slack) {
			chosen.model, chosen.errors, rejected = part, errors, 0
		} else if rejected++; rejected == patience {
			break
		}
	}
	return chosen, nil
}

// holdout marks one entry in each folds, evenly over every slice, without a list: those whose slices' random codes add
// up to a multiple of folds.
type holdout struct {
	codes profile
	folds int
}

func (d *data) newHoldout(folds int) *holdout {
	h := &holdout{folds: folds, codes: build(d.shape, func(_, i int) float64 { return float64(i % folds) })}
	for _, codes := range h.codes {
		d.rng.Shuffle(len(codes), func(i, j int) { codes[i], codes[j] = codes[j], codes[i] })
	}
	return h
}

// keep returns a copy of the sample with only the held-out entries, or only the others. The rest are NaN.
func (d *data) keep(s sample, h *holdout, held bool) sample {
	kept := slices.Clone(s)
	for k, f := range s {
		kept[k].values = f.values.Clone()
		for i, start := range f.starts {
			code := 0.0
			for axis, codes := range h.codes {
				code += codes[d.index(start, axis)]
			}
			code -= h.codes[k][0]
			match, row := float64((h.folds-int(code)%h.folds)%h.folds), kept[k].values.Row(i)
			for j, own := range h.codes[k] {
				if (own == match) != held {
					row[j] = math.NaN()
				}
			}
		}
	}
	return kept
}
