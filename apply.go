package tensift

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// Apply projects new samples robustly onto a model, in bounded memory. They have the shape of the model's input but
// for the sample axis, which a single sample may leave out. The result's Model has their Coefficients, and their
// Scores are relative to the noise of the model's own input.
//
// The options may mark missing entries, reshape, and set the tolerance and limits; the rest come from the model.
func Apply(ctx context.Context, m *Model, x tensor.Source, o Options) (*Result, error) {
	if o.Method != "" || o.Rank != nil || o.MergeAxes != nil || o.SampleAxis != nil {
		return nil, UsageError("the method, rank and axes come from the model")
	}
	if err := o.Check(); err != nil {
		return nil, err
	}
	ctx, j := o.within(ctx), job{method: method{name: "apply", robust: true}, start: time.Now()}
	var sampleLabels [][]string
	if shape, axis := x.Layout().Shape, m.Axes[m.SampleAxis][0]; o.Reshape == nil && m.isOneSample(shape) {
		o.Reshape = slices.Insert(slices.Clone(shape), axis, 1)
		sampleLabels = slices.Insert(slices.Clone(o.Labels), min(axis, len(o.Labels)), nil)
	}
	x, err := prepare(ctx, x, &o)
	if err != nil {
		return nil, err
	}
	if sampleLabels != nil { // prepare drops labels with any reshaping, but this one keeps every axis
		o.Labels = sampleLabels
	}
	if err := m.accepts(x.Layout().Shape, o.Labels); err != nil {
		return nil, err
	}
	j.plan = plan{view: view{x.Layout().Shape, m.Axes}, sampleAxis: m.SampleAxis}
	if err := j.open(ctx, x, o); err != nil {
		return nil, err
	}

	model, noise := j.known(m)
	unknown := clearUnobserved(model, m.SampleAxis)
	s, err := assessed(robust.Project(ctx, j.problem.x, model, noise, m.SampleAxis, robustSettings(j.problem)))
	if err != nil {
		return nil, err
	}
	// The model fills a slice that only the new samples lack.
	if lists := s.assessment.Unobserved; lists != nil {
		unknown[m.SampleAxis] = lists[m.SampleAxis]
	}
	s.assessment.Unobserved = unknown
	return j.finish(ctx, s)
}

// known returns a copy of what a model knows of new samples, in their unit and order of storage.
func (j *job) known(m *Model) (*tucker.Model, robust.Noise) {
	// The model's own samples are about to be replaced, so their order does not matter.
	own := view{m.Shape, slices.Clone(j.arrangement.groups)}
	own.groups[m.SampleAxis] = m.Axes[m.SampleAxis]
	model, noise := own.adopt(m.Tucker, m.view()).Clone(), own.adoptNoise(m.Noise, m.view())
	kernel.Scale(model.Core.Data, 1/j.in.unit, model.Core.Data)
	noise.Level, noise.Signal = noise.Level/j.in.unit, noise.Signal/j.in.unit
	return model, noise
}

// clearUnobserved zeroes the factors' rows of NaN, and lists them for each axis but the samples'.
func clearUnobserved(model *tucker.Model, sampleAxis int) [][]int {
	cleared := make([][]int, len(model.Factors))
	for k, factor := range model.Factors {
		for i := 0; i < factor.Rows && k != sampleAxis; i++ {
			if math.IsNaN(factor.At(i, 0)) {
				clear(factor.Row(i))
				cleared[k] = append(cleared[k], i)
			}
		}
	}
	return cleared
}

// isOneSample reports whether a shape is that of the model's input without its sample axis.
func (m *Model) isOneSample(shape []int) bool {
	samples := m.Axes[m.SampleAxis]
	return len(samples) == 1 && slices.Equal(shape, slices.Delete(slices.Clone(m.Shape), samples[0], samples[0]+1))
}

// accepts checks that new samples line up with the model's.
func (m *Model) accepts(shape []int, labels [][]string) error {
	keys, samples := labelKeys(labels, shape), m.Axes[m.SampleAxis]
	for k, size := range m.Shape {
		switch {
		case len(shape) != len(m.Shape) || shape[k] != size && !slices.Contains(samples, k):
			return fmt.Errorf("the input has shape %v, but the model was fitted to %v with samples along axis %d: the other axes must agree", shape, m.Shape, samples[0])
		case k < len(m.labelKeys) && keys[k] != 0 && m.labelKeys[k] != 0 && keys[k] != m.labelKeys[k] && !slices.Contains(samples, k):
			return fmt.Errorf("the labels along axis %d differ from those that the model was fitted to, or are in another order", k)
		}
	}
	return nil
}
