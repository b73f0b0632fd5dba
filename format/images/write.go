package images

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/png"
	"github.com/tensift/tensift/format/internal/tiff"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// Writer fills a folder with frames of one size.
type Writer struct {
	frame        Frame
	path, staged string
}

// Create adds a folder to a batch.
func Create(batch *output.Batch, path string, frame Frame) (*Writer, error) {
	staged, err := batch.Folder(path)
	return &Writer{frame, path, staged}, err
}

// Write writes one frame, under a name from Names or Numbered. Several goroutines may call it at once.
func (w *Writer) Write(name string, pixels []byte) error {
	return output.Failed(w.path, w.write(name, pixels))
}

func (w *Writer) write(name string, pixels []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("the name %q lies outside the folder", name)
	}
	path := filepath.Join(w.staged, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := w.frame.encode(file, extension(name), pixels[:w.frame.size()]); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

func (f Frame) encode(w io.Writer, extension string, pixels []byte) error {
	switch extension {
	case ".png":
		return f.encodePNG(w, pixels)
	case ".pgm", ".ppm", ".pnm":
		return f.encodeNetpbm(w, pixels)
	case ".tif", ".tiff":
		src, err := tensor.Raw{Bytes: pixels, Type: f.Type, Shape: f.Shape()}.Source()
		if err != nil {
			return err
		}
		buffered := bufio.NewWriter(w)
		return cmp.Or(tiff.Write(context.Background(), buffered, src), buffered.Flush())
	}
	return fmt.Errorf("%s images cannot be written", extension)
}

func (f Frame) encodePNG(w io.Writer, pixels []byte) error {
	h := png.Header{Width: f.Width, Height: f.Height, Depth: 8 * f.Type.Size(), Colour: png.Grey}
	if f.Channels == 3 {
		h.Colour = png.RGB
	}
	return h.Encode(w, pixels)
}

// Numbered returns the name of frame i, from 0, where the input had no names.
func Numbered(i int) string { return fmt.Sprintf("%06d.png", i) }

// Names returns the names under which an input's images come back. JPEG, which would lose detail, and BMP become PNG.
func Names(inputs []string) []string {
	names, taken := make([]string, len(inputs)), map[string]bool{}
	for _, name := range inputs {
		taken[strings.ToLower(name)] = true
	}
	for i, name := range inputs {
		if slices.Contains([]string{".jpg", ".jpeg", ".bmp"}, extension(name)) {
			stem := strings.TrimSuffix(name, filepath.Ext(name))
			for name = stem + ".png"; taken[strings.ToLower(name)]; name = stem + ".png" {
				stem += "_"
			}
			taken[strings.ToLower(name)] = true
		}
		names[i] = name
	}
	return names
}

// plan returns the frame and the file names of a stack of the given shape.
func plan(shape []int, meta array.Meta) (f Frame, names []string, err error) {
	full := append(slices.Clone(shape), 1)
	if len(shape) != 3 && len(shape) != 4 || full[3] != 1 && full[3] != 3 {
		return f, nil, fmt.Errorf("a path without an extension means a folder of images, which needs frames×height×width or frames×height×width×3, not %s", human.Shape(shape))
	}
	if shape[0] > array.MaxArrays || shape[1] > MaxPixels/shape[2] {
		return f, nil, errors.New("a folder is limited to 2^20 images of 2^28 pixels")
	}
	f = Frame{shape[1], shape[2], full[3], meta.Depth}
	if labels := meta.LabelsOf(0, shape[0]); meta.Images && labels != nil {
		return f, Names(labels), nil
	}
	for i := range shape[0] {
		name := Numbered(i)
		if !fitsPNG(f.Type) {
			name = strings.TrimSuffix(name, ".png") + ".tif"
		}
		names = append(names, name)
	}
	return f, names, nil
}

func fitsPNG(t tensor.DType) bool { return t == tensor.Uint8 || t == tensor.Uint16 || t == tensor.Bool }

// CheckFolder reports why WriteFolder could not put a stack of this shape at path.
func CheckFolder(path string, shape []int, meta array.Meta) error {
	_, names, err := plan(shape, meta)
	if err != nil {
		return output.Failed(path, err)
	}
	slices.Sort(names)
	return output.CheckFolder(path, func(name string) bool { _, found := slices.BinarySearch(names, name); return found })
}

// WriteFolder writes each frame of a stack in the type meta.Depth: as PNG where that can hold it, and else as TIFF.
func WriteFolder(ctx context.Context, batch *output.Batch, path string, src tensor.Source, meta array.Meta) error {
	shape := src.Layout().Shape
	frame, names, err := plan(shape, meta)
	if err != nil {
		return output.Failed(path, err)
	}
	w, err := Create(batch, path, frame)
	if err != nil {
		return err
	}
	buffers := parallel.NewScratch[scratch](ctx)
	return parallel.For(ctx, len(names), func(worker, i int) error {
		progress.Report(ctx, "writing", i+1, len(names))
		b := tensor.Whole(slices.Clone(shape))
		b.Start[0], b.Shape[0] = i, 1
		pixels, err := buffers.Of(worker).pixels(src, b, meta)
		if err != nil {
			return err
		}
		return w.Write(names[i], pixels)
	})
}

// CheckImage reports why WriteImage could not write an array of this shape.
func CheckImage(shape []int, meta array.Meta) error {
	if _, _, err := plan(append([]int{1}, shape...), array.Meta{}); err != nil {
		return fmt.Errorf("one image needs height×width or height×width×3, not %s; use .tif or a folder for a stack", human.Shape(shape))
	}
	if !fitsPNG(meta.Depth) {
		return fmt.Errorf("the format cannot hold %v values; use .tif", meta.Depth)
	}
	return nil
}

// WriteImage writes one PNG image, after CheckImage has passed.
func WriteImage(_ context.Context, file *os.File, src tensor.Source, meta array.Meta) error {
	shape := src.Layout().Shape
	pixels, err := new(scratch).pixels(src, tensor.Whole(shape), meta)
	if err != nil {
		return err
	}
	return Frame{shape[0], shape[1], tensor.Len(shape[2:]), meta.Depth}.encodePNG(file, pixels)
}

type scratch struct {
	values tensor.Buffer
	bytes  []byte
}

func (s *scratch) pixels(src tensor.Source, b tensor.Block, meta array.Meta) ([]byte, error) {
	values := s.values.Take(b.Len())
	if err := tensor.ReadInto(src, b, values); err != nil {
		return nil, err
	}
	if meta.Signed && fitsPNG(meta.Depth) {
		for i, value := range values {
			values[i] = math.Abs(value)
		}
	}
	s.bytes = slices.Grow(s.bytes[:0], b.Len()*meta.Depth.Size())[:b.Len()*meta.Depth.Size()]
	array.Encode(s.bytes, values, meta.Depth)
	if meta.Depth == tensor.Bool {
		for i := range s.bytes {
			s.bytes[i] *= 255
		}
	}
	return s.bytes, nil
}
