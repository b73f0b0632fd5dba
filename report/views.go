package report

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// These bound the page, the memory and the time. All else on a page takes less than 2 MB.
const (
	sliceBytes   = 7_500_000
	sliceEntries = 12 << 20
	batchEntries = 1 << 19
	mostSlices   = 400
	mostViews    = 6
	mostWorst    = 6
	// The most entries on one side of an image.
	pictureSide = 400
	mapSide     = 256
)

// views returns a view along the sample axis and along other axes, after one of the whole if that is a matrix.
func (f Fit) views(ctx context.Context) ([]*view, error) {
	var views []*view
	axes := f.viewAxes()
	if whole := f.plane(tensor.Count(len(f.Shape)), pictureSide); len(whole.axes()) == 2 && f.Shape[f.SampleAxis] > 1 {
		v := f.newView("whole matrix", whole)
		v.Note = "The three parts of the matrix." + f.thinning(whole)
		var err error
		if v.Slices, err = f.paint(ctx, whole, whole.rows[0], nil); err != nil {
			return nil, err
		}
		views = append(views, v)
	}
	for i, k := range axes {
		progress.Report(ctx, "report", i, len(axes))
		v, err := f.viewAlong(ctx, k, len(axes))
		if err != nil {
			return nil, err
		}
		views = append(views, v)
	}
	return views, nil
}

// viewAxes lists the sample axis, and those others whose slices mean something: the worst, if there are too many.
func (f Fit) viewAxes() []int {
	var others []int
	for _, axes := range f.Axes {
		if k := axes[0]; len(axes) == 1 && k != f.SampleAxis && f.Shape[k] > 1 && !f.across(f.SampleAxis, mapSide).picture {
			others = append(others, k)
		}
	}
	highest := func(k int) float64 { return slices.MaxFunc(f.SliceScores[k], byScore).Score }
	slices.SortStableFunc(others, func(j, k int) int { return cmp.Compare(highest(k), highest(j)) })
	others = others[:min(len(others), mostViews-1)]
	slices.Sort(others)
	return append([]int{f.SampleAxis}, others...)
}

func byScore(a, b robust.SliceScore) int { return cmp.Compare(a.Score, b.Score) }

// across returns the plane of a slice along axis k.
func (f Fit) across(k, limit int) plane {
	return f.plane(slices.Delete(tensor.Count(len(f.Shape)), k, k+1), limit)
}

func (f Fit) newView(name string, p plane) *view {
	return &view{
		Name: name, Rows: f.side(p, p.rows), Columns: f.side(p, p.columns), Aspect: f.aspect(p),
		Bars: p.canvas().bars(), Parts: [3]string{"Input", "Low rank", "Sparse"},
	}
}

// viewAlong returns as many slices along axis k as its share of the page holds, the most anomalous first.
func (f Fit) viewAlong(ctx context.Context, k, shares int) (*view, error) {
	p := f.across(k, mapSide)
	if p.picture {
		p = f.across(k, pictureSide)
	} else if shares > 3 {
		p = f.across(k, mapSide/2)
	}
	v, scores := f.newView(f.axisName(k), p), f.SliceScores[k]
	v.Scores = scoreChart(v.Name, "score", len(scores), func(i int) float64 { return scores[i].Score })
	v.Scores.Y.Log, v.Scores.Cover = true, []number{0.5, 2} // so that chance differences look small
	v.Scores.Note = "A score is a slice's mean residual over that of noise alone, so a clean slice scores about 1."
	wanted := worst(scores)
	for _, i := range wanted {
		v.Worst = append(v.Worst, score{i, f.label(k, i), human.Percent(float64(scores[i].Outliers) / float64(scores[i].Observed)), number(scores[i].Score)})
	}
	for _, i := range coarseToFine(len(scores)) {
		if !slices.Contains(wanted, i) {
			wanted = append(wanted, i)
		}
	}

	entries, room := p.count(p.axes()), sliceBytes/shares
	for batch := range slices.Chunk(wanted[:min(len(wanted), sliceEntries/shares/entries)], max(1, batchEntries/entries)) {
		painted, err := f.paint(ctx, p, k, batch)
		if err != nil {
			return nil, err
		}
		if room = v.fill(painted, room); room < 0 {
			break
		}
	}
	v.finish(len(scores), f.thinning(p))
	return v, nil
}

// fill adds slices while they fit, and returns the bytes left: less than 0 if one did not.
func (v *view) fill(candidates []slice, room int) int {
	for _, s := range candidates {
		text, _ := json.Marshal(s) // a failure shows when the page is written
		if room -= len(text); room < 0 {
			break
		}
		v.Slices = append(v.Slices, s)
	}
	return room
}

// finish puts the slices in order, and says how many of the total they are.
func (v *view) finish(total int, thinning string) {
	slices.SortFunc(v.Slices, func(a, b slice) int { return a.Index - b.Index })
	if v.Note = fmt.Sprintf("The slider holds %d of the %d slices", len(v.Slices), total); len(v.Slices) < total {
		v.Note += ": the most anomalous, and others spread along the axis"
	}
	v.Note += "." + thinning
}

// paint returns the slices with the given indices along axis k or, for nil, the plane itself.
func (f Fit) paint(ctx context.Context, p plane, k int, indices []int) ([]slice, error) {
	picked, order := slices.Clone(p.indices), p.axes()
	for axis := range f.Shape {
		if !slices.Contains(order, axis) {
			order = slices.Insert(order, 0, axis)
		}
	}
	if indices != nil {
		picked[k] = indices
	}
	all, err := f.read(ctx, picked, order)
	if err != nil {
		return nil, err
	}
	c, entries := p.canvas(), p.count(p.axes())
	c.bytes = p.picture && f.Meta.Depth == tensor.Uint8
	painted := make([]slice, len(all[0])/entries)
	return painted, parallel.For(ctx, len(painted), func(_, i int) error {
		one := parts{all[0][i*entries:][:entries], all[1][i*entries:][:entries], all[2][i*entries:][:entries]}
		if len(p.rows) == 0 {
			painted[i] = curves(one)
		} else {
			painted[i] = c.paint(one)
		}
		if indices != nil {
			painted[i].Index, painted[i].Label = indices[i], f.label(k, indices[i])
		}
		return nil
	})
}

func curves(p parts) (s slice) {
	for _, values := range p {
		curve := make([]number, len(values))
		for i, value := range values {
			curve[i] = number(value)
		}
		s.Curves = append(s.Curves, curve)
	}
	return s
}

// worst returns the indices of the highest scores, from the highest. NaN is no score.
func worst(scores []robust.SliceScore) []int {
	var top []int
	for i, s := range scores {
		at := len(top)
		for at > 0 && s.Score > scores[top[at-1]].Score {
			at--
		}
		if at < mostWorst && !math.IsNaN(s.Score) {
			top = slices.Insert(top, at, i)[:min(len(top)+1, mostWorst)]
		}
	}
	return top
}

// coarseToFine orders up to mostSlices indices below n so that any first few are spread evenly.
func coarseToFine(n int) []int {
	even, order := spread(n, mostSlices), tensor.Count(min(n, mostSlices))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(bits.Reverse(uint(i)), bits.Reverse(uint(j))) })
	return tensor.Permute(even, order)
}

// scoreChart plots n scores. Of too many it plots the highest in each stretch, so that no peak is lost.
func scoreChart(x, y string, n int, score func(i int) float64) *chart {
	var line series
	for from, step := 0, ints.CeilDiv(n, mostPoints); from < n; from += step {
		peak := from
		for i := from; i < min(from+step, n); i++ {
			if cmp.Less(score(peak), score(i)) {
				peak = i
			}
		}
		line.add(peak, score(peak))
	}
	return &chart{X: scale{Name: x, Whole: true}, Y: scale{Name: y}, Series: []series{line}}
}
