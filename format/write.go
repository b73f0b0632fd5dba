package format

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/tensift/tensift/format/images"
	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/npy"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/tensor"
)

// Check reports, before any work is done, why Write could not put an array of this shape at path.
// The path itself is for output.Batch.Check to judge.
func Check(path string, shape []int, meta Meta) error {
	if output.IsFolder(path) {
		return images.CheckFolder(path, shape, meta)
	}
	c, err := writer(path, func(c codec) bool { return c.write != nil || c.writeAll != nil })
	if err != nil || c.check == nil {
		return err
	}
	return output.Failed(path, c.check(shape, meta))
}

// CheckAll reports, before any work is done, why WriteAll could not write to path.
func CheckAll(path string) error {
	c, err := writer(path, func(c codec) bool { return c.writeAll != nil })
	if err != nil || c.check == nil {
		return err
	}
	return output.Failed(path, c.check(nil, Meta{}))
}

func writer(path string, able func(codec) bool) (codec, error) {
	if c, ok := byExtension(path); ok && able(c) {
		return c, nil
	}
	var extensions []string
	for _, c := range codecs() {
		if able(c) {
			extensions = append(extensions, c.extensions[0])
		}
	}
	return codec{}, fmt.Errorf("cannot write %s: its extension must be one of %s", path, strings.Join(extensions, ", "))
}

// Write adds src to a batch, in the format that path's extension names and in the type of its layout.
// It works block by block. A path without an extension becomes a folder of images.
func Write(ctx context.Context, batch *output.Batch, path string, src tensor.Source, meta Meta) error {
	if err := Check(path, src.Layout().Shape, meta); err != nil {
		return err
	}
	if output.IsFolder(path) {
		return images.WriteFolder(ctx, batch, path, src, meta)
	}
	c, _ := byExtension(path)
	if c.write == nil {
		return WriteAll(ctx, batch, path, []Named{{Name: cmp.Or(identifier(meta.Var), "data"), Source: src}})
	}
	file, err := batch.Create(path)
	if err != nil {
		return err
	}
	return output.Failed(path, c.write(ctx, file, src, meta))
}

// identifier returns name if every format and language accepts it for a variable, and else nothing.
func identifier(name string) string {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	lower := strings.ToLower(name)
	if name == "" || len(name) > 63 || !strings.Contains(letters, lower[:1]) || strings.Trim(lower, letters+"_0123456789") != "" {
		return ""
	}
	return name
}

// WriteAll adds one file of several arrays to a batch.
func WriteAll(ctx context.Context, batch *output.Batch, path string, arrays []Named) error {
	if err := CheckAll(path); err != nil {
		return err
	}
	file, err := batch.Create(path)
	if err != nil {
		return err
	}
	c, _ := byExtension(path)
	return output.Failed(path, c.writeAll(ctx, file, arrays))
}

// As returns a view of src that is written as another type. Integers are rounded and clamped.
func As(src tensor.Source, t tensor.DType) tensor.Source { return array.Retyped(src, t) }

// Stack writes an .npy file of 8-bit frames whose number is not known beforehand.
type Stack struct {
	path  string
	file  *os.File
	shape []int
}

// CreateStack adds an .npy file of frames of the given shape to a batch.
func CreateStack(batch *output.Batch, path string, frame []int) (*Stack, error) {
	file, err := batch.Create(path)
	if err != nil {
		return nil, err
	}
	s := &Stack{path, file, append([]int{0}, frame...)}
	_, err = file.Write(s.header())
	return s, output.Failed(path, err)
}

func (s *Stack) header() []byte { return npy.Header(s.shape, tensor.Uint8, false) }

// Append writes one or more whole frames.
func (s *Stack) Append(frames []byte) error {
	s.shape[0] += len(frames) / tensor.Len(s.shape[1:])
	_, err := s.file.Write(frames)
	return output.Failed(s.path, err)
}

// Finish records the number of frames. It must come before the batch is committed.
func (s *Stack) Finish() error {
	_, err := s.file.WriteAt(s.header(), 0)
	return output.Failed(s.path, err)
}
