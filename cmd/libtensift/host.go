package main

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/cluster"
	"github.com/tensift/tensift/tensor"
)

// host reaches the workers by putting questions to the program that made the call.
type host struct{ *call }

// Run asks {"tasks": [{"kind", "chunk", "payload"}]}, to which the answer is an array of bytes for each.
func (h host) Run(_ context.Context, tasks []cluster.Task) (replies [][]byte, err error) {
	var list []map[string]any
	for _, task := range tasks {
		list = append(list, map[string]any{"kind": task.Kind, "chunk": task.Chunk, "payload": lendValues(task.Payload, len(task.Payload))})
	}
	err = ask(h.call, map[string]any{"tasks": list}, func(answers []array) error {
		for _, answer := range answers {
			r, err := answer.raw()
			if err != nil {
				return err
			}
			replies = append(replies, slices.Clone(r.Bytes))
		}
		return nil
	})
	return replies, err
}

// Read asks {"start", "shape"}, to which the answer is that block.
func (h host) Read(b tensor.Block, dst []float64) error {
	return ask(h.call, map[string]any{"start": b.Start, "shape": b.Shape}, func(answer array) error {
		block, err := answer.source()
		if err != nil {
			return err
		}
		return tensor.ReadInto(block, tensor.Whole(b.Shape), dst)
	})
}
