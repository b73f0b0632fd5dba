package tiff

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// stack is the pages of a file that are of one kind.
type stack struct {
	kind
	name, description string
	pages             []*page
}

// Read lists a file's stacks. Pages of another size or type than the first form stacks of their own.
func Read(ctx context.Context, f *storage.File, _ array.Options) (contents array.Contents, err error) {
	var stacks []*stack
	byKind, number := map[kind]*stack{}, -1
	err = eachDirectory(f.Bytes, func(d directory) error {
		const thumbnailOrMask = 1 | 4
		if number++; d.number(tagSubfileType, 0)&thumbnailOrMask != 0 {
			return nil
		}
		p, err := newPage(d)
		if err != nil {
			return err
		}
		s := byKind[p.kind]
		if s == nil {
			s = &stack{kind: p.kind, name: "page" + strconv.Itoa(number)}
			s.description = strings.TrimRight(string(d[tagDescription].data[:min(len(d[tagDescription].data), 1<<10)]), "\x00")
			byKind[p.kind], stacks = s, append(stacks, s)
		}
		s.pages = append(s.pages, p)
		return ctx.Err()
	})
	if len(stacks) == 1 {
		stacks[0].name = ""
		contents.Meta.Images = len(stacks[0].leading()) == 1
	}
	for _, s := range stacks {
		contents.Entries = append(contents.Entries, s.entry(f))
	}
	return contents, err
}

func (s *stack) entry(f *storage.File) array.Entry {
	e := array.Entry{Name: s.name, Shape: append(s.leading(), s.pageShape()...), Type: s.dtype}
	if i := slices.IndexFunc(s.pages, func(p *page) bool { return p.unreadable != "" }); i >= 0 {
		e.Holds = s.pages[i].unreadable
	}
	e.Load = func(ctx context.Context) (tensor.Source, error) { return s.load(ctx, f, e.Shape) }
	return e
}

// planesFirst reports whether tifffile wrote the planes as an axis before the rows. Otherwise they are channels.
func (s *stack) planesFirst() bool {
	shape := s.describedShape()
	return s.planes > 1 && len(shape) >= 3 && slices.Equal(shape[len(shape)-3:], []int{s.planes, s.height, s.width})
}

func (s *stack) pageShape() []int {
	switch {
	case s.planesFirst():
		return []int{s.planes, s.height, s.width}
	case s.planes*s.samples > 1:
		return []int{s.height, s.width, s.planes * s.samples}
	}
	return []int{s.height, s.width}
}

// describedShape returns the shape that tifffile and Write record, or nil.
func (s *stack) describedShape() []int {
	var described struct{ Shape []int }
	if !strings.HasPrefix(s.description, "{") || json.Unmarshal([]byte(s.description), &described) != nil || tensor.CheckShape(described.Shape) != nil {
		return nil
	}
	return described.Shape
}

// leading returns the axes along which the pages lie, from the description where it agrees with them.
func (s *stack) leading() []int {
	shape, page := s.describedShape(), s.pageShape()
	if k := len(shape) - len(page); k >= 0 && slices.Equal(shape[k:], page) && s.couldHave(tensor.Len(shape[:k])) {
		return slices.Clip(shape[:k])
	}
	count, hyperstack := len(s.pages), []int{}
	if strings.HasPrefix(s.description, "ImageJ=") {
		if images := s.imageJ("images"); s.couldHave(images) {
			count = images
		}
		hyperstack = []int{s.imageJ("frames"), s.imageJ("slices"), s.imageJ("channels")}
	}
	if tensor.CheckShape(hyperstack) != nil || tensor.Len(hyperstack) != count {
		hyperstack = []int{count}
	}
	return slices.DeleteFunc(hyperstack, func(size int) bool { return size == 1 })
}

// couldHave reports whether the stack may have this many pages. Past 4 GB, ImageJ describes only the first.
func (s *stack) couldHave(pages int) bool {
	return pages == len(s.pages) || len(s.pages) == 1 && pages > 1
}

func (s *stack) imageJ(key string) int {
	_, rest, _ := strings.Cut(s.description, "\n"+key+"=")
	value, _, _ := strings.Cut(rest, "\n")
	if size, err := strconv.Atoi(value); err == nil {
		return size
	}
	return 1
}

func (s *stack) load(ctx context.Context, f *storage.File, shape []int) (_ tensor.Source, err error) {
	stored := 0
	for _, p := range s.pages {
		size, err := p.check(len(f.Bytes))
		if err != nil {
			return nil, err
		}
		if stored += size; stored/storage.MaxExpansion > len(f.Bytes) {
			return nil, errors.New("damaged file: its pages overlap")
		}
	}
	leading := s.leading()
	raw := tensor.Raw{Bytes: f.Bytes, Type: s.dtype, BigEndian: s.bigEndian, Shape: shape, Origin: s.pages[0].offsets.at(0)}
	step, mapped := s.step()
	if !mapped {
		if tensor.Len(leading) != len(s.pages) {
			return nil, storage.ErrTruncated
		}
		if raw.Bytes, err = s.decode(ctx, f); err != nil {
			return nil, err
		}
		raw.Origin, step = 0, s.size()
	}
	for _, stride := range tensor.Strides(leading) {
		raw.Strides = append(raw.Strides, stride*step)
	}
	raw.Strides = append(raw.Strides, s.pageStrides()...)
	return f.View(raw)
}

func (s *stack) pageStrides() []int {
	entry := s.dtype.Size()
	row := s.width * s.samples * entry
	switch {
	case s.planesFirst():
		return []int{s.height * row, row, entry}
	case s.planes > 1:
		return []int{row, entry, s.height * row}
	case s.samples > 1:
		return []int{row, s.samples * entry, entry}
	}
	return []int{row, entry}
}

// step returns the distance between pages, if they lie evenly spaced and uncompressed, so that they can be mapped.
func (s *stack) step() (step int, even bool) {
	first, step := s.pages[0].offsets.at(0), s.size()
	if len(s.pages) > 1 {
		step = s.pages[1].offsets.at(0) - first
	}
	for i, p := range s.pages {
		if !p.plain() || p.offsets.at(0) != first+i*step {
			return 0, false
		}
	}
	return step, step >= s.size() && step%s.dtype.Size() == 0
}

func (s *stack) decode(ctx context.Context, f *storage.File) ([]byte, error) {
	size := s.size() * len(s.pages)
	if err := storage.CheckExpansion(size, 8*len(f.Bytes)); err != nil {
		return nil, err
	}
	data, err := f.Alloc(size)
	if err != nil {
		return nil, err
	}
	ends := make([]int, len(s.pages)+1)
	for i, p := range s.pages {
		ends[i+1] = ends[i] + p.offsets.len()
	}
	total, scratch := ends[len(s.pages)], parallel.NewScratch[[]byte](ctx)
	return data, parallel.For(ctx, total, func(worker, segment int) error {
		progress.Report(ctx, "decoding", segment+1, total)
		after, _ := slices.BinarySearch(ends, segment+1)
		return s.pages[after-1].decode(data[(after-1)*s.size():], f.Bytes, segment-ends[after-1], scratch.Of(worker))
	})
}
