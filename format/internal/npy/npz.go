package npy

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/inflate"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// checkedSize is the largest uncompressed member whose checksum is tested. A larger one is mapped without being read.
const checkedSize = 16 << 20

// ReadArchive lists the arrays of an .npz file.
func ReadArchive(ctx context.Context, f *storage.File, _ array.Options) (contents array.Contents, err error) {
	archive, err := zip.NewReader(bytes.NewReader(f.Bytes), int64(len(f.Bytes)))
	if err != nil {
		return contents, fmt.Errorf("truncated, or not an .npz file: %w", err)
	}
	if len(archive.File) > array.MaxArrays {
		return contents, array.ErrArrays
	}
	for _, member := range archive.File {
		name, ok := strings.CutSuffix(member.Name, ".npy")
		if !ok || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		h, err := memberHeader(member)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return contents, fmt.Errorf("%s: %w", array.Printable(name), err)
		}
		h.Name = name
		h.Load = func(ctx context.Context) (tensor.Source, error) { return load(ctx, f, member, h) }
		contents.Entries = append(contents.Entries, h.Entry)
	}
	return contents, nil
}

func memberHeader(member *zip.File) (header, error) {
	r, err := member.Open()
	if err != nil {
		return header{}, storage.Damaged(err)
	}
	defer r.Close()
	return readHeader(r)
}

func load(ctx context.Context, f *storage.File, member *zip.File, h header) (tensor.Source, error) {
	start, err := member.DataOffset()
	if err != nil || start > int64(len(f.Bytes)) || member.CompressedSize64 > uint64(len(f.Bytes))-uint64(start) {
		return nil, storage.ErrTruncated
	}
	data := f.Bytes[start:][:member.CompressedSize64]
	if member.Method != zip.Store {
		if data, err = f.Inflate(ctx, data, h.length+tensor.Len(h.Shape)*h.Type.Size(), inflate.Deflate); err != nil {
			return nil, err
		}
	}
	if (member.Method != zip.Store || len(data) <= checkedSize) && crc32.ChecksumIEEE(data) != member.CRC32 {
		return nil, storage.Damaged(zip.ErrChecksum)
	}
	return f.View(h.raw(data[h.length:]))
}

// WriteArchive writes an uncompressed .npz file.
func WriteArchive(ctx context.Context, w *os.File, arrays []array.Named) error {
	// zip.Writer adopts this buffer, so a small model takes one system call.
	archive := zip.NewWriter(bufio.NewWriterSize(w, 64<<10))
	for _, a := range arrays {
		const firstDay = 1<<5 | 1 // 1 January 1980, as NumPy writes: equal arrays give equal files
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.Name + ".npy", ModifiedDate: firstDay})
		if err != nil {
			return err
		}
		if err := Write(ctx, member, a.Source); err != nil {
			return err
		}
	}
	return archive.Close()
}
