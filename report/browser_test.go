package report

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/testtool"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

const hostile = `</script><!--<img class=injected src=x onerror=injected()>'"&lt;{{data}}`

// sight is what testdata/probe.js saw of a page.
type sight struct {
	Problems []string
	Text     string
	Images   int
	Moved    bool
}

type writer = func(context.Context, io.Writer) error

// browse opens each page in a frame of one Chromium window.
func browse(t *testing.T, pages map[string]writer) map[string]sight {
	chromium, folder := testtool.Program(t, "chromium"), t.TempDir()
	save := func(name, text string) string {
		path := filepath.Join(folder, name+".html")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	index := `<pre></pre><script>const all = {};
		onmessage = event => document.querySelector("pre").textContent = JSON.stringify(Object.assign(all, event.data))</script>`
	probe := "<script>" + string(must(os.ReadFile("testdata/probe.js"))) + "</script><title>"
	for name, write := range pages {
		text, _ := written(t, write)
		save(name, strings.Replace(text, "<title>", probe, 1))
		index += fmt.Sprintf(`<iframe name=%q src="%s.html" width=400 height=600></iframe>`, name, name)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(folder, "profile"),
		"--virtual-time-budget=2000", "--dump-dom", "file://" + save("index", index),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which Chromium refuses to run as root
	}
	_, text, _ := strings.Cut(string(must(exec.CommandContext(t.Context(), chromium, args...).Output())), "<pre>")
	text, _, _ = strings.Cut(text, "</pre>")
	var sights map[string]sight
	if err := json.Unmarshal([]byte(html.UnescapeString(text)), &sights); err != nil || len(sights) != len(pages) {
		t.Fatalf("only %v answered: %v", slices.Collect(maps.Keys(sights)), err)
	}
	return sights
}

func TestInChromium(t *testing.T) {
	type edit = func(int, float64) float64
	cube := func(e edit) writer { return fit(planted(e, 12, 10, 9), tensift.Options{}, format.Meta{}).Write }
	times := func(unit float64) edit { return func(_ int, value float64) float64 { return value * unit } }
	spoil := func(bad func(i int) bool, with float64) edit {
		return func(i int, value float64) float64 { return map[bool]float64{false: value, true: with}[bad(i)] }
	}
	labels := [][]string{slices.Repeat([]string{hostile}, 12), slices.Repeat([]string{"\xff\u202e\u2028" + strings.Repeat("w", 500)}, 10)}
	labelled := fit(planted(spoil(func(i int) bool { return i < 90 }, math.NaN()), 12, 10, 9),
		tensift.Options{Labels: labels}, format.Meta{AxisNames: []string{hostile, hostile}, Labels: labels})
	labelled.Title = "</title></noscript>" + hostile
	photos := planted(func(_ int, value float64) float64 { return math.Round(min(40*math.Abs(value), 255)) }, 8, 70, 66, 3)

	pages := map[string]writer{
		"hostile":   labelled.Write,
		"plain":     cube(nil),
		"zero":      cube(times(0)),
		"constant":  cube(func(int, float64) float64 { return -7 }),
		"huge":      cube(times(1e305)),
		"tiny":      cube(times(1e-310)),
		"offset":    cube(func(_ int, value float64) float64 { return 1e9 + value }),
		"infinite":  cube(spoil(func(i int) bool { return i%71 == 0 }, math.Inf(-1))),
		"extreme":   cube(spoil(func(i int) bool { return i%71 == 0 }, -math.MaxFloat64)),
		"matrix":    fit(planted(spoil(func(i int) bool { return i < 700 || i%71 == 0 }, math.NaN()), 20, 700), rank(1), format.Meta{}).Write,
		"one-entry": fit(planted(nil, 1, 1), rank(1), format.Meta{}).Write,
		"one-slice": fit(planted(nil, 1, 9, 8), rank(1), format.Meta{}).Write,
		"order-8":   fit(planted(nil, 3, 2, 3, 1, 3, 2, 3, 4), rank(1), format.Meta{}).Write,
		"l1":        fit(planted(nil, 6, 3, 4), tensift.Options{Method: "l1", Rank: []int{tensift.All, 1, 1}}, format.Meta{}).Write,
		"video":     separated(hostile, 40, video.Shape{Height: 70, Width: 90, Colours: 3}, true).write,
		"one-frame": separated("", 1, video.Shape{Height: 1, Width: 1, Colours: 1}, false).write,
		"one-row":   separated("", 5, video.Shape{Height: 1, Width: 900, Colours: 3}, true).write,
		"colour":    fit(photos, tensift.Options{Rank: []int{1}, MergeAxes: []int{1, 2, 3}}, format.Meta{Images: true, Depth: tensor.Uint8}).Write,
	}
	sights := browse(t, pages)
	for name, s := range sights {
		if len(s.Problems) > 0 {
			t.Errorf("%s: %q", name, slices.Compact(s.Problems))
		}
		for _, heading := range []string{"Slices", "Most anomalous slices", "Convergence", "Residuals"} {
			if !strings.Contains(s.Text, heading) {
				t.Errorf("%s lacks %q", name, heading)
			}
		}
	}
	for _, text := range []string{labelled.Title, labelled.Reason, "· " + hostile, "Along " + hostile} {
		if !strings.Contains(sights["hostile"].Text, text) {
			t.Errorf("the page does not show %q", text)
		}
	}
	for _, name := range []string{"plain", "matrix", "colour", "video"} {
		if s := sights[name]; !s.Moved || s.Images == 0 && name != "matrix" {
			t.Errorf("%s: the slider changes the panels: %v; images drawn: %d", name, s.Moved, s.Images)
		}
	}
}
