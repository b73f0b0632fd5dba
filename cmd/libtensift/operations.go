package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/cluster"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

func (j *job) do() (any, error) {
	switch j.Operation {
	case "methods":
		return tensift.Methods(), nil
	case "fit":
		return j.fitted(tensift.Fit(j.ctx, j.x, j.options))
	case "apply":
		return j.fitted(tensift.Apply(j.ctx, j.model, j.x, j.options))
	case "apply-each":
		return j.applyEach()
	case "parts":
		return nil, j.parts()
	case "scores":
		return j.scores()
	case "coefficients":
		c := j.model.Coefficients()
		return lendValues(c.Data, c.Rows, c.Cols), nil
	case "expand":
		return nil, j.expand()
	case "load":
		return j.load()
	case "save":
		return nil, j.save()
	case "report":
		return nil, j.report()
	case "video":
		return j.video()
	case "work":
		return j.work()
	}
	return nil, fmt.Errorf("unknown operation %q", j.Operation)
}

func (j *job) fitted(r *tensift.Result, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	model, err := j.lendModel(r.Model)
	return map[string]any{"summary": r.Summary, "model": model}, err
}

// lendModel returns the arrays of the model's file, with an empty one for every identity factor, and any others.
func (j *job) lendModel(m *tensift.Model, others ...format.Named) (_ any, err error) {
	arrays := map[string]array{}
	for _, named := range append(m.Arrays(), others...) {
		if arrays[named.Name], err = lend(j.ctx, named.Source); err != nil {
			return nil, err
		}
	}
	for k, factor := range m.Tucker.Factors {
		if factor.IsZero() {
			arrays[fmt.Sprint("factor_", k)] = lendValues[float64](nil, 0, 0)
		}
	}
	return map[string]any{"arrays": arrays, "shape": m.Shape, "axes": m.Axes}, nil
}

// parts fills Out. The low-rank part needs no input.
func (j *job) parts() error {
	parts := map[string]func() tensor.Source{"low_rank": j.model.LowRank}
	if j.x != nil {
		s, err := j.model.Split(j.ctx, j.x, j.options)
		if err != nil {
			return err
		}
		parts = map[string]func() tensor.Source{"low_rank": s.LowRank, "sparse": s.Sparse, "outliers": s.Outliers}
	}
	for name, out := range j.Out {
		if err := out.fill(j.ctx, parts[name]()); err != nil {
			return err
		}
	}
	return nil
}

// scores returns, for each axis, the score of each slice.
func (j *job) scores() (any, error) {
	s, err := j.model.Split(j.ctx, j.x, j.options)
	if err != nil {
		return nil, err
	}
	scores, err := s.Scores(j.ctx)
	var lists []array
	for _, axis := range scores {
		values := make([]float64, len(axis))
		for i, slice := range axis {
			values[i] = slice.Score
		}
		lists = append(lists, lendValues(values, len(values)))
	}
	return lists, err
}

// applyEach applies the model to each slice of the first axis alone, so that no sample's answer depends on another.
// It returns a row for each: its coefficients, then its score. A sample with no entry gets NaN.
func (j *job) applyEach() (any, error) {
	whole, err := j.X.raw()
	if err != nil {
		return nil, err
	}
	count, width := whole.Shape[0], j.model.Coefficients().Cols+1
	rows, serial := slices.Repeat([]float64{math.NaN()}, count*width), parallel.WithThreads(j.ctx, 1)
	j.options.Threads = 1
	err = parallel.For(j.ctx, count, func(_, i int) error {
		one := whole
		one.Shape, one.Origin = slices.Concat([]int{1}, whole.Shape[1:]), whole.Origin+i*whole.Strides[0]
		sample, _ := one.Source() // the whole was opened as the input
		r, err := tensift.Apply(serial, j.model, sample, j.options)
		if errors.Is(err, tensift.ErrNothingObserved) {
			return nil
		} else if err != nil {
			return fmt.Errorf("sample %d: %w", i, err)
		}
		scores, err := r.Scores(serial)
		if err == nil {
			copy(rows[i*width:], r.Model.Coefficients().Data)
			rows[(i+1)*width-1] = scores[0][0].Score
		}
		return err
	})
	return lendValues(rows, count, width), err
}

// expand is the inverse of applyEach: it fills Out with the samples whose coefficients are the rows of X.
func (j *job) expand() error {
	rows, err := tensor.Load(j.ctx, j.x)
	if err != nil {
		return err
	}
	m, count := j.model, rows.Shape[0]
	if m.Shape[0] = count; m.Tucker.Factors[0].IsZero() {
		m.Tucker.Core.Shape[0], m.Tucker.Core.Data = count, rows.Data
	} else {
		m.Tucker.Factors[0] = tensor.Unfold(rows, 0)
	}
	j.x = nil
	return j.parts()
}

// video fills Out, whose arrays are in C order.
func (j *job) video() (any, error) {
	var out video.Arrays
	for name, dst := range map[string]*[]byte{"background": &out.Background, "foreground": &out.Foreground, "masks": &out.Masks} {
		if a, wanted := j.Out[name]; wanted {
			r, err := a.raw()
			if *dst = r.Bytes; err != nil {
				return nil, err
			}
		}
	}
	j.Video.Progress = j.options.Progress
	return video.SeparateArray(j.ctx, j.x, out, j.Video)
}

func (j *job) work() (any, error) {
	payload, err := j.Payload.raw()
	if err != nil {
		return nil, err
	}
	reply, err := cluster.Work(j.ctx, payload.Bytes, j.x, j.options.Mask)
	return lendValues(reply, len(reply)), err
}
