package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// target is where an output goes.
type target struct {
	name string      // as the user gave it
	path string      // absolute, with links followed
	old  fs.FileInfo // what is there now, or nil
}

func (t target) special() bool { return t.old != nil && !t.old.IsDir() && !t.old.Mode().IsRegular() }

// Check reports, before any work is done, a path that cannot be written, that is an input, or that is given twice.
// It skips empty paths. A path with an extension must not be a folder.
func (b *Batch) Check(paths ...string) error {
	var targets []target
	for _, path := range paths {
		if path == "" {
			continue
		}
		t, err := b.resolve(path)
		if err != nil {
			return err
		}
		if t.old != nil && t.old.IsDir() && !IsFolder(path) {
			return t.wrongKind()
		}
		for _, other := range targets {
			if err := t.checkApart(other); err != nil {
				return err
			}
		}
		if !t.special() {
			if err := writable(filepath.Dir(t.path)); err != nil {
				return Failed(path, err)
			}
		}
		targets = append(targets, t)
	}
	return nil
}

// IsFolder reports whether an output's path names a folder: it has no extension, or ends in a separator.
func IsFolder(path string) bool { return filepath.Ext(path) == "" }

func (b *Batch) resolve(name string) (t target, err error) {
	t.name = name
	if t.old, err = os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		t.path, err = locate(filepath.Dir(filepath.Clean(name)))
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("its folder does not exist: %w", syscall.ENOENT)
		}
		t.path = filepath.Join(t.path, filepath.Base(name))
		return t, Failed(name, err)
	}
	if t.path = name; err != nil || t.special() {
		return t, Failed(name, err)
	}
	if t.path, err = locate(name); err == nil {
		err = writable(t.path)
	}
	if err != nil {
		return t, Failed(name, err)
	}
	for _, input := range b.inputs {
		if t.holds(input) {
			return t, fmt.Errorf("cannot write %s: that would replace the input %s", name, input)
		}
	}
	if t.old.IsDir() && t.holds(".") {
		return t, fmt.Errorf("cannot write %s: that would replace the working folder; name a new folder", name)
	}
	return t, nil
}

func locate(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// holds reports whether the existing target is path or a folder above it.
func (t target) holds(path string) bool {
	if t.old.IsDir() {
		if located, err := locate(path); err == nil && within(located, t.path) {
			return true
		}
	}
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, t.old)
}

func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func (t target) checkApart(other target) error {
	if !t.special() && (within(t.path, other.path) || within(other.path, t.path)) {
		return fmt.Errorf("the outputs %s and %s would overwrite each other", other.name, t.name)
	}
	return nil
}

func (t target) wrongKind() error {
	if t.old.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", t.name)
	}
	return fmt.Errorf("cannot write %s: it is a file, and a path without an extension means a folder", t.name)
}

// CheckFolder refuses an existing folder that has a file which the new output would not replace.
func CheckFolder(path string, replaces func(name string) bool) error {
	folder := os.DirFS(path)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || replaces(name) || slices.Contains([]string{".DS_Store", "Thumbs.db"}, entry.Name()) {
			return err
		}
		return fmt.Errorf("the folder holds %q, which is not part of this output; name a new or empty folder", name)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return Failed(path, err)
}
