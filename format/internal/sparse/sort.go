package sparse

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/tensift/tensift/internal/parallel"
)

func byPosition(a, b Item) int { return cmp.Compare(a.Position, b.Position) }

// Sort orders items, whose positions lie below end. It is a radix sort in place, which suits a temporary file, and
// unlike slices.Sort it uses every thread and stops when ctx ends.
func Sort(ctx context.Context, items []Item, end int) error {
	if slices.IsSortedFunc(items, byPosition) {
		return nil
	}
	return radixSort(ctx, items, bits.Len(uint(end-1)))
}

// radixSort orders items whose positions differ only in their lowest width bits.
func radixSort(ctx context.Context, items []Item, width int) error {
	if len(items) <= 32 || width == 0 {
		slices.SortFunc(items, byPosition)
		return nil
	}
	shift := max(0, width-8)
	var next, ends [256]int
	for i, item := range items {
		if ends[uint8(item.Position>>shift)]++; i%(1<<20) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	for digit := 1; digit < len(ends); digit++ {
		next[digit] = ends[digit-1]
		ends[digit] += next[digit]
	}
	starts, steps := next, 0
	for digit := range next {
		for next[digit] < ends[digit] {
			at := next[digit]
			home := uint8(items[at].Position >> shift)
			items[at], items[next[home]] = items[next[home]], items[at]
			next[home]++
			if steps++; steps%(1<<20) == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	sortBucket := func(_, digit int) error { return radixSort(ctx, items[starts[digit]:ends[digit]], shift) }
	if len(items) > 1<<16 {
		return parallel.For(ctx, len(ends), sortBucket)
	}
	for digit := range ends {
		if err := sortBucket(0, digit); err != nil {
			return err
		}
	}
	return nil
}
