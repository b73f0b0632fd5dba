package report

import (
	_ "embed"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"
	"text/template"
)

var (
	//go:embed assets/page.html
	skeleton string
	//go:embed assets/page.css
	style string
	//go:embed assets/chart.js
	chartScript string
	//go:embed assets/page.js
	pageScript string
)

// page is all that the script shows. Users' text reaches the document only through it, as JSON and then as text nodes.
type page struct {
	Title, Version           string
	Verdict, Meaning, Reason string
	Facts                    []fact
	Views                    []*view
	Charts                   []chart
	Factors                  []factor
}

type fact struct{ Name, Value, Detail string }

// view is some of the slices along one axis.
type view struct {
	Name, Note string
	// Rows and Columns are the sides of each slice's images. Slices with one axis are curves, which have only Columns.
	Rows, Columns side
	Aspect        float64
	// Bars are the colour bars of the input and of the sparse part.
	Bars   [2]bar
	Parts  [3]string
	Slices []slice
	Scores *chart
	Worst  []score
}

type side struct {
	Name  string
	Ticks []tick
	// Indices are those of a curve's points.
	Indices []int `json:",omitempty"`
}

// tick is a mark at a share of a side's length.
type tick struct {
	At   float64
	Text string
}

// bar lists a colour map's colours from its low end.
type bar struct {
	Colours []string
	Missing string
}

// slice holds the input, the low-rank part and the sparse part, as Images or as Curves.
type slice struct {
	Index  int
	Label  string
	Images []string   `json:",omitempty"`
	Curves [][]number `json:",omitempty"`
	// The first two images span Low to High, and the third ±Reach.
	Low, High, Reach float64
	Missing          bool
}

type score struct {
	Index           int
	Label, Outliers string
	Score           number
}

// chart is a plot or, with no Series, only its Note.
type chart struct {
	Title, Note string
	X, Y        scale
	Series      []series
	// Cover lists values that the vertical scale includes.
	Cover []number
}

type scale struct {
	Name string
	Log  bool
	// Whole allows ticks only at whole numbers. Names, if set, stand for 0, 1, ….
	Whole bool
	Names []string
}

type series struct {
	Name string
	X, Y []number
	// Bars are stacked, and their X are the edges.
	Bars bool
}

// factor is one axis's factor: its columns are the chart's series or, for merged axes, Images.
type factor struct {
	chart
	Images []string
	Aspect float64
	Bar    bar
}

// number is a plotted value. JSON has null for one that is not finite.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if !finite(float64(n)) {
		return []byte("null"), nil
	}
	if n == number(int64(n)) {
		return strconv.AppendInt(nil, int64(n), 10), nil
	}
	return strconv.AppendFloat(nil, float64(n), 'g', 7, 64), nil
}

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// Users' text is cut to these numbers of characters.
const (
	longestLabel = 80
	longestText  = 2000
)

// clip shortens text in the middle, since names often differ only at their ends.
func clip(text string, length int) string {
	runes := []rune(text)
	if len(runes) <= length {
		return text
	}
	return string(runes[:length/2]) + "…" + string(runes[len(runes)-(length-1)/2:])
}

// write uses no template: executing one makes the linker keep every method in the program, which slows its start.
func (p *page) write(w io.Writer) error {
	data, err := json.Marshal(p) // which escapes <, > and &, so no text can end the script element
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer(
		"{{title}}", template.HTMLEscapeString(p.Title),
		"{{verdict}}", template.HTMLEscapeString(p.Verdict+". "+p.Reason),
		"{{style}}", style,
		"{{data}}", string(data),
		"{{script}}", chartScript+pageScript,
	).WriteString(w, skeleton)
	return err
}
