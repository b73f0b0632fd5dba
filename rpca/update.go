package rpca

import (
	"context"
	"math"
	"slices"

	"github.com/tensift/tensift/internal/ints"
	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/tucker"
)

// boxes returns blocks that are deep along every axis, and small enough for several to stay in cache.
func boxes(shape []int) tensor.Tiling {
	const entries, stretch = 1 << 15, 16
	pieces, tile := slices.Repeat([]int{1}, len(shape)), slices.Clone(shape)
	for tensor.Len(tile) > entries {
		sides := slices.Clone(tile)
		sides[len(sides)-1] /= stretch // the last axis is cut last, to keep reads long
		k := slices.Index(sides, slices.Max(sides))
		pieces[k] += (pieces[k] + 3) / 4
		tile[k] = ints.CeilDiv(shape[k], pieces[k])
	}
	return tensor.Tiling{Shape: shape, Tile: tile}
}

// start sets each Zₖ to X, clipped at limit, so that the size of an outlier plays no part.
func (s *splitting) start(ctx context.Context, limit float64) error {
	scratch := parallel.NewScratch[tensor.Buffer](ctx)
	return tensor.Stream(ctx, s.x, s.tiling, func(worker int, b tensor.Block, x []float64) (any, error) {
		clipped := scratch.Of(worker).Take(len(x))
		clear(clipped)
		kernel.ClipResidual(clipped, x, clipped, limit)
		for _, t := range s.terms {
			t.z.Write(b, clipped)
		}
		return nil, nil
	}, func(tensor.Block, any) error { return nil })
}

// movement is the size of X − S − L in one update: its norm, and its largest entry in a sample.
type movement struct{ norm, largest float64 }

// boxResult is what one box adds to an update.
type boxResult struct {
	square, largest float64
	ahead           []tensor.Matrix
}

// boxScratch is one thread's space for a box.
type boxScratch struct {
	z, low, along [tensor.MaxOrder]tensor.Buffer
	mean, clipped tensor.Buffer
}

// update sets S by soft thresholding at limit, and then the multipliers, which decay has scaled along with the limit.
func (s *splitting) update(ctx context.Context, limit, decay float64) (moved movement, err error) {
	for _, t := range s.terms {
		t.ahead = linalg.New(t.back.Rows, t.back.Cols)
	}
	scratch := parallel.NewScratch[boxScratch](ctx)
	err = tensor.Stream(ctx, s.x, s.tiling, func(worker int, b tensor.Block, x []float64) (boxResult, error) {
		return s.updateBox(scratch.Of(worker), b, x, limit, decay), nil
	}, func(b tensor.Block, result boxResult) error {
		moved.norm, moved.largest = moved.norm+result.square, max(moved.largest, result.largest)
		for k, part := range result.ahead {
			t := s.terms[k]
			kernel.AddScaled(t.ahead.Data[b.Start[t.mode]*part.Cols:][:len(part.Data)], 1, part.Data)
		}
		return nil
	})
	moved.norm = math.Sqrt(moved.norm)
	return moved, err
}

func (s *splitting) updateBox(w *boxScratch, b tensor.Block, x []float64, limit, decay float64) (result boxResult) {
	mean, clipped, each := w.mean.Take(len(x)), w.clipped.Take(len(x)), 1/float64(len(s.terms))
	// With multipliers Tₖ = decay·(Zₖ − Lₖ) and M the mean of Lₖ − Tₖ, X − S is M + clip(X − M), and Zₖ becomes X − S + Tₖ.
	var (
		alongs      [tensor.MaxOrder]*tensor.Dense[float64]
		multipliers [tensor.MaxOrder][]float64
	)
	for k, t := range s.terms {
		part := (&tucker.Model{Core: t.along, Factors: t.only(t.back)}).CoreBlock(b)
		values, _ := t.along.Read(part, w.along[k].Take(part.Len())) // memory cannot fail to be read
		z, _ := t.z.Read(b, w.z[k].Take(len(x)))
		alongs[k], multipliers[k] = &tensor.Dense[float64]{Shape: part.Shape, Data: values}, w.z[k][:len(x)]
		low := tensor.ModeProduct(w.low[min(k, 1)].Take(len(x)), alongs[k], t.back.RowRange(b.Start[t.mode], b.Start[t.mode]+b.Shape[t.mode]), t.mode).Data
		if kernel.Combine(multipliers[k], decay, z, -decay, low); k == 0 {
			kernel.Combine(mean, each, low, -each, multipliers[k])
		} else {
			kernel.Combine(low, each, low, -each, multipliers[k])
			kernel.AddScaled(mean, 1, low)
		}
	}
	first := w.low[0][:len(x)]
	s.sample.add(b, x, first, 1e-9*limit)
	kernel.ClipResidual(clipped, x, mean, limit)
	kernel.AddScaled(mean, 1, clipped)
	result.square = kernel.ClipResidual(first, mean, first, math.Inf(1))
	for i := s.sample.first(b); i < len(x); i += s.sample.step {
		result.largest = max(result.largest, math.Abs(first[i]))
	}
	for k, t := range s.terms {
		kernel.AddScaled(multipliers[k], 1, mean)
		t.z.Write(b, multipliers[k])
		result.ahead = append(result.ahead, linalg.New(b.Shape[t.mode], t.back.Cols))
		tensor.AddModeGram(result.ahead[k], &tensor.Dense[float64]{Shape: b.Shape, Data: multipliers[k]}, alongs[k], t.mode)
	}
	return result
}
