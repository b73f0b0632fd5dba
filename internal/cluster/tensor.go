// Package cluster lets tensift.Fit run on a tensor whose chunks lie on other machines. It knows no network: a scheduler
// such as Dask carries each Task to its chunk, calls Work there, and brings back the reply.
package cluster

import (
	"context"
	"unsafe"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/chunked"
	"github.com/tensift/tensift/tensor"
)

// Task is work for one worker.
type Task struct {
	// Kind is "gather", "sum" or "search", for the scheduler to show.
	Kind string
	// Chunk is the index, along each axis, of the chunk that the work needs, or nil.
	Chunk   []int
	Payload []byte
}

// Workers is what a scheduler provides. Tasks have no side effects, so it may repeat those of a worker that is lost.
type Workers interface {
	// Run returns what Work makes of each task.
	Run(ctx context.Context, tasks []Task) ([][]byte, error)
	// Read fetches a block in C order, with NaN for a missing entry. Only methods that cannot sum on workers use it.
	Read(b tensor.Block, dst []float64) error
}

type remote struct {
	// Source serves Layout and Read.
	tensor.Source
	dtype tensor.DType
	// edges lists, for each axis, where each chunk starts and then where the last ends.
	edges   [][]int
	counts  []int
	workers Workers
}

// Tensor returns the tensor whose chunks have the listed lengths along each axis.
func Tensor(chunks [][]int, t tensor.DType, workers Workers) (tensift.Remote, error) {
	r := &remote{dtype: t, workers: workers}
	var shape, largest []int
	for _, lengths := range chunks {
		edges, longest := []int{0}, 0
		for i, length := range lengths {
			edges, longest = append(edges, edges[i]+length), max(longest, length)
		}
		r.edges, r.counts = append(r.edges, edges), append(r.counts, len(lengths))
		shape, largest = append(shape, edges[len(lengths)]), append(largest, longest)
	}
	if err := tensor.CheckShape(shape); err != nil {
		return nil, err
	}
	r.Source = chunked.New(chunked.Heap, shape, tensor.Raw{Shape: largest}, false, func(b tensor.Block, dst []byte) error {
		whole := tensor.Dense[float64]{Shape: largest, Data: unsafe.Slice((*float64)(unsafe.Pointer(&dst[0])), len(dst)/8)}
		if b.Len() == len(whole.Data) {
			return workers.Read(b, whole.Data)
		}
		values := make([]float64, b.Len())
		err := workers.Read(b, values)
		whole.Write(tensor.Whole(b.Shape), values)
		return err
	})
	return r, nil
}

func (r *remote) Layout() tensor.Layout {
	layout := r.Source.Layout()
	layout.Type = r.dtype
	return layout
}

// block returns the entries of the chunk with the given index.
func (r *remote) block(index []int) (b tensor.Block) {
	for k, i := range index {
		b.Start, b.Shape = append(b.Start, r.edges[k][i]), append(b.Shape, r.edges[k][i+1]-r.edges[k][i])
	}
	return b
}
