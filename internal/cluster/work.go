package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/l1"
	"github.com/tensift/tensift/robust"
	"github.com/tensift/tensift/tensor"
)

// request is a task's payload. It asks for a pass, for some entries, or for a search.
type request struct {
	Version string
	Pass    *robust.Pass
	Reading tensift.Reading
	// TallyLimit, unless zero, makes the pass a tally.
	TallyLimit float64
	Stretches  []stretch
	Subtrees   *l1.Subtrees
}

func (r request) kind() string {
	switch {
	case r.Subtrees != nil:
		return "search"
	case r.Pass != nil:
		return "sum"
	}
	return "gather"
}

type reply struct {
	Sums     *robust.Sums
	Tallies  robust.Tallies
	Values   packed
	Findings *l1.Findings
}

// waveBytes bounds the payloads that are out at once, and so the replies of a pass, which are about as large.
const waveBytes = 128 << 20

// exchange runs n requests, and takes their replies in order, so that sums do not depend on who worked on what.
func exchange(ctx context.Context, workers Workers, n int, ask func(i int) (chunk []int, r request), take func(i int, got reply)) error {
	for done := 0; done < n; {
		var wave []Task
		for size := 0; size < waveBytes && done+len(wave) < n; {
			chunk, r := ask(done + len(wave))
			r.Version = tensift.Version
			payload, err := encode(r)
			if err != nil {
				return err
			}
			wave, size = append(wave, Task{r.kind(), chunk, payload}), size+len(payload)
		}
		replies, err := workers.Run(ctx, wave)
		if err != nil {
			return err
		}
		for i := range wave {
			var got reply
			if err := gob.NewDecoder(bytes.NewReader(replies[i])).Decode(&got); err != nil {
				return fmt.Errorf("a worker's reply is damaged: %w", err)
			}
			take(done+i, got)
		}
		done += len(wave)
	}
	return nil
}

func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

// Work does a task on one thread. The mask, which may be nil, is nonzero where an entry of the chunk is missing.
func Work(ctx context.Context, payload []byte, chunk, mask tensor.Source) ([]byte, error) {
	var r request
	if err := gob.NewDecoder(bytes.NewReader(payload)).Decode(&r); err != nil || r.Version != tensift.Version {
		return nil, errors.New("a worker has tensift " + tensift.Version + ", and the client another version: install the same on both")
	}
	got, err := r.do(parallel.WithThreads(ctx, 1), chunk, mask)
	if err != nil {
		return nil, err
	}
	return encode(got)
}

func (r request) do(ctx context.Context, chunk, mask tensor.Source) (got reply, err error) {
	if r.Subtrees != nil {
		got.Findings, err = r.Subtrees.Search(ctx)
		return got, err
	}
	if r.Pass == nil {
		r.Reading.Unit = 1
		for k := range chunk.Layout().Shape {
			r.Reading.Axes = append(r.Reading.Axes, []int{k})
		}
	}
	x, err := r.Reading.Of(chunk, mask)
	switch {
	case err != nil:
	case r.Pass == nil:
		got.Values, err = gather(ctx, x, r.Stretches)
	case r.TallyLimit != 0:
		got.Tallies, err = r.Pass.Tally(ctx, x, r.TallyLimit)
	default:
		got.Sums, err = r.Pass.Sum(ctx, x)
	}
	return got, err
}
