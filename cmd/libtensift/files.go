package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/report"
	"github.com/tensift/tensift/tensor"
)

// curPrefix begins the names of a model's CUR parts.
const curPrefix = "cur_"

// load reads the model with its CUR parts, which tensift.OpenModel leaves out.
func (j *job) load() (any, error) {
	model, err := tensift.OpenModel(j.ctx, j.Path)
	if err != nil {
		return nil, err
	}
	file, err := format.OpenFile(j.ctx, j.Path, format.Options{})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var parts []format.Named
	for _, entry := range file.Entries() {
		if !strings.HasPrefix(entry.Name, curPrefix) {
			continue
		}
		values, err := file.Load(j.ctx, entry.Name)
		if err != nil {
			return nil, err
		}
		part := format.Named{Name: entry.Name, Source: values}
		if entry.Type == tensor.Int64 { // a list of indices, to which a .mat has given two axes
			indices := tensor.New[int64](len(values.Data))
			for i, value := range values.Data {
				indices.Data[i] = int64(value)
			}
			part.Source = indices
		}
		parts = append(parts, part)
	}
	return j.lendModel(model, parts...)
}

// save writes the model with its CUR parts, which tensift.ModelOf leaves out.
func (j *job) save() error {
	arrays := j.model.Arrays()
	for _, name := range slices.Sorted(maps.Keys(j.Model)) {
		if a := j.Model[name]; strings.HasPrefix(name, curPrefix) {
			src, _ := a.source() // it was opened with the model
			arrays = append(arrays, format.Named{Name: name, Source: src})
		}
	}
	batch := output.NewBatch()
	defer batch.Discard()
	if err := format.WriteAll(j.ctx, batch, j.Path, arrays); err != nil {
		return err
	}
	return batch.Commit()
}

func (j *job) report() error {
	batch := output.NewBatch()
	defer batch.Discard()
	file, err := batch.Create(j.Path)
	if err != nil {
		return err
	}
	split, err := j.model.Split(j.ctx, j.x, j.options)
	if err != nil {
		return err
	}
	page := report.Fit{Result: &tensift.Result{Split: split, Summary: j.Summary}, Title: cmp.Or(j.Title, "array"), Meta: j.Meta}
	if page.SliceScores, err = split.Scores(j.ctx); err != nil {
		return err
	}
	page.Count(page.SliceScores)
	page.Meta.Depth = j.x.Layout().Type
	if err := page.Write(j.ctx, file); err != nil {
		return output.Failed(j.Path, err)
	}
	return batch.Commit()
}
