// Package storage maps input files, and holds what has to be decoded from them.
package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/tensor"
)

// File is an input's bytes, and the owner of everything that reading them takes.
type File struct {
	Path  string
	Bytes []byte
	// Others lists the further files that the input consists of.
	Others  []string
	mu      sync.Mutex
	cleanup []func() error
}

// Open maps a file. A folder has no bytes.
func Open(path string) (*File, error) {
	f := &File{Path: path}
	var err error
	if f.Bytes, err = f.Map(path); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Map maps a file until f is closed. A pipe is first copied to a temporary file.
func (f *File) Map(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil || info.IsDir():
		return nil, err
	case info.Mode().IsRegular():
		return f.mapFile(file, int(info.Size()), mmap.RDONLY)
	case info.Mode()&os.ModeNamedPipe == 0:
		return nil, fmt.Errorf("%s is not a file, a folder or a pipe", path)
	}
	spool, err := f.temporary()
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(spool, file)
	if err != nil {
		return nil, err
	}
	return f.mapFile(spool, int(size), mmap.RDONLY)
}

func (f *File) mapFile(file *os.File, size, access int) ([]byte, error) {
	if size == 0 {
		return []byte{}, nil
	}
	flags := 0
	if file == nil {
		flags = mmap.ANON
	}
	mapped, err := mmap.MapRegion(file, size, access, flags, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot map %d bytes: %w", size, err)
	}
	f.OnClose(func() error {
		release(mapped)
		return mapped.Unmap()
	})
	return mapped, nil
}

// View returns a source over bytes that f holds.
func (f *File) View(raw tensor.Raw) (tensor.Source, error) {
	if len(raw.Bytes) >= pagedSize {
		raw.Pager = newPager(raw.Bytes, raw.Origin%raw.Type.Size())
	}
	return raw.Source()
}

// pagedSize is the size below which reading a whole file costs less than choosing its pages.
const pagedSize = 4 << 20

// OnClose adds to what Close does.
func (f *File) OnClose(step func() error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cleanup = append(f.cleanup, step)
}

// Close releases everything. No source over the file may be read afterwards.
func (f *File) Close() (err error) {
	for _, step := range slices.Backward(f.cleanup) {
		err = errors.Join(err, step())
	}
	f.cleanup = nil
	return err
}

func (f *File) temporary() (*os.File, error) {
	file, err := os.CreateTemp("", "tensift-*")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file (TMPDIR chooses its place): %w", err)
	}
	// Removed at once, the file cannot outlive a killed process. Windows allows that only after closing.
	if os.Remove(file.Name()) != nil {
		f.OnClose(func() error { return os.Remove(file.Name()) })
	}
	f.OnClose(file.Close)
	return file, nil
}

// MaxExpansion bounds decoded bytes over stored bytes in one compressed stream. Deflate cannot exceed 1032.
const MaxExpansion = 1 << 12

// CheckExpansion refuses a claim that stored bytes cannot bear out.
func CheckExpansion(decoded, stored int) error {
	if decoded < 0 || decoded/MaxExpansion > stored {
		return fmt.Errorf("damaged file: %d compressed bytes claim to hold %d, past the limit of %d times", stored, decoded, MaxExpansion)
	}
	return nil
}

// Inflate returns the size bytes that decode makes of a compressed stream.
func (f *File) Inflate(ctx context.Context, stream []byte, size int, decode func(ctx context.Context, dst, src []byte) error) ([]byte, error) {
	if err := CheckExpansion(size, len(stream)); err != nil {
		return nil, err
	}
	data, err := f.Alloc(size)
	if err != nil {
		return nil, err
	}
	return data, Damaged(decode(ctx, data, stream))
}

// ErrTruncated reports a file that ends before its data do.
var ErrTruncated = errors.New("truncated file: it ends before its data do")

// Damaged words a decoder's error for users.
func Damaged(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrTruncated
	case err == nil, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	}
	return fmt.Errorf("damaged file: %w", err)
}

// Alloc returns zeroed bytes that last until f is closed. They lie in a temporary file if they would take more than
// a quarter of the memory.
func (f *File) Alloc(size int) ([]byte, error) {
	if size <= 2<<20 {
		return make([]byte, size), nil
	}
	if size <= 16<<20 || float64(size) <= memory.Limit()/4 {
		data, err := f.mapFile(nil, size, mmap.COPY) // shared memory would get no huge pages
		preferHugePages(data)
		return data, err
	}
	file, err := f.temporary()
	if err != nil {
		return nil, err
	}
	if err := reserve(file, size); err != nil {
		return nil, fmt.Errorf("decoding needs %.1f GB in %s (TMPDIR chooses the place): %w", float64(size)/1e9, os.TempDir(), err)
	}
	return f.mapFile(file, size, mmap.RDWR)
}

var borrowed = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Borrow lends a file's bytes to use. It suits many small files, which are read faster than they are mapped.
func Borrow(path string, use func(data []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := borrowed.Get().(*bytes.Buffer)
	defer borrowed.Put(buffer)
	buffer.Reset()
	const small = 256 << 10
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() <= small {
		if _, err := buffer.ReadFrom(io.LimitReader(file, small)); err != nil {
			return err
		}
		return use(buffer.Bytes())
	}
	var f File
	data, err := f.mapFile(file, int(info.Size()), mmap.RDONLY)
	if err != nil {
		return err
	}
	return errors.Join(fault.Guard(func() error { return use(data) }), f.Close())
}
