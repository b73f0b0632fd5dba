package npy

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/tensift/tensift/format/internal/array"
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
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for _, member := range archive.File {
		name, ok := strings.CutSuffix(member.Name, ".npy")
		if !ok || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		r, h, err := openMember(member)
		if err != nil {
			return contents, fmt.Errorf("%s: %w", array.Printable(name), err)
		}
		h.Name = name
		h.Load = func(ctx context.Context) (tensor.Source, error) { return load(ctx, f, member) }
		contents.Entries = append(contents.Entries, h.Entry)
		if err := errors.Join(r.Close(), ctx.Err()); err != nil {
			return contents, err
		}
	}
	return contents, nil
}

func openMember(member *zip.File) (io.ReadCloser, header, error) {
	r, err := member.Open()
	if err != nil {
		return nil, header{}, storage.Damaged(err)
	}
	h, err := readHeader(r)
	return r, h, err
}

func load(ctx context.Context, f *storage.File, member *zip.File) (tensor.Source, error) {
	r, h, err := openMember(member)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	start, err := member.DataOffset()
	if err != nil || member.CompressedSize64 > uint64(max(0, int64(len(f.Bytes))-start)) || member.CompressedSize64 == 0 {
		return nil, storage.ErrTruncated
	}
	stored := f.Bytes[start:][:member.CompressedSize64]
	if member.Method == zip.Store {
		if len(stored) <= checkedSize && crc32.ChecksumIEEE(stored) != member.CRC32 {
			return nil, storage.Damaged(zip.ErrChecksum)
		}
		return f.View(h.raw(stored[h.length:]))
	}
	size := tensor.Len(h.Shape) * h.Type.Size()
	if err := storage.CheckExpansion(size, len(stored)); err != nil {
		return nil, err
	}
	data, err := f.Inflate(ctx, r, size)
	if err != nil {
		return nil, err
	}
	return f.View(h.raw(data))
}

// WriteArchive writes an uncompressed .npz file.
func WriteArchive(ctx context.Context, w io.Writer, arrays []array.Named) error {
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
