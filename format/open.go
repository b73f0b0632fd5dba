// Package format reads users' files as tensors, and writes tensors to files. docs/formats.md describes each format.
package format

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/tensor"
)

type (
	// Options say how to read a file. The zero value suits any file that describes itself and holds one array.
	Options = array.Options
	// Meta is what a file says about its array besides the entries. Writers take it to restore labels and names.
	Meta = array.Meta
	// Entry describes one of a file's arrays.
	Entry = array.Entry
	// Named is an array to be written beside others. It may be a scalar or empty.
	Named = array.Named
)

// ErrSeveral reports that a name is needed to choose among a file's arrays.
var ErrSeveral = array.ErrSeveral

// File is an open file or folder whose arrays are listed but not yet read.
type File struct {
	storage  *storage.File
	contents array.Contents
	fetched  int
}

// Input is one array of an open file. Its Source must not be read after Close.
type Input struct {
	*File
	Source tensor.Source
	Meta   Meta
}

// Open opens the array that opts.Var names, or else the file's only candidate.
func Open(ctx context.Context, path string, opts Options) (*Input, error) {
	f, err := OpenFile(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	in, err := f.Input(ctx, opts.Var)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return in, nil
}

// OpenFile lists the arrays of a file or folder.
func OpenFile(ctx context.Context, path string, opts Options) (*File, error) {
	f := &File{fetched: storage.Fetched()}
	var err error
	if f.storage, err = storage.Open(path); err != nil {
		return nil, err
	}
	err = f.guard(func() error {
		c, err := detect(f.storage, opts)
		if err == nil {
			err = c.checkOptions(opts)
		}
		if err != nil {
			return err
		}
		if f.contents, err = c.read(ctx, f.storage, opts); f.contents.Meta.Format == "" {
			f.contents.Meta.Format = c.name
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// guard runs work on the mapped file, and names the file in any error.
func (f *File) guard(work func() error) error {
	if err := fault.Guard(work); err != nil {
		return fmt.Errorf("%s: %w", f.storage.Path, err)
	}
	return nil
}

// Format names the file's format.
func (f *File) Format() string { return f.contents.Meta.Format }

// Entries lists the file's arrays. Callers must not change them.
func (f *File) Entries() []Entry { return f.contents.Entries }

// Has reports whether the file has an array of this name.
func (f *File) Has(name string) bool {
	return slices.ContainsFunc(f.Entries(), func(e Entry) bool { return e.Name == name })
}

// Input opens the named array, or with an empty name the only candidate.
func (f *File) Input(ctx context.Context, name string) (*Input, error) {
	in := &Input{File: f, Meta: f.contents.Meta}
	err := f.guard(func() error {
		entry, err := array.Choose(f.Entries(), name)
		if err == nil {
			err = tensor.CheckShape(entry.Shape)
		}
		if err != nil {
			return err
		}
		in.Meta.Var, in.Meta.Depth = entry.Name, entry.Type
		if in.Meta.SampleAxis < 0 {
			in.Meta.SampleAxis = max(0, len(entry.Shape)-1)
		}
		in.Source, err = entry.Load(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return in, nil
}

// Load copies the named array into memory. It may be empty. A .mat file gives every array at least two axes.
func (f *File) Load(ctx context.Context, name string) (loaded *tensor.Dense[float64], err error) {
	err = f.guard(func() error {
		entry, err := array.Choose(f.Entries(), name)
		if err == nil || errors.Is(err, tensor.ErrEmpty) {
			loaded, err = entry.Dense(ctx)
		}
		return err
	})
	return loaded, err
}

// Paths lists the files and folders that make up the input, for output.NewBatch to protect.
func (f *File) Paths() []string { return append([]string{f.storage.Path}, f.storage.Others...) }

// BytesRead returns the bytes that the process has fetched from storage since the file was opened.
// What the system had cached does not count.
func (f *File) BytesRead() int { return storage.Fetched() - f.fetched }

// Close releases the file.
func (f *File) Close() error { return f.storage.Close() }
