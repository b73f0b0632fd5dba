package table

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
)

// frame is where a matrix lies in its table, judged from the first rows.
type frame struct {
	width int
	// header is nil, or has a name for each column.
	header         []string
	body           []row
	labels, values []int // columns
	// crossed reports a header of numbers after a corner such as "excitation/emission".
	crossed bool
}

var errNoNumbers = errors.New("the table has no rows of numbers")

func findFrame(rows []row, opts array.Options) (f frame, err error) {
	f.width = usualWidth(rows)
	var header []row
	if opts.HeaderRows == nil {
		header, f.body = f.splitHeader(rows)
	} else if n := max(*opts.HeaderRows, 0); n < len(rows) {
		header, f.body = rows[max(n-1, 0):n], rows[n:]
	}
	if len(f.body) == 0 {
		return f, errNoNumbers
	}
	if opts.HeaderRows == nil && len(header) == 0 && f.startsWithAxis() {
		header, f.body = f.body[:1], f.body[1:]
	}
	f.name(header)
	for j := range f.width {
		if given := opts.LabelColumns; f.holdsWords(j) || given != nil && j < *given || given == nil && f.isIndex(j) {
			f.labels = append(f.labels, j)
		} else {
			f.values = append(f.values, j)
		}
	}
	if f.values == nil {
		return f, errNoNumbers
	}
	return f, nil
}

// usualWidth returns the commonest number of cells in rows that have a number. Of two, it takes the larger.
func usualWidth(rows []row) int {
	counts, usual := map[int]int{}, 0
	for _, r := range rows {
		if width := len(r.cells); slices.ContainsFunc(r.cells, func(cell string) bool { return kindOf(cell) == numeric }) {
			if counts[width]++; counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
				usual = width
			}
		}
	}
	return usual
}

// splitHeader drops titles, and separates the rows that name the columns from the data.
func (f *frame) splitHeader(rows []row) (header, body []row) {
	// A column that has words all the way down says nothing about where the header ends.
	f.body = rows[len(rows)/2:]
	var numbered []int
	for j := range f.width {
		if !f.holdsWords(j) {
			numbered = append(numbered, j)
		}
	}
	firstData := -1
	for i, r := range rows {
		var inData [3]int
		for _, j := range numbered {
			if j < len(r.cells) {
				inData[kindOf(r.cells[j])]++
			}
		}
		all, full := tally(r.cells), len(r.cells) >= f.width
		named := all[wordy]+all[numeric] > min(f.width/2, 2) && len(r.cells) >= f.width-1
		switch {
		case inData[wordy] > inData[numeric] && (named || header != nil) && (firstData < 0 || header == nil):
			header, firstData = append(header, r), -1
		case header != nil && all[wordy]+all[numeric] > 0:
			return header, rows[i:]
		case all[numeric] == 0: // a title
		case all[numeric] == 1 && all[wordy] == 1 && kindOf(r.cells[0]) == wordy: // a note such as "Year,2020", if a header follows
			if firstData < 0 && full && inData[wordy] == 0 {
				firstData = i
			}
		case !full && all[wordy] > 0 && len(r.cells) <= f.width/2: // a title with numbers in it
		case firstData >= 0:
			return nil, rows[firstData:]
		default:
			return nil, rows[i:]
		}
	}
	if firstData >= 0 {
		return nil, rows[firstData:]
	}
	return header, nil
}

func (f *frame) column(j int) (cells []string) {
	for _, r := range f.body {
		if j < len(r.cells) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

func (f *frame) holdsWords(j int) bool {
	words := 0
	for _, cell := range f.column(j) {
		switch k := kindOf(cell); {
		case k == numeric || k == wordy && j > 0 && isQuantity(cell):
			words--
		case k == wordy:
			words++
		}
	}
	return words > 0
}

// startsWithAxis reports whether a first row of numbers names the columns, as wavelengths, years or 0, 1, 2 do.
func (f *frame) startsWithAxis() bool {
	first := f.body[0].cells
	if len(f.body) < 2 || len(first) < 3 {
		return false
	}
	rest := frame{body: f.body[1:]}
	others := func(like func(cells []string) bool) bool {
		return slices.ContainsFunc(rest.body, func(r row) bool { return like(r.cells) })
	}
	steady, even := trend(first[1:])
	corner := kindOf(first[0])
	switch namedCorner := corner == wordy && !rest.holdsWords(0); {
	case isBlank(first[0]) && rest.holdsWords(0):
		return true
	case corner == numeric || corner == missing && !isBlank(first[0]):
	case even && len(first) > 3:
		return namedCorner || first[1] == "0" || !others(func(cells []string) bool { _, even := trend(cells[1:]); return even })
	case len(first) > 6:
		return steady && (namedCorner || !others(func(cells []string) bool { steady, _ := trend(cells[1:]); return steady }))
	default: // a few numbers rise by chance
		return isBlank(first[0]) && first[1] == "0" && first[2] == "1"
	}
	// pandas numbers its columns from 0.
	hasFraction := func(cell string) bool { value, _ := anyNumber(cell); return math.Mod(math.Abs(value), 1) > 0 }
	return first[0] == "0" && first[1] == "1" && first[2] == "2" && even && others(func(cells []string) bool { return slices.ContainsFunc(cells, hasFraction) })
}

// trend reports whether cells are numbers that only rise or only fall, and whether they do so in equal steps.
func trend(cells []string) (steady, even bool) {
	var previous, step float64
	even = true
	for i, cell := range cells {
		value, ok := anyNumber(cell)
		if i == 1 {
			step = value - previous
		}
		if !ok || math.IsNaN(value) || i > 0 && (value-previous)*step <= 0 {
			return false, false
		}
		even, previous = even && (i == 0 || math.Abs(value-previous-step) <= 1e-6*math.Abs(step)), value
	}
	return true, even
}

func (f *frame) name(header []row) {
	if len(header) > 0 {
		f.header = make([]string, f.width)
	}
	for _, r := range header {
		cells := r.cells
		if len(cells) == f.width-1 && slices.ContainsFunc(f.column(f.width-1), func(cell string) bool { return !isBlank(cell) }) {
			cells = append([]string{""}, cells...) // R gives the labels' column no name
		}
		for j, cell := range cells[:min(len(cells), f.width)] {
			f.header[j] = label(f.header[j] + " " + label(cell))
		}
	}
	if len(header) > 0 && kindOf(header[0].cells[len(header[0].cells)-1]) == numeric && kindOf(header[0].cells[0]) == wordy {
		f.crossed = true
	}
}

// isIndex reports whether a first column of numbers labels the rows.
func (f *frame) isIndex(j int) bool {
	if f.header == nil || j > 0 || f.width < 2 || tally(f.column(0))[numeric] == 0 {
		return false
	}
	name, _, _ := strings.Cut(strings.ToLower(f.header[0]), " ")
	if name == "" {
		return true
	}
	steady, _ := trend(f.column(0))
	indexNames := []string{"id", "index", "#", "unnamed:", "row", "sample", "subject", "frame", "time", "timestamp", "date", "year", "day", "hour", "wavelength"}
	return name == "id" || steady && (f.crossed || slices.Contains(indexNames, name))
}
