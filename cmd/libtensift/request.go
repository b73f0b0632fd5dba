package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/cluster"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

// request is the host's JSON. Each operation uses some of its fields.
type request struct {
	Operation string
	// X is the input. For one that lies on workers it has only a Type, and Chunks has their lengths along each axis.
	X, Mask *array
	Chunks  [][]int
	// Workers is the number of threads, on other machines, over which a search may spread.
	Workers int
	Options options
	Video   video.Options
	// Model has the arrays of a model file. Block, if set, narrows it to a block of its input.
	Model map[string]array
	Block *tensor.Block
	// Out has the arrays to fill, by the names of their parts.
	Out     map[string]array
	Path    string
	Payload *array
	// These are for a report.
	Summary tensift.Summary
	Title   string
	Meta    format.Meta
}

// options are tensift's, by the names of their fields, but for those that JSON cannot carry.
type options struct {
	tensift.Options
	// Missing is text, since it may be infinite.
	Missing string
	Tol     float64
	// TimeLimit is in seconds.
	TimeLimit float64
}

// job is a request whose arguments are ready.
type job struct {
	request
	ctx     context.Context
	x       tensor.Source
	options tensift.Options
	model   *tensift.Model
}

func (c *call) perform(text []byte) (any, error) {
	var j job
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&j.request); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			name := strings.ToLower(wrong.Field[strings.LastIndex(wrong.Field, ".")+1:])
			return nil, fmt.Errorf("%s cannot be a %s: it takes %v", name, wrong.Value, wrong.Type)
		}
		return nil, err
	}
	j.ctx = parallel.WithThreads(c.ctx, j.Options.Threads)
	if err := errors.Join(j.openOptions(c), j.openInput(c), j.openModel()); err != nil {
		return nil, err
	}
	return j.do()
}

func (j *job) openOptions(c *call) (err error) {
	o := j.Options.Options
	o.Tolerance, o.TimeLimit = j.Options.Tol, time.Duration(min(j.Options.TimeLimit, 1e9)*float64(time.Second))
	o.Progress = func(stage string, done, total int64) { c.progress.Store(&progress{stage, done, total}) }
	if j.Options.Missing != "" {
		o.Missing = new(float64)
		if *o.Missing, err = strconv.ParseFloat(j.Options.Missing, 64); err != nil {
			return err
		}
	}
	if j.Workers > 0 && (j.Chunks == nil || o.Method == "l1-exact") {
		o.Workers = cluster.Searcher(host{c}, j.Workers)
	}
	o.Mask, err = j.Mask.source()
	j.options = o
	return err
}

func (j *job) openInput(c *call) (err error) {
	if j.Chunks == nil {
		j.x, err = j.X.source()
		return err
	}
	t, err := tensor.ParseDType(j.X.Type)
	if err == nil {
		j.x, err = cluster.Tensor(j.Chunks, t, host{c})
	}
	return err
}

func (j *job) openModel() (err error) {
	if j.Model == nil {
		return nil
	}
	arrays := map[string]tensor.Source{}
	for name, a := range j.Model {
		if slices.Contains(a.Shape, 0) {
			arrays[name] = tensor.New[float64](a.Shape...)
		} else if arrays[name], err = a.source(); err != nil {
			return err
		}
	}
	if j.model, err = tensift.ModelOf(j.ctx, arrays); err == nil && j.Block != nil {
		j.model, err = j.model.Block(*j.Block)
	}
	return err
}
