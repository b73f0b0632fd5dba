package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// planted returns a noisy tensor of rank 1 with outliers, with each value changed by edit if that is not nil.
func planted(edit func(position int, value float64) float64, shape ...int) *tensor.Dense[float64] {
	problem := must(synth.Planted{Shape: shape, Rank: slices.Repeat([]int{1}, len(shape)), Outliers: 0.03, OutlierSize: 8, Noise: 0.01}.Generate())
	x := must(tensor.Load(context.Background(), problem))
	for i := 0; i < len(x.Data) && edit != nil; i++ {
		x.Data[i] = edit(i, x.Data[i])
	}
	return x
}

func fit(x tensor.Source, o tensift.Options, meta format.Meta) Fit {
	r := must(tensift.Fit(context.Background(), x, o))
	return Fit{r, "input", meta, must(r.Scores(context.Background()))}
}

// written returns a page's text, and the data in it.
func written(t *testing.T, write func(context.Context, io.Writer) error) (string, *page) {
	t.Helper()
	var text strings.Builder
	if err := write(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	_, data, _ := strings.Cut(text.String(), `type="application/json">`)
	data, _, _ = strings.Cut(data, "</script>")
	p := new(page)
	if err := json.Unmarshal([]byte(data), p); err != nil {
		t.Fatal(err)
	}
	return text.String(), p
}

func decode(url string) image.Image {
	_, text, _ := strings.Cut(url, ",")
	img, _, err := image.Decode(bytes.NewReader(must(base64.StdEncoding.DecodeString(text))))
	return must(img, err)
}

func rank(r ...int) tensift.Options { return tensift.Options{Rank: r} }

func TestSubTensorsMatchTheParts(t *testing.T) {
	x := tensor.Transpose(planted(nil, 7, 9, 8, 6), []int{2, 0, 3, 1})
	for _, o := range []tensift.Options{rank(1), {Rank: []int{1}, MergeAxes: []int{0, 2}}, {Method: "hooi", Rank: []int{1, tensift.All, 1, 1}}} {
		f := fit(x, o, format.Meta{})
		indices, order := [][]int{{7, 0, 3}, {1, 2, 6}, {0, 1, 2, 5}, {8, 4, 2}}, []int{3, 0, 2, 1}
		got := must(f.read(t.Context(), indices, order))
		at := positions(tensor.Permute(indices, order), tensor.Permute(tensor.Strides(f.Shape), order))
		for part, src := range []tensor.Source{f.Input(), f.LowRank(), f.Sparse()} {
			want := tensor.Permute(must(tensor.Load(t.Context(), src)).Data, at)
			if !slices.EqualFunc(got[part], want, func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }) {
				t.Errorf("%+v: part %d is %v, want %v", o, part, got[part], want)
			}
		}
	}
}

func TestThePageFindsAndPaintsAPlantedOutlier(t *testing.T) {
	const bad, row, column = 431, 3, 5
	x := planted(nil, 900, 6, 8)
	x.Data[(bad*6+row)*8+column], x.Data[bad*48] = -500, math.NaN()
	_, p := written(t, fit(x, rank(1), format.Meta{}).Write)
	v := p.Views[0]
	at := slices.IndexFunc(v.Slices, func(s slice) bool { return s.Index == bad })
	if v.Worst[0].Index != bad || at < 0 || !slices.Contains(v.Scores.Series[0].X, bad) {
		t.Fatalf("slice %d is not shown as the worst: %v", bad, v.Worst)
	}
	s := v.Slices[at]
	input, sparse := decode(s.Images[0]), decode(s.Images[2])
	if input.Bounds() != image.Rect(0, 0, 8, 6) || input.At(0, 0) != rgb(viridis().missing) || !s.Missing {
		t.Errorf("the input has bounds %v, and %v where it is missing", input.Bounds(), input.At(0, 0))
	}
	if sparse.At(column, row) != rgb(signed().stops[0]) || s.Low < -100 {
		t.Errorf("the outlier has colour %v, and the input's range starts at %g", sparse.At(column, row), s.Low)
	}
}

func TestThePageIsSmallWhateverTheInput(t *testing.T) {
	rng := random.New(1, 0)
	for _, shape := range [][]int{{130, 128, 128}, {2, 400_000}, slices.Repeat([]int{2}, 17), {500, 500, 1}} {
		// Noise does not compress, and JSON spends six bytes on each <.
		x, meta := tensor.New[float32](shape...), format.Meta{}
		for i := range x.Data {
			x.Data[i] = rng.Float32()
		}
		for _, size := range shape {
			meta.AxisNames = append(meta.AxisNames, strings.Repeat("<", 1<<16))
			meta.Labels = append(meta.Labels, slices.Repeat([]string{strings.Repeat("<", 1<<12)}, size))
		}
		text, p := written(t, fit(x, tensift.Options{Method: "hosvd", Rank: []int{1}}, meta).Write)
		if len(text) >= 10e6 || slices.ContainsFunc(p.Views, func(v *view) bool { return len(v.Slices) == 0 }) {
			t.Errorf("shape %v gives %d bytes, or an empty view", shape, len(text))
		}
	}
}

func TestThePageIsTheSameAtAnyThreadCount(t *testing.T) {
	f := fit(planted(nil, 30, 40, 50), rank(1), format.Meta{})
	var pages [2]strings.Builder
	for i := range pages {
		if err := f.Write(parallel.WithThreads(t.Context(), 1+4*i), &pages[i]); err != nil {
			t.Fatal(err)
		}
	}
	if pages[0].String() != pages[1].String() {
		t.Error("the pages differ")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Write(ctx, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled write returns %v", err)
	}
}

func BenchmarkWrite(b *testing.B) {
	f := fit(planted(nil, 200, 200, 200), rank(1), format.Meta{})
	for b.Loop() {
		if err := f.Write(b.Context(), io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
