package png

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/tensift/tensift/format/internal/array"
)

var deflaters sync.Pool

// Encode takes little-endian pixels. It writes differences between rows at the fastest level. image/png, which tries five filters on every row
// and needs a copy with an alpha channel, takes several times as long.
func (h Header) Encode(w io.Writer, pixels []byte) error {
	const filterUp = 2
	var packed bytes.Buffer
	z, ok := deflaters.Get().(*zlib.Writer)
	if !ok {
		z, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // fails only for an unknown level
	}
	defer deflaters.Put(z)
	z.Reset(&packed)
	length := len(pixels) / h.Height
	line, above := make([]byte, 1+length), make([]byte, length)
	line[0] = filterUp
	for y := range h.Height {
		row, differences := pixels[y*length:][:length], line[1:][:length]
		for x, value := range above[:length] {
			differences[x] = row[x] - value
		}
		array.Swap(differences, h.Depth/8)
		if _, err := z.Write(line); err != nil {
			return err
		}
		above = row
	}
	if err := z.Close(); err != nil {
		return err
	}
	header := binary.BigEndian.AppendUint64(nil, uint64(h.Width)<<32|uint64(h.Height))
	file := appendChunk([]byte(Signature), "IHDR", append(header, byte(h.Depth), byte(h.Colour), 0, 0, 0))
	_, err := w.Write(appendChunk(appendChunk(file, "IDAT", packed.Bytes()), "IEND", nil))
	return err
}

func appendChunk(file []byte, name string, data []byte) []byte {
	file = append(append(binary.BigEndian.AppendUint32(file, uint32(len(data))), name...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[len(file)-len(data)-len(name):]))
}
