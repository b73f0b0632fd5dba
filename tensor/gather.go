package tensor

import (
	"context"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/parallel"
)

const (
	// gatherTask is about the number of entries that one thread gathers at a time.
	gatherTask = 1 << 13
	band       = kernel.Band
)

// patch is a block of a pick, in storage offsets. Rows of its Dst lie stride apart.
type patch struct {
	Pick
	stride int
	order  walk
}

// walk is an order in which to visit a patch.
type walk int

const (
	alongRows walk = iota
	// inRuns suits columns that are neighbours in storage.
	inRuns
	// downBands suits columns that lie far apart, where it is the rows that share cache lines and pages.
	downBands
)

func bestWalk(cols []int) walk {
	const near = 128
	consecutive, far := len(cols) >= band, 0
	for j := 1; j < len(cols); j++ {
		step := cols[j] - cols[j-1]
		if consecutive = consecutive && step == 1; max(step, -step) > near {
			far++
		}
	}
	switch {
	case consecutive:
		return inRuns
	case len(cols) >= band && 2*far > len(cols):
		return downBands
	}
	return alongRows
}

// appendPatches cuts a pick into tasks.
func appendPatches(patches []patch, p Pick) []patch {
	order, width := bestWalk(p.Cols), min(len(p.Cols), gatherTask)
	if order == downBands {
		width = max(4, gatherTask/band/max(1, len(p.Rows))) * band
	}
	for left := 0; left < len(p.Cols); left += width {
		cols := p.Cols[left:min(left+width, len(p.Cols))]
		for top, height := 0, max(1, gatherTask/len(cols)); top < len(p.Rows); top += height {
			rows := p.Rows[top:min(top+height, len(p.Rows))]
			patches = append(patches, patch{Pick{rows, cols, p.Dst[top*len(p.Cols)+left:]}, len(p.Cols), order})
		}
	}
	return patches
}

func (s *strided[T]) Gather(ctx context.Context, picks ...Pick) error {
	if s.pager != nil {
		return s.pager.Gather(ctx, picks, s.offset, s.gather)
	}
	return s.gather(ctx, picks...)
}

func (s *strided[T]) gather(ctx context.Context, picks ...Pick) error {
	var patches []patch
	plain := slices.Equal(s.strides, Strides(s.shape))
	for _, p := range picks {
		if !plain {
			p = p.under(s.shape, s.strides)
		}
		patches = appendPatches(patches, p)
	}
	return parallel.For(ctx, len(patches), func(_, i int) error {
		s.fill(patches[i])
		return nil
	})
}

func (s *strided[T]) fill(p patch) {
	if whole := len(p.Cols) / band * band; p.order == downBands && s.decode == nil {
		kernel.GatherBands(p.Dst, p.stride, s.data, s.origin, p.Rows, p.Cols[:whole])
		p.Cols, p.Dst = p.Cols[whole:], p.Dst[whole:]
	}
	for i := 0; i < len(p.Rows) && len(p.Cols) > 0; i++ {
		data, row, dst := s.data, s.origin+p.Rows[i], p.Dst[i*p.stride:][:len(p.Cols)]
		switch {
		case s.decode != nil:
			for j, col := range p.Cols {
				dst[j] = s.decode(data[row+col])
			}
		case p.order == inRuns:
			kernel.Widen(dst, data[row+p.Cols[0]:][:len(dst)])
		default:
			for j, col := range p.Cols {
				dst[j] = float64(data[row+col])
			}
		}
	}
}
