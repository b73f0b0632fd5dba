//go:build unix

package storage

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tensift/tensift/internal/fault"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
)

// pager gathers from a mapped file without read-ahead, and asks for uncached pages many at a time.
// Between gathers, read-ahead is on for streaming reads.
type pager struct {
	pages   []byte // the data, from the start of their first page
	skip    int    // where the data start in pages
	mu      sync.Mutex
	gathers int
	touched atomic.Uint32 // keeps the compiler from dropping a probe
}

func newPager(data []byte, skip int) tensor.Pager {
	start := unsafe.Pointer(unsafe.SliceData(data))
	before := int(uintptr(start) % uintptr(os.Getpagesize()))
	return &pager{pages: unsafe.Slice((*byte)(unsafe.Add(start, -before)), before+len(data)), skip: before + skip}
}

// advise ignores failure, which costs only time.
func advise(pages []byte, advice int) { _ = unix.Madvise(pages, advice) }

// withoutReadAhead runs work with read-ahead off.
func (p *pager) withoutReadAhead(work func() error) error {
	count := func(step, advice int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.gathers += step; p.gathers == max(step, 0) {
			advise(p.pages, advice)
		}
	}
	count(1, unix.MADV_RANDOM)
	defer count(-1, unix.MADV_NORMAL)
	return fault.Guard(work)
}

// fetches touches bytes and counts how many had to be fetched. Unlike mincore, that works on others' files too.
func (p *pager) fetches(probes int, offset func() int) int {
	before := usage().Majflt
	for range probes {
		p.touched.Add(uint32(p.pages[offset()]))
	}
	return int(usage().Majflt - before)
}

func (p *pager) Gather(ctx context.Context, picks []tensor.Pick, offset func(int) int, gather func(context.Context, ...tensor.Pick) error) error {
	picks = slices.DeleteFunc(slices.Clone(picks), func(pick tensor.Pick) bool { return len(pick.Rows)*len(pick.Cols) == 0 })
	return p.withoutReadAhead(func() error {
		for _, pick := range picks {
			anywhere := func() int {
				return p.skip + offset(pick.Rows[rand.N(len(pick.Rows))]+pick.Cols[rand.N(len(pick.Cols))])
			}
			if p.fetches(max(1, 16/len(picks)), anywhere) == 0 {
				continue
			}
			all, err := p.prefetchAll(ctx, picks, offset)
			if err != nil {
				return err
			}
			if !all {
				return p.gatherCold(ctx, picks, offset, gather)
			}
			break
		}
		return gather(ctx, picks...)
	})
}

// windowPages is the most pages that are asked for ahead of use, so that none is evicted before it is read.
const windowPages = 1 << 11

// request is a stretch of a pick's row that lies in one page.
type request struct{ page, pick, row, from, to int }

// prefetchAll starts to read every page of the picks, and reports true, if they are few enough to stay cached. That
// spares gatherCold's sorting of single entries.
func (p *pager) prefetchAll(ctx context.Context, picks []tensor.Pick, offset func(int) int) (all bool, err error) {
	const mostPages = 1 << 16
	size := os.Getpagesize()
	marked := make([]uint64, len(p.pages)/size/64+1)
	var requests []request
	for _, pick := range picks {
		for _, row := range pick.Rows {
			for _, col := range pick.Cols {
				if page := (p.skip + offset(row+col)) / size; marked[page/64]&(1<<(page%64)) == 0 {
					marked[page/64] |= 1 << (page % 64)
					requests = append(requests, request{page: page})
				}
			}
			if len(requests) > mostPages || len(requests)*size > len(p.pages)/8 || ctx.Err() != nil {
				return false, ctx.Err()
			}
		}
	}
	slices.SortFunc(requests, byPage)
	for covered := 0; len(requests) > 0 && err == nil; requests = requests[covered:] {
		covered, err = p.prefetch(ctx, requests)
	}
	return true, err
}

func byPage(a, b request) int { return cmp.Compare(a.page, b.page) }

// gatherCold visits pages in storage order, with the next window's reads in flight.
func (p *pager) gatherCold(ctx context.Context, picks []tensor.Pick, offset func(int) int, gather func(context.Context, ...tensor.Pick) error) error {
	var requests []request
	for i, pick := range picks {
		for r, row := range pick.Rows {
			if err := ctx.Err(); err != nil {
				return err
			}
			for j, col := range pick.Cols {
				page := (p.skip + offset(row+col)) / os.Getpagesize()
				if last := len(requests) - 1; j > 0 && requests[last].page == page {
					requests[last].to++
				} else {
					requests = append(requests, request{page, i, r, j, j + 1})
				}
			}
		}
	}
	slices.SortFunc(requests, byPage)
	var ready []tensor.Pick
	for len(requests) > 0 {
		window, err := p.prefetch(ctx, requests)
		if err == nil {
			err = gather(ctx, ready...)
		}
		if err != nil {
			return err
		}
		ready = ready[:0]
		for _, r := range requests[:window] {
			pick := picks[r.pick]
			ready = append(ready, tensor.Pick{Rows: pick.Rows[r.row : r.row+1], Cols: pick.Cols[r.from:r.to], Dst: pick.Dst[r.row*len(pick.Cols)+r.from:]})
		}
		requests = requests[window:]
	}
	return gather(ctx, ready...)
}

// prefetch starts to read a window of pages, and returns the number of requests that it covers.
func (p *pager) prefetch(ctx context.Context, requests []request) (covered int, err error) {
	const longest = 32 // pages in a span: Linux cuts one request down to the read-ahead size, often 128 KB
	var spans [][2]int
	for pages := 0; covered < len(requests) && pages < windowPages; covered++ {
		page, last := requests[covered].page, len(spans)-1
		switch {
		case last >= 0 && page < spans[last][1]:
			continue
		case last >= 0 && page == spans[last][1] && page-spans[last][0] < longest:
			spans[last][1]++
		default:
			spans = append(spans, [2]int{page, page + 1})
		}
		pages++
	}
	size := os.Getpagesize()
	return covered, parallel.Ranges(ctx, len(spans), 64, func(_, from, to int) error {
		for _, span := range spans[from:to] {
			advise(p.pages[span[0]*size:min(span[1]*size, len(p.pages))], unix.MADV_WILLNEED)
		}
		return nil
	})
}
