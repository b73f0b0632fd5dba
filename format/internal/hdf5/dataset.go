package hdf5

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tensift/tensift/format/internal/inflate"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/chunked"
	"github.com/tensift/tensift/internal/memory"
	"github.com/tensift/tensift/tensor"
)

// Filters that are decoded here. The library has no LZF, which is h5py's.
const (
	filterDeflate  = 1
	filterShuffle  = 2
	filterFletcher = 3
	filterLZF      = 32000
)

// dataset is an open data set that is read by chunk.
type dataset struct {
	*Object
	id      id
	chunk   []int
	filters []int
	checked bool // a checksum follows the filters
	// direct reports that stored chunks can be decoded here, on all threads.
	direct bool
}

// load maps a contiguous data set, and serves any other through a cache of chunks.
func (o *Object) load(context.Context) (tensor.Source, error) {
	if err := tensor.CheckShape(o.Shape); err != nil {
		return nil, err
	}
	d, offset := &dataset{Object: o}, int64(-1)
	err := with(func(s *session) {
		d.id = o.open(s)
		if s.keep(); s.err == nil {
			o.file.OnClose(func() error { return release(d.id) })
		}
		// An external link leads to another file than the mapped one.
		name := make([]byte, 1<<12)
		s.check(s.try("H5Fget_name", d.id, name, len(name)))
		if path := string(bytes.TrimRight(name, "\x00")); path != o.file.Path {
			o.file.Others = append(o.file.Others, path)
		} else if !o.converted && s.try("H5Dget_storage_size", d.id) > 0 {
			offset = s.try("H5Dget_offset", d.id)
		}
		d.inspect(s, s.open("H5Dget_create_plist", d.id))
	})
	switch {
	case err != nil:
		return nil, err
	case offset > int64(len(o.file.Bytes)):
		return nil, storage.ErrTruncated
	case offset >= 0:
		return o.file.View(tensor.Raw{Bytes: o.file.Bytes[offset:], Type: o.Type, BigEndian: o.bigEndian, Shape: o.Shape})
	}
	if err := tensor.CheckShape(d.chunk); err != nil {
		return nil, storage.Damaged(err)
	}
	if err := memory.Require(4*float64(d.chunkSize()), "decoding a chunk", "a file with smaller chunks"); err != nil {
		return nil, err
	}
	return chunked.New(o.file.Alloc, o.Shape, tensor.Raw{Type: o.Type, BigEndian: o.bigEndian, Shape: d.chunk}, len(d.filters) > 0, d.fetch), nil
}

func (d *dataset) chunkSize() int { return tensor.Len(d.chunk) * d.Type.Size() }

func (d *dataset) inspect(s *session, properties id) {
	const layoutChunked = 2
	if s.call("H5Pget_layout", properties) != layoutChunked {
		d.chunk = tensor.Consecutive(d.Shape, 1<<17).Tile
		return
	}
	d.chunk = make([]int, len(d.Shape))
	s.call("H5Pget_chunk", properties, len(d.chunk), d.chunk)
	var unfilteredEdges uint32
	s.call("H5Pget_chunk_opts", properties, &unfilteredEdges)
	d.direct = !d.converted && unfilteredEdges == 0
	for i := range s.call("H5Pget_nfilters", properties) {
		d.filters = append(d.filters, s.call("H5Pget_filter2", properties, i, 0, 0, 0, 0, 0, 0))
	}
	if len(d.filters) > 0 && d.filters[len(d.filters)-1] == filterFletcher {
		d.filters, d.checked = d.filters[:len(d.filters)-1], true
	}
	for _, filter := range d.filters {
		d.direct = d.direct && slices.Contains([]int{filterDeflate, filterShuffle, filterLZF}, filter)
	}
	for _, filter := range d.filters {
		if !d.direct && s.call("H5Zfilter_avail", filter) == 0 && s.err == nil {
			s.err = fmt.Errorf("the data need HDF5 filter %d; set HDF5_PLUGIN_PATH to its plug-in, or save them with gzip", filter)
		}
	}
}

var spare = sync.Pool{New: func() any { return new([]byte) }}

func resize(buffer *[]byte, size int) []byte {
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	return *buffer
}

// fetch fills dst with the chunk that starts at b.Start. b leaves out what lies past the data set's edge.
func (d *dataset) fetch(b tensor.Block, dst []byte) error {
	buffers := [2]*[]byte{spare.Get().(*[]byte), spare.Get().(*[]byte)}
	defer spare.Put(buffers[0])
	defer spare.Put(buffers[1])
	var (
		data    []byte
		skipped uint32
	)
	err := with(func(s *session) {
		size := 0
		if d.direct && int32(s.try("H5Dget_chunk_storage_size", d.id, b.Start, &size)) >= 0 && size > 0 && size <= 2*len(dst)+1<<10 {
			if data = dst; len(d.filters) > 0 || size != len(dst) {
				data = resize(buffers[0], size)
			}
			if int32(s.try("H5Dread_chunk", d.id, 0, b.Start, &skipped, data)) >= 0 {
				return
			}
		}
		data = nil
		d.readThroughLibrary(s, b, dst) // which also knows the value of a chunk that was never written
	})
	if err != nil || data == nil || &data[0] == &dst[0] {
		return err
	}
	if d.checked && skipped>>len(d.filters)&1 == 0 {
		if data, err = checkFletcher(data); err != nil {
			return storage.Damaged(err)
		}
	}
	for i, filter := range slices.Backward(d.filters) {
		if skipped>>i&1 != 0 {
			continue
		}
		decoded := dst
		if buffers[0], buffers[1] = buffers[1], buffers[0]; i > 0 {
			decoded = resize(buffers[0], len(dst))
		}
		if err := d.unfilter(filter, decoded, data); err != nil {
			return storage.Damaged(err)
		}
		data = decoded
	}
	if len(data) != len(dst) {
		return storage.ErrTruncated
	}
	if &data[0] != &dst[0] {
		copy(dst, data)
	}
	return nil
}

func (d *dataset) unfilter(filter int, dst, src []byte) error {
	switch {
	case filter == filterDeflate:
		return inflate.Zlib(context.Background(), dst, src)
	case filter == filterLZF:
		return unLZF(dst, src)
	case len(src) != len(dst):
		return io.ErrUnexpectedEOF
	}
	unshuffle(dst, src, d.Type.Size())
	return nil
}

func (d *dataset) readThroughLibrary(s *session, b tensor.Block, dst []byte) {
	t := s.open("H5Dget_type", d.id)
	if d.converted {
		t = s.typeOf(tensor.Float64, "LE")
	}
	var inMemory, inFile id
	if len(d.Shape) > 0 {
		inMemory, inFile = s.open("H5Screate_simple", len(d.chunk), d.chunk, 0), s.open("H5Dget_space", d.id)
		s.call("H5Sselect_hyperslab", inMemory, 0, make([]int, len(d.chunk)), 0, b.Shape, 0)
		s.call("H5Sselect_hyperslab", inFile, 0, b.Start, 0, b.Shape, 0)
	}
	clear(dst) // the library leaves it alone if the data set has no fill value
	s.call("H5Dread", d.id, t, inMemory, inFile, 0, dst)
}
