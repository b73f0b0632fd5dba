package images

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maruel/natural"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// Folder is the images of a folder, in natural order: 2.png comes before 10.png. Other files are ignored.
type Folder struct {
	Frame
	// Names are relative to the folder, with "/" between parts.
	Names []string
	// Subfolders is nil, unless the folder has no images of its own. Then Names lists those of these sub-folders.
	Subfolders []string
	path       string
}

// Open lists a folder's images and checks that they have one size. Among colour images, a grey one is read as colour.
func Open(ctx context.Context, path string) (*Folder, error) {
	f := &Folder{path: path}
	if err := f.list(); err != nil {
		return nil, err
	}
	frames := make([]Frame, len(f.Names))
	err := parallel.For(ctx, len(frames), func(_, i int) error {
		return f.visit(i, func(p picture) error { frames[i] = p.Frame; return nil })
	})
	if err != nil {
		return nil, err
	}
	counts, usual := map[Frame]int{}, 0
	for i, frame := range frames {
		if counts[frame]++; counts[frame] > counts[frames[usual]] {
			usual = i
		}
	}
	f.Frame = frames[usual]
	for _, frame := range frames {
		if f.Channels == 1 && frame.Channels == 3 {
			f.Channels = 3
		}
	}
	if i := slices.IndexFunc(frames, func(frame Frame) bool { return !f.takes(frame) }); i >= 0 {
		return nil, fmt.Errorf("%q is %s, but %q is %s; all images must have one size and depth", f.Names[i], frames[i].describe(), f.Names[usual], frames[usual].describe())
	}
	return f, nil
}

func (f Frame) describe() string { return human.Shape(f.Shape()) + " " + f.Type.String() }

func (f Frame) takes(other Frame) bool {
	if other.Channels == 1 && f.Channels == 3 {
		other.Channels = 3
	}
	return f == other
}

func (f *Folder) list() error {
	own, folders, err := listFolder(f.path)
	if f.Names = own; err != nil || len(own) > 1 {
		return err
	}
	for _, folder := range folders {
		names, _, err := listFolder(filepath.Join(f.path, folder))
		if err != nil {
			return err
		}
		for _, name := range names {
			f.Names = append(f.Names, folder+"/"+name)
		}
		if len(names) > 0 {
			f.Subfolders = append(f.Subfolders, folder)
		}
	}
	if len(own) == 1 && f.Subfolders != nil {
		return fmt.Errorf("there is one image, %q, beside folders of images such as %q; name the one that you mean", own[0], f.Subfolders[0])
	}
	if f.Names == nil {
		return errors.New("there are no PNG, JPEG, BMP, PGM or TIFF images in the folder or in its sub-folders")
	}
	return nil
}

func listFolder(path string) (images, folders []string, err error) {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name, mode := entry.Name(), entry.Type()
		if mode&os.ModeSymlink != 0 {
			if info, err := os.Stat(filepath.Join(path, name)); err == nil {
				mode = info.Mode()
			}
		}
		switch {
		case strings.HasPrefix(name, "."):
		case mode.IsDir():
			folders = append(folders, name)
		case slices.Contains(Extensions(), extension(name)):
			images = append(images, name)
		}
	}
	for _, names := range [][]string{images, folders} {
		slices.SortStableFunc(names, func(a, b string) int { return natural.Compare(strings.ToLower(a), strings.ToLower(b)) })
	}
	return images, folders, err
}

// Paths lists the image files.
func (f *Folder) Paths() []string {
	paths := make([]string, len(f.Names))
	for i, name := range f.Names {
		paths[i] = filepath.Join(f.path, name)
	}
	return paths
}

func (f *Folder) visit(i int, use func(picture) error) error {
	err := storage.Borrow(filepath.Join(f.path, f.Names[i]), func(data []byte) error {
		p, err := parse(data)
		if err != nil {
			return err
		}
		return use(p)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", array.Printable(f.Names[i]), err)
	}
	return nil
}

// decode fills dst with frame i in the folder's type.
func (f *Folder) decode(i int, dst []byte) error {
	return f.visit(i, func(p picture) error {
		if !f.takes(p.Frame) {
			return errors.New("the image changed while the folder was being read")
		}
		if err := p.decode(dst[:p.size()]); err != nil || p.Channels == f.Channels {
			return err
		}
		size := f.Type.Size()
		for at := f.Len() - 1; at >= 0; at-- {
			copy(dst[at*size:][:size], dst[at/3*size:])
		}
		return nil
	})
}

// Decode8 fills dst, which has Len bytes, with frame i. Of a 16-bit value it keeps the high byte.
// Several goroutines may call it at once.
func (f *Folder) Decode8(i int, dst []byte) error {
	switch f.Type {
	case tensor.Uint8:
		return f.decode(i, dst)
	case tensor.Uint16:
		deep := make([]byte, f.size())
		err := f.decode(i, deep)
		keep(dst, 1, deep[1:], 2)
		return err
	default:
		return fmt.Errorf("the images hold %v values, not 8 or 16 bits", f.Type)
	}
}

// ReadFolder is package format's reader of a folder. Loading decodes every image once, on all threads.
func ReadFolder(ctx context.Context, file *storage.File, _ array.Options) (array.Contents, error) {
	f, err := Open(ctx, file.Path)
	if err != nil {
		return array.Contents{}, err
	}
	file.Others = f.Paths()
	shape := append([]int{len(f.Names)}, f.Shape()...)
	meta := array.Meta{Images: true, Labels: make([][]string, len(shape))}
	meta.Labels[0] = f.Names
	return decoded(file, shape, f.Type, meta, func(ctx context.Context, data []byte) error {
		return parallel.For(ctx, len(f.Names), func(_, i int) error {
			progress.Report(ctx, "decoding", i+1, len(f.Names))
			return f.decode(i, data[i*f.size():][:f.size()])
		})
	}), nil
}

// ReadImage is package format's reader of one image.
func ReadImage(_ context.Context, file *storage.File, _ array.Options) (array.Contents, error) {
	p, err := parse(file.Bytes)
	return decoded(file, p.Shape(), p.Type, array.Meta{}, func(_ context.Context, data []byte) error { return p.decode(data) }), err
}

func decoded(file *storage.File, shape []int, t tensor.DType, meta array.Meta, decode func(context.Context, []byte) error) array.Contents {
	load := func(ctx context.Context) (tensor.Source, error) {
		data, err := file.Alloc(tensor.Len(shape) * t.Size())
		if err == nil {
			err = decode(ctx, data)
		}
		if err != nil {
			return nil, err
		}
		return file.View(tensor.Raw{Bytes: data, Type: t, Shape: shape})
	}
	return array.Contents{Entries: []array.Entry{{Shape: shape, Type: t, Load: load}}, Meta: meta}
}
