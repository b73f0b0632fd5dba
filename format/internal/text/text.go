// Package text reads numbers from large texts on all threads.
package text

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
)

// Text is some whole lines of a file. Its string is valid until the file is closed, so whatever is kept must be cloned.
type Text struct {
	Rest string
	// Line counts the lines that come before Rest.
	Line int
}

// Decode returns data as UTF-8. A byte-order mark is obeyed, and every line break ends in "\n".
func Decode(f *storage.File, data []byte) (Text, error) {
	decoded, err := f.Alloc(len(data)*3/2 + 4)
	if err != nil {
		return Text{}, err
	}
	n, _, err := unicode.BOMOverride(transform.Nop).Transform(decoded, data, true)
	for rest, found := decoded[:n], true; found; {
		var line []byte
		if line, rest, found = bytes.Cut(rest, []byte{'\r'}); found && !bytes.HasPrefix(rest, []byte{'\n'}) {
			line[:len(line)+1][len(line)] = '\n'
		}
	}
	return Text{Rest: unsafe.String(unsafe.SliceData(decoded), n)}, err
}

// Next removes a line and returns it without its line break.
func (t *Text) Next() (line string) {
	line, t.Rest, _ = strings.Cut(t.Rest, "\n")
	t.Line++
	return strings.TrimSuffix(line, "\r")
}

// Errorf returns an error about the line that was removed last.
func (t *Text) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", t.Line, fmt.Errorf(format, args...))
}

// Grid says how the lines of a text become rows of numbers.
type Grid struct {
	Width int
	// Quoted means that a line break between double quotes ends no row.
	Quoted bool
	// Flowing means that a line may hold many rows.
	Flowing bool
	// Parse fills dst with the rows of one piece and returns their number. It is called on several goroutines.
	Parse func(piece Text, dst []float64) (rows int, err error)
}

const pieceSize = 256 << 10

// Read returns all the rows, in storage that lasts until f is closed. Of several errors it returns the first.
func (g Grid) Read(ctx context.Context, f *storage.File, t Text) ([]float64, error) {
	var pieces []Text
	starts := []int{0}
	for t.Rest != "" && ctx.Err() == nil {
		piece := Text{t.Rest[:g.pieceEnd(t.Rest)], t.Line}
		lines := strings.Count(piece.Rest, "\n")
		if !strings.HasSuffix(piece.Rest, "\n") {
			lines++
		}
		room := (len(piece.Rest)+1)/g.Width + 1 // a cell takes at least its separator
		if !g.Flowing {
			room = min(room, lines)
		}
		pieces, starts = append(pieces, piece), append(starts, starts[len(pieces)]+room*g.Width)
		t = Text{t.Rest[len(piece.Rest):], t.Line + lines}
	}
	data, err := f.Alloc(8 * starts[len(pieces)])
	if err != nil {
		return nil, err
	}
	type result struct {
		rows int
		err  error
	}
	values, filled := array.As[float64](data), 0
	err = parallel.Ordered(ctx, len(pieces), func(_, i int) (r result, _ error) {
		r.rows, r.err = g.Parse(pieces[i], values[starts[i]:starts[i+1]])
		return r, nil
	}, func(i int, r result) error {
		progress.Report(ctx, "reading", i+1, len(pieces))
		filled += copy(values[filled:], values[starts[i]:][:r.rows*g.Width])
		return r.err
	})
	if err == nil {
		err = ctx.Err()
	}
	return values[:filled], err
}

func (g Grid) pieceEnd(text string) int {
	end, quotes := min(pieceSize, len(text)), 0
	for counted := 0; ; counted = end {
		line, _, found := strings.Cut(text[end:], "\n")
		if !found {
			return len(text)
		}
		if end += len(line) + 1; g.Quoted {
			quotes += strings.Count(text[counted:end], `"`)
		}
		if quotes%2 == 0 {
			return end
		}
	}
}
