package clip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/images"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

func openFolder(ctx context.Context, path string) (*Input, error) {
	folder, err := images.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(folder.Subfolders) > 1 {
		return nil, fmt.Errorf("its images lie in several folders, such as %q and %q; name the one that holds the frames", folder.Subfolders[0], folder.Subfolders[1])
	}
	in := &Input{Reader: &folderReader{Folder: folder}, Paths: append(folder.Paths(), path), names: images.Names(folder.Names)}
	if folder.Type == tensor.Uint8 {
		return in, nil
	}
	// Deeper images may use any part of their range, which only all of them together show.
	array, err := format.Open(ctx, path, format.Options{})
	if err != nil {
		return nil, err
	}
	if in.Reader, err = video.NewArrayReader(ctx, array.Source); err != nil {
		return nil, errors.Join(err, array.Close())
	}
	in.closer = array
	return in, nil
}

type folderReader struct {
	*images.Folder
	next int
}

func (r *folderReader) Info() video.Info {
	return video.Info{Shape: video.Shape{Height: r.Height, Width: r.Width, Colours: r.Channels}, Frames: len(r.Names)}
}

func (r *folderReader) Read(ctx context.Context, frames [][]byte) (int, error) {
	n := min(len(frames), len(r.Names)-r.next)
	if n == 0 {
		return 0, io.EOF
	}
	if err := parallel.For(ctx, n, func(_, i int) error { return r.Decode8(r.next+i, frames[i]) }); err != nil {
		return 0, err
	}
	r.next += n
	return n, nil
}

// folderSink compresses several images at once.
type folderSink struct {
	writer  *images.Writer
	names   []string
	count   int
	buffers chan []byte
	pending sync.WaitGroup
	failure atomic.Pointer[error]
}

func newFolderSink(batch *output.Batch, path string, frame images.Frame, names []string, threads int) (*folderSink, error) {
	known := map[string]bool{}
	for _, name := range names {
		known[name] = true
	}
	err := output.CheckFolder(path, func(name string) bool {
		var i int
		_, err := fmt.Sscanf(name, "%d.png", &i)
		return known[name] || names == nil && err == nil && name == images.Numbered(i)
	})
	if err != nil {
		return nil, err
	}
	s := &folderSink{names: names, buffers: make(chan []byte, threads)}
	for range threads {
		s.buffers <- nil
	}
	s.writer, err = images.Create(batch, path, frame)
	return s, err
}

func (s *folderSink) Append(frame []byte) error {
	name, pixels := images.Numbered(s.count), append((<-s.buffers)[:0], frame...)
	if s.names != nil {
		name = s.names[s.count]
	}
	s.count++
	s.pending.Go(func() {
		if err := s.writer.Write(name, pixels); err != nil {
			s.failure.CompareAndSwap(nil, &err)
		}
		s.buffers <- pixels
	})
	return s.err()
}

func (s *folderSink) Finish() error {
	s.pending.Wait()
	return s.err()
}

func (s *folderSink) err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}
