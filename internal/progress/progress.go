// Package progress carries a progress callback in a context, so that solvers need no parameter for it.
package progress

import "context"

// Func receives the name of a stage and how much of it is done. A total of 0 means unknown.
// It may be called from several goroutines at once.
type Func func(stage string, done, total int64)

type key struct{}

// With returns a context whose reports go to f. A nil f silences them.
func With(ctx context.Context, f Func) context.Context {
	return context.WithValue(ctx, key{}, f)
}

// Report passes one update to the context's callback, if it has one.
func Report(ctx context.Context, stage string, done, total int) {
	if f, _ := ctx.Value(key{}).(Func); f != nil {
		f(stage, int64(done), int64(total))
	}
}
