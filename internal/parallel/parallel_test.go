package parallel

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"
)

func TestOrderedMergesInTaskOrder(t *testing.T) {
	for _, threads := range []int{1, 2, 7} {
		var merged []int
		err := Ordered(WithThreads(t.Context(), threads), 500, func(_, i int) (int, error) {
			for range i % 5 {
				runtime.Gosched()
			}
			return i, nil
		}, func(_, result int) error {
			merged = append(merged, result)
			return nil
		})
		if err != nil || len(merged) != 500 || !slices.IsSorted(merged) {
			t.Errorf("%d threads: merged %v, error %v", threads, merged, err)
		}
	}
}

func TestOrderedStopsAtAnErrorOrCancellation(t *testing.T) {
	broken := errors.New("broken")
	for _, want := range []error{broken, context.Canceled} {
		ctx, cancel := context.WithCancel(WithThreads(t.Context(), 4))
		err := Ordered(ctx, 1000, func(_, i int) (int, error) {
			if i != 100 {
				return i, nil
			}
			if errors.Is(want, broken) {
				return 0, broken
			}
			cancel()
			return i, nil
		}, func(i, _ int) error {
			if i > 100 {
				t.Errorf("merged task %d after the failure", i)
			}
			return nil
		})
		cancel()
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
