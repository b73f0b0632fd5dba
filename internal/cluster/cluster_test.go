package cluster_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/cluster"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

// workers holds a tensor in chunks, and counts what travels.
type workers struct {
	whole        *tensor.Dense[float64]
	chunks       [][]int
	tasks, reads int
}

func (w *workers) Run(ctx context.Context, tasks []cluster.Task) (replies [][]byte, err error) {
	for _, task := range tasks {
		var chunk tensor.Source
		if task.Chunk != nil {
			b := tensor.Whole(make([]int, len(task.Chunk)))
			for k, i := range task.Chunk {
				for _, length := range w.chunks[k][:i] {
					b.Start[k] += length
				}
				b.Shape[k] = w.chunks[k][i]
			}
			values, _ := w.whole.Read(b, make([]float64, b.Len()))
			chunk = &tensor.Dense[float64]{Shape: b.Shape, Data: values}
		}
		reply, err := cluster.Work(ctx, task.Payload, chunk, nil)
		if err != nil {
			return nil, err
		}
		replies, w.tasks = append(replies, reply), w.tasks+1
	}
	return replies, nil
}

func (w *workers) Read(b tensor.Block, dst []float64) error {
	w.reads++
	return tensor.ReadInto(w.whole, b, dst)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func distance(t *testing.T, a, b tensor.Source) float64 {
	x, y := must(tensor.Load(t.Context(), a)).Data, must(tensor.Load(t.Context(), b)).Data
	var squares, size float64
	for i := range x {
		squares, size = squares+(x[i]-y[i])*(x[i]-y[i]), size+y[i]*y[i]
	}
	return math.Sqrt(squares / size)
}

func TestFitSumsOnTheWorkers(t *testing.T) {
	ctx := t.Context()
	problem := must(synth.Planted{Shape: []int{110, 100, 100}, Rank: []int{2, 2, 2}, Outliers: 0.05, Noise: 0.02, Missing: 0.1}.Generate())
	for name, o := range map[string]tensift.Options{
		"plain":        {Rank: []int{2}},
		"uncompressed": {Rank: []int{2, tensift.All, 2}},
		"merged":       {Rank: []int{2}, MergeAxes: []int{0, 2}},
	} {
		w := &workers{whole: must(tensor.Load(ctx, problem)), chunks: [][]int{{50, 0, 60}, {30, 70}, {45, 45, 10}}}
		local, remote := must(tensift.Fit(ctx, w.whole, o)), must(tensift.Fit(ctx, must(cluster.Tensor(w.chunks, tensor.Float64, w)), o))
		// The samples follow the chunks, so the fits differ as those of two seeds do.
		if there, here := distance(t, remote.LowRank(), problem.Low), distance(t, local.LowRank(), problem.Low); there > 1.2*here {
			t.Errorf("%s: the error is %g on the workers, and %g here", name, there, here)
		}
		got, want := must(remote.Scores(ctx)), must(must(remote.Model.Split(ctx, w.whole, o)).Scores(ctx))
		for i, score := range slices.Concat(want...) {
			if other := slices.Concat(got...)[i]; other.Outliers != score.Outliers || math.Abs(other.Score-score.Score) > 1e-9 {
				t.Fatalf("%s: slice %d scores %v on the workers, and %v here", name, i, other, score)
			}
		}
		if w.reads > 0 {
			t.Errorf("%s: %d chunks were brought to the caller", name, w.reads)
		}
	}
}

func TestReadAndGatherCrossUnevenChunks(t *testing.T) {
	problem := must(synth.Planted{Shape: []int{9, 11}, Rank: []int{2, 2}}.Generate())
	w := &workers{whole: must(tensor.Load(t.Context(), problem)), chunks: [][]int{{2, 7}, {4, 4, 3}}}
	x := must(cluster.Tensor(w.chunks, tensor.Float64, w))
	if d := distance(t, x, w.whole); d != 0 {
		t.Errorf("the entries differ by %g", d)
	}
	for _, cols := range [][]int{{0}, {0, 11, 22, 33}, tensor.Count(30), {5, 4, 3}, {0, 2, 7}} {
		pick := tensor.Pick{Rows: []int{0, 9, 14, 60}, Cols: cols, Dst: make([]float64, 4*len(cols))}
		if err := x.Gather(t.Context(), pick); err != nil || !slices.Equal(pick.Dst, tensor.Permute(w.whole.Data, pick.Positions())) {
			t.Errorf("columns %v: got %v, %v", cols, pick.Dst, err)
		}
	}
}

func TestExactSearchOnWorkers(t *testing.T) {
	x, _, _ := synth.Slabs{Count: 30, Rows: 12, Cols: 12}.Generate()
	w, o := new(workers), tensift.Options{Method: "l1-exact"}
	local := must(tensift.Fit(t.Context(), x, o))
	o.Workers = cluster.Searcher(w, 3)
	spread := must(tensift.Fit(t.Context(), x, o))
	if w.tasks < 3 || !*spread.Optimal || math.Abs(*spread.Objective / *local.Objective - 1) > 1e-12 {
		t.Errorf("%d tasks found %v, and one machine %v", w.tasks, *spread.Objective, *local.Objective)
	}
}
