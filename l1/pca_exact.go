package l1

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
	"github.com/tensift/tensift/internal/parallel"
	"github.com/tensift/tensift/internal/progress"
	"github.com/tensift/tensift/tensor"
)

// noiseLevel is the share of a Gram matrix's largest eigenvalue below which the others are rounding.
const noiseLevel = 1e-14

// prove searches for better signs than the state's, and stores any there. Unless it is patient, it gives up early and
// returns no proof. If ctx ends it returns a bound with the error.
func (s *samples) prove(ctx context.Context, state *bitState, patient bool) (*Proof, error) {
	count, components := state.signs.Cols, state.signs.Rows
	budget, most := cheapSeconds, 32
	switch {
	case patient && components > 1:
		budget, most = math.Inf(1), 20
	case patient:
		budget, most = math.Inf(1), 128
	case components > 1:
		most = 13
	}
	if count > most {
		return nil, nil
	}
	// The rows of root have the same products with each other as the samples, and are short.
	values, root, err := linalg.Eigen(s.gram)
	if err != nil {
		return nil, err
	}
	for i := range root.Data {
		root.Data[i] *= math.Sqrt(max(values[i%count], 0))
	}
	proof := &Proof{UpperBound: math.Sqrt(float64(count*components) * magnitude(values[:min(count, components)]))}
	if components == 1 {
		err = searchOne(ctx, slabs{root, 1, count}, state, budget)
	} else {
		err = searchSeveral(ctx, root, state, budget)
	}
	if errors.Is(err, errOverBudget) {
		return nil, nil
	}
	if proof.Optimal = err == nil; proof.Optimal {
		proof.UpperBound = state.norm
	}
	// A singular value near zero is the root of the Gram matrix's rounding.
	proof.UpperBound *= 1 + 1e-9 + float64(components-1)*math.Sqrt(noiseLevel)
	return proof, err
}

// searchOne is the search of Exact, on slabs of one row.
func searchOne(ctx context.Context, s slabs, state *bitState, budget float64) error {
	tree := newSearch(ctx, s, new(spectrum).leading(s.sum(state.signs.Data)), budget)
	err := tree.run(ctx)
	if !errors.Is(err, errOverBudget) && tree.whole.value > state.norm*(1+leastGain) {
		state.signs.Data, state.norm = s.signsAt(tree.whole), tree.whole.value
	}
	return err
}

// searchSeveral tries each multiset of sign vectors, since neither their order nor their own sign matters. With the
// vectors by falling ‖Xᵀ·b‖, the triangle inequality cuts each loop short.
func searchSeveral(ctx context.Context, root linalg.Matrix, state *bitState, budget float64) error {
	signs := linalg.New(1<<(root.Rows-1), root.Rows)
	for i := range signs.Data {
		signs.Data[i] = float64(1 - 2*(i/signs.Cols>>(i%signs.Cols)&1))
	}
	sums := linalg.Product(signs, root)
	lengths, order := slabs{rows: sums}.lengths(), tensor.Count(signs.Rows)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lengths[b], lengths[a]) })
	sums, lengths = sums.PickRows(order), tensor.Permute(lengths, order)

	components := state.signs.Rows
	var spent, done atomic.Int64
	found := make([]choice, len(order))
	err := parallel.For(ctx, len(order), func(_, first int) error {
		if found[first].norm = state.norm * (1 + leastGain); float64(components)*lengths[first] <= state.norm {
			return nil
		}
		m := multisets{sums: sums, lengths: lengths, best: &found[first], gram: linalg.New(components, components),
			scratch: make([]float64, components*components)}
		m.spend = func(tries int) error {
			if float64(spent.Add(int64(tries)))*1e-8*float64(components*components*components) > budget {
				return errOverBudget
			}
			return ctx.Err()
		}
		m.gram.Set(0, 0, lengths[first]*lengths[first])
		err := m.extend(append(make([]int, 0, components), first), lengths[first])
		progress.Report(ctx, "proving", int(done.Add(1)), len(order))
		return err
	})
	best := slices.MaxFunc(found, func(a, b choice) int { return cmp.Compare(a.norm, b.norm) })
	if best.vectors != nil && !errors.Is(err, errOverBudget) {
		state.signs, state.norm = signs.PickRows(tensor.Permute(order, best.vectors)), best.norm
	}
	return err
}

type choice struct {
	vectors []int
	norm    float64
}

// multisets is one task of searchSeveral.
type multisets struct {
	sums, gram       linalg.Matrix
	lengths, scratch []float64
	best             *choice
	spend            func(tries int) error
}

// extend adds further vectors to those chosen, whose sums have the given nuclear norm.
func (m *multisets) extend(chosen []int, norm float64) error {
	k, tries := len(chosen), 0
	if k == m.gram.Rows {
		if norm > m.best.norm {
			*m.best = choice{slices.Clone(chosen), norm}
		}
		return nil
	}
	for j := chosen[k-1]; j < len(m.lengths) && norm+float64(m.gram.Rows-k)*m.lengths[j] > m.best.norm; j, tries = j+1, tries+1 {
		longer, part := append(chosen, j), linalg.From(k+1, k+1, m.scratch)
		for l, vector := range longer {
			m.gram.Set(k, l, kernel.Dot(m.sums.Row(j), m.sums.Row(vector)))
			for i := range l + 1 {
				part.Set(l, i, m.gram.At(l, i))
				part.Set(i, l, m.gram.At(l, i))
			}
		}
		if err := m.extend(longer, nuclearNorm(part)); err != nil {
			return err
		}
	}
	return m.spend(tries)
}

// nuclearNorm returns the sum of the singular values of a matrix, given its Gram matrix, which it overwrites.
// Jacobi's rotations suit the millions of tiny matrices that a search brings.
func nuclearNorm(gram linalg.Matrix) (norm float64) {
	n, a, largest := gram.Rows, gram.Data, 0.0
	for i := range n {
		largest = max(largest, a[i*n+i])
	}
	for sweep, rotated := 0, true; rotated && sweep < 30; sweep++ {
		rotated = false
		for p := range n {
			for q := p + 1; q < n; q++ {
				off, half := a[p*n+q], (a[q*n+q]-a[p*n+p])/2
				// An entry that is left moves two eigenvalues by about off²/half.
				if off*off <= 1e-16*largest*max(math.Abs(half), 1e-16*largest) {
					continue
				}
				t := off / (half + math.Copysign(math.Sqrt(half*half+off*off), half))
				c := 1 / math.Sqrt(1+t*t)
				for r := range n {
					if x, y := a[p*n+r], a[q*n+r]; r != p && r != q {
						a[p*n+r], a[q*n+r] = c*(x-t*y), c*(y+t*x)
						a[r*n+p], a[r*n+q] = a[p*n+r], a[q*n+r]
					}
				}
				a[p*n+p], a[q*n+q], a[p*n+q], a[q*n+p], rotated = a[p*n+p]-t*off, a[q*n+q]+t*off, 0, 0, true
			}
		}
	}
	for i := range n {
		if a[i*n+i] > noiseLevel*largest {
			norm += math.Sqrt(a[i*n+i])
		}
	}
	return norm
}
