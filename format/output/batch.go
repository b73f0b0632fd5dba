// Package output makes a command's files appear together and whole, or not at all, and never in place of an input.
//
//	batch := output.NewBatch(inputs...)
//	defer batch.Discard()
//	file, err := batch.Create(path)
//	...
//	return batch.Commit()
package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// Batch is the outputs of one command. Until Commit, each lies under a hidden name beside its target.
type Batch struct {
	// Live makes outputs that replace nothing grow under their own names, for an input that may never end.
	Live   bool
	inputs []string
	mu     sync.Mutex
	staged []*staged
}

type staged struct {
	target
	temporary string // empty for a device, a pipe or a live output, which is written directly
	file      *os.File
	backup    string
}

// NewBatch returns an empty batch that protects the given files and folders.
func NewBatch(inputs ...string) *Batch { return &Batch{inputs: inputs} }

// Create returns the file that will become path. The batch closes it.
func (b *Batch) Create(path string) (*os.File, error) {
	s, err := b.stage(path, false)
	if err != nil {
		return nil, err
	}
	return s.file, nil
}

// Reserve returns the name of an empty file, with the same extension, for another program to fill.
func (b *Batch) Reserve(path string) (string, error) {
	s, err := b.stage(path, false)
	if err != nil {
		return "", err
	}
	if s.temporary == "" {
		return s.path, nil
	}
	file := s.file
	s.file = nil
	return s.temporary, file.Close()
}

// Folder returns the name of an empty folder that will become path. It replaces an existing folder only if it has a
// file for each one there, as when a command is run again.
func (b *Batch) Folder(path string) (string, error) {
	s, err := b.stage(path, true)
	if err != nil {
		return "", err
	}
	return cmp.Or(s.temporary, s.path), nil
}

func (b *Batch) stage(path string, folder bool) (*staged, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t, err := b.resolve(path)
	if err != nil {
		return nil, err
	}
	for _, other := range b.staged {
		if err := t.checkApart(other.target); err != nil {
			return nil, err
		}
	}
	if t.old != nil && t.old.IsDir() != folder {
		return nil, t.wrongKind()
	}
	s := &staged{target: t}
	switch {
	case t.special():
		s.file, err = os.OpenFile(t.path, os.O_WRONLY, 0)
	case b.Live && folder && isVacant(t.path):
		s.old, err = nil, os.MkdirAll(t.path, 0o777)
	case b.Live && t.old == nil:
		s.file, err = os.OpenFile(t.path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	case folder:
		s.temporary = hidden(t.path)
		err = os.Mkdir(s.temporary, 0o777)
	default:
		s.temporary = hidden(t.path)
		s.file, err = os.OpenFile(s.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		return nil, Failed(path, err)
	}
	if t.old != nil && s.temporary != "" {
		_ = os.Chmod(s.temporary, t.old.Mode().Perm()) // some file systems have no permissions
	}
	b.staged = append(b.staged, s)
	return s, nil
}

func isVacant(folder string) bool {
	entries, err := os.ReadDir(folder)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

func hidden(path string) string {
	return filepath.Join(filepath.Dir(path), ".tensift-partial-"+strconv.FormatUint(rand.Uint64(), 36)+filepath.Ext(path))
}

// Failed words an error in writing path without the hidden name. It returns nil for nil.
func Failed(path string, err error) error {
	if err == nil {
		return nil
	}
	switch cause := err.(type) { //nolint:errorlint // only a bare system error has no more to say than its cause
	case *fs.PathError:
		err = cause.Err
	case *os.LinkError:
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// Commit puts every output in place. If one fails, all earlier files stay as they were.
func (b *Batch) Commit() error {
	defer b.Discard()
	for _, s := range b.staged {
		if err := s.finish(); err != nil {
			return err
		}
	}
	for i, s := range b.staged {
		if err := s.install(i < len(b.staged)-1); err != nil {
			for _, done := range slices.Backward(b.staged[:i]) {
				err = errors.Join(err, done.undo())
			}
			return Failed(s.name, err)
		}
	}
	for _, s := range b.staged {
		if s.backup != "" {
			_ = os.RemoveAll(s.backup) // the outputs are in place, whatever becomes of this
		}
	}
	b.staged = nil
	return nil
}

func (s *staged) finish() error {
	if file := s.file; file != nil {
		s.file = nil
		return Failed(s.name, file.Close())
	}
	if s.old == nil || !s.old.IsDir() {
		return nil
	}
	return CheckFolder(s.name, func(name string) bool {
		_, err := os.Lstat(filepath.Join(s.temporary, name))
		return err == nil
	})
}

// install renames the output. An old file is kept aside if a later output could still fail.
func (s *staged) install(undoable bool) error {
	if s.temporary == "" {
		return nil
	}
	if s.old != nil && (undoable || s.old.IsDir()) {
		// A second link leaves no moment at which the path is missing. Folders, and some file systems, have none.
		backup := hidden(s.path)
		if os.Link(s.path, backup) != nil {
			if err := os.Rename(s.path, backup); err != nil {
				return err
			}
		}
		s.backup = backup
	}
	err := os.Rename(s.temporary, s.path)
	if err != nil && s.backup != "" {
		return errors.Join(err, os.Rename(s.backup, s.path), os.RemoveAll(s.backup))
	}
	return err
}

func (s *staged) undo() error {
	if s.temporary == "" {
		return nil
	}
	if err := os.Rename(s.path, s.temporary); err != nil || s.backup == "" {
		return err
	}
	return os.Rename(s.backup, s.path)
}

// Discard removes whatever has not been committed.
func (b *Batch) Discard() {
	for _, s := range b.staged {
		if s.file != nil {
			_ = s.file.Close()
		}
		if s.temporary != "" {
			_ = os.RemoveAll(s.temporary)
		}
	}
	b.staged = nil
}
