package images

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// parseNetpbm reads PGM and PPM, in binary or as text. Values are kept as stored, whatever the stated maximum.
func parseNetpbm(data []byte) (p picture, err error) {
	var header [3]int
	rest := data[2:]
	for i := range header {
		if header[i], rest, err = nextNumber(rest); err != nil {
			return p, err
		}
	}
	p.Frame = Frame{header[1], header[0], 1, tensor.Uint8}
	if data[1] == '3' || data[1] == '6' {
		p.Channels = 3
	}
	if header[2] > 255 {
		p.Type = tensor.Uint16
	}
	p.decode = func(dst []byte) error {
		if data[1] < '5' {
			return decodeText(dst, rest, p.Type, min(header[2], 65535))
		}
		// One blank ends the header. Written as text on Windows, it became two, as may every line feed in the pixels.
		if crlf := []byte("\r\n"); len(rest) > len(dst)+1 && bytes.HasPrefix(rest, crlf) {
			if rest = rest[1:]; len(rest) > len(dst)+1 {
				rest = bytes.ReplaceAll(rest, crlf, crlf[1:])
			}
		}
		if len(rest) <= len(dst) {
			return storage.ErrTruncated
		}
		copy(dst, rest[1:])
		array.Swap(dst, p.Type.Size())
		return nil
	}
	return p, nil
}

func decodeText(dst, text []byte, t tensor.DType, highest int) (err error) {
	for at, value := 0, 0; at < len(dst); at += t.Size() {
		if value, text, err = nextNumber(text); err != nil {
			return err
		}
		if value > highest {
			return fmt.Errorf("damaged file: the value %d is above the stated maximum, %d", value, highest)
		}
		for b := range t.Size() {
			dst[at+b] = byte(value >> (8 * b))
		}
	}
	return nil
}

// nextNumber skips blanks and comments, and reads a whole number.
func nextNumber(text []byte) (value int, rest []byte, err error) {
	const blanks = " \t\r\n\v\f"
	for text = bytes.TrimLeft(text, blanks); len(text) > 0 && text[0] == '#'; text = bytes.TrimLeft(text, blanks) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	if len(text) == 0 {
		return 0, nil, storage.ErrTruncated
	}
	rest = bytes.TrimLeft(text, "0123456789")
	if value, err = strconv.Atoi(string(text[:len(text)-len(rest)])); err != nil {
		return 0, nil, errors.New("damaged file: it lacks a number where PGM and PPM have one")
	}
	return value, rest, nil
}

func (f Frame) encodeNetpbm(w io.Writer, pixels []byte) error {
	data := fmt.Appendf(nil, "P%d\n%d %d\n%d\n", 5+f.Channels/3, f.Width, f.Height, 1<<(8*f.Type.Size())-1)
	data = append(data, pixels...)
	array.Swap(data[len(data)-len(pixels):], f.Type.Size())
	_, err := w.Write(data)
	return err
}
