// Package parallel spreads tasks over threads.
//
// One seed must give one answer at any thread count. So callers cut their work into tasks by its size alone, and add
// partial sums in task order, with Ordered.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/ints"
)

type key struct{}

// WithThreads returns a context under which at most n threads work. Zero keeps the present limit.
func WithThreads(ctx context.Context, n int) context.Context {
	if n <= 0 {
		return ctx
	}
	return context.WithValue(ctx, key{}, n)
}

// Threads returns the context's thread limit. Worker numbers are below it.
func Threads(ctx context.Context) int {
	if n, ok := ctx.Value(key{}).(int); ok {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// For runs task(worker, i) for each i below n, and stops at the first error or when ctx ends.
// No two tasks run at once with the same worker number, which can therefore select scratch space.
func For(ctx context.Context, n int, task func(worker, i int) error) error {
	var (
		next, done atomic.Int64
		failure    atomic.Pointer[error]
		pending    sync.WaitGroup
	)
	// Waiting for tasks, not for goroutines, lets a short loop end before a sleeping thread has woken.
	pending.Add(n)
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if failure.Load() == nil {
				if err := attempt(ctx, func() error { return task(worker, i) }); err != nil {
					first := err
					failure.CompareAndSwap(nil, &first)
				}
			}
			done.Add(1)
			pending.Done()
		}
	}
	for worker := 1; worker < min(n, Threads(ctx)); worker++ {
		start(func() { work(worker) })
	}
	work(0)
	poll(func() bool { return done.Load() == int64(n) })
	pending.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func attempt(ctx context.Context, task func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fault.Guard(task)
}

// Ranges cuts [0, n) into pieces of the given length and runs them as For does.
func Ranges(ctx context.Context, n, length int, task func(worker, from, to int) error) error {
	length = max(length, 1)
	return For(ctx, ints.CeilDiv(n, length), func(worker, i int) error {
		return task(worker, i*length, min(n, (i+1)*length))
	})
}

// Ordered runs tasks as For does and hands their results to merge one at a time, in task order.
// At most four results for each thread wait at once.
func Ordered[T any](ctx context.Context, n int, task func(worker, i int) (T, error), merge func(i int, result T) error) error {
	var (
		mu       sync.Mutex
		advanced = sync.NewCond(&mu)
		window   = 4 * Threads(ctx)
		waiting  = map[int]T{}
		merged   int
		failure  error
	)
	fail := func(err error) {
		if failure == nil {
			failure = err
		}
		advanced.Broadcast()
	}
	// The context is checked here, not in For, because a skipped task must wake those that wait for its result.
	return For(context.WithoutCancel(ctx), n, func(worker, i int) error {
		mu.Lock()
		defer mu.Unlock()
		for i >= merged+window && failure == nil {
			advanced.Wait()
		}
		unlocked := func(step func() error) {
			mu.Unlock()
			err := attempt(ctx, step)
			mu.Lock()
			if err != nil {
				fail(err)
			}
		}
		var result T
		if failure == nil {
			unlocked(func() (err error) { result, err = task(worker, i); return err })
		}
		waiting[i] = result
		for ready, ok := waiting[merged]; ok && failure == nil; ready, ok = waiting[merged] {
			turn := merged
			delete(waiting, turn)
			unlocked(func() error { return merge(turn, ready) })
			merged++
			advanced.Broadcast()
		}
		return failure
	})
}

// Scratch holds one value for each worker, made when the worker first asks for it.
type Scratch[T any] struct{ values []*T }

// NewScratch returns scratch space for the workers that run under ctx.
func NewScratch[T any](ctx context.Context) Scratch[T] {
	return Scratch[T]{make([]*T, Threads(ctx))}
}

// Of returns the worker's value.
func (s Scratch[T]) Of(worker int) *T {
	if s.values[worker] == nil {
		s.values[worker] = new(T)
	}
	return s.values[worker]
}
