package cluster

import (
	"context"

	"github.com/tensift/tensift/l1"
)

// Searcher returns the value of tensift.Options.Workers that spreads an exact search over so many threads of the workers.
func Searcher(workers Workers, threads int) l1.Workers { return searcher{workers, threads} }

type searcher struct {
	workers Workers
	threads int
}

func (s searcher) Threads() int { return s.threads }

func (s searcher) Search(ctx context.Context, shares []*l1.Subtrees) ([]*l1.Findings, error) {
	findings := make([]*l1.Findings, len(shares))
	return findings, exchange(ctx, s.workers, len(shares),
		func(i int) ([]int, request) { return nil, request{Subtrees: shares[i]} },
		func(i int, got reply) { findings[i] = got.Findings })
}
