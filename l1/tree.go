package l1

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/linalg"
)

// levelSlabs is the number of signs that one level of the tree chooses. Its children fill one kernel.Batch.
const levelSlabs = 3

// level holds the packed matrices by which a choice of three signs changes the Gram matrices of a node.
// With B the signed sum of the level's slabs, choice c and its negation 7−c share entry c.
type level struct {
	gram  [kernel.Batch / 2][]float64 // B·Bᵀ
	cross [kernel.Batch / 2][]float64 // B·Xᵢᵀ + Xᵢ·Bᵀ for each later slab
	batch []float64                   // B·Bᵀ for all choices, interleaved
}

// newLevel returns the level of the first three slabs.
func newLevel(s slabs) *level {
	n, later, test := s.short, s.count()-levelSlabs, kernel.NewEigenTest(s.short)
	l, packed := &level{batch: make([]float64, kernel.Batch*test.Packed())}, test.Packed()
	product := linalg.New(n, n)
	for c := range l.gram {
		weights := kernel.BatchWeights(c)
		sum := s.part(0, levelSlabs).sum(weights[1:])
		turned := sum.T().Clone()
		l.gram[c], l.cross[c] = make([]float64, packed), make([]float64, later*packed)
		linalg.Mul(product, sum, turned)
		test.Pack(l.gram[c], 1, product.Data)
		test.Pack(l.batch[c:], kernel.Batch, product.Data)
		test.Pack(l.batch[kernel.Batch-1-c:], kernel.Batch, product.Data)
		for slab := range later {
			linalg.Mul(product, s.at(levelSlabs+slab), turned)
			for i := range n {
				for j := range i + 1 {
					product.Data[i*n+j] += product.Data[j*n+i]
				}
			}
			test.Pack(l.cross[c][slab*packed:], 1, product.Data)
		}
	}
	return l
}

// walker goes through the tree of one suffix of the slabs, depth first, on one thread.
type walker struct {
	*search
	spectrum
	test *kernel.EigenTest
	// nodes[k] describes the sum A of the slabs above level k: A·Aᵀ, then A·Xᵢᵀ + Xᵢ·Aᵀ for each slab from there on.
	nodes [][]float64
	// path holds the choice at each level.
	path []uint8
	// best starts afresh in each task, so that the answer does not depend on how threads take turns.
	best       pair
	unreported int
	// left lists the subtrees that remain after a visit was stopped.
	left [][]uint8
}

func (w *walker) node(k int) []float64 {
	if w.nodes[k] == nil {
		w.nodes[k] = make([]float64, (1+w.count()-levelSlabs*k)*w.test.Packed())
	}
	return w.nodes[k]
}

// moveTo goes to the node with the given choices below the suffix's root, and returns its level.
func (w *walker) moveTo(s *search, choices []uint8) int {
	if w.search == nil {
		w.search, w.test = s, kernel.NewEigenTest(s.short)
		w.nodes, w.path = make([][]float64, len(s.levels)), make([]uint8, len(s.levels))
	}
	w.best = s.start
	clear(w.node(s.root))
	for i, c := range choices {
		w.descend(s.root+i, int(c))
	}
	return s.root + len(choices)
}

// descend makes choice c at level k, and computes the node below.
func (w *walker) descend(k, c int) {
	packed, parent, child, weights := w.test.Packed(), w.nodes[k], w.node(k+1), kernel.BatchWeights(c)
	shared := min(c, kernel.Batch-1-c)
	w.path[k] = uint8(c)
	kernel.Combine(child[:packed], 1, parent, 1, w.levels[k].gram[shared])
	for r := 1; r <= levelSlabs; r++ {
		kernel.AddScaled(child[:packed], weights[r], parent[r*packed:])
	}
	kernel.Combine(child[packed:], 1, parent[(1+levelSlabs)*packed:], weights[levelSlabs], w.levels[k].cross[shared])
}

// open returns a bit for each choice at level k that may lead past the best value.
// The bound is σ(A + rest) ≤ σ(A) + the optimum of the rest.
func (w *walker) open(k int) uint8 {
	choices := uint8(math.MaxUint8)
	if k == w.root {
		choices = w.rootChoices()
	}
	room := w.best.value + w.margin - w.optimum[k+1]
	if limit := room*room - w.rounding; room > 0 && limit > 0 {
		choices &^= w.test.Below(limit, w.levels[k].batch, w.nodes[k])
	}
	return choices
}

// visit searches below the present node, which is at level k.
func (w *walker) visit(k int) error {
	if w.unreported++; w.unreported >= w.reportEvery {
		if err := w.report(); err != nil {
			w.left = append(w.left, slices.Clone(w.path[w.root:k]))
			return err
		}
	}
	for open := w.open(k); open != 0; open &= open - 1 {
		c := bits.TrailingZeros8(open)
		if k == len(w.levels)-1 {
			w.path[k] = uint8(c)
			if w.evaluate() {
				open &= w.open(k) | 1<<c
			}
			continue
		}
		w.descend(k, c)
		if err := w.visit(k + 1); err != nil {
			w.leave(k, open&(open-1))
			return err
		}
	}
	return nil
}

// evaluate takes the singular value of a leaf that the test could not rule out, and reports whether it is the best.
func (w *walker) evaluate() bool {
	signs := make([]float64, 0, w.count())
	for _, c := range w.path[w.root:] {
		weights := kernel.BatchWeights(int(c))
		signs = append(signs, weights[1:]...)
	}
	p := w.leading(w.suffix().sum(signs))
	if p.value <= w.best.value {
		return false
	}
	w.best = p
	return true
}

func (w *walker) report() error {
	visits := w.visits.Add(int64(w.unreported))
	w.unreported = 0
	if float64(visits)*visitSeconds(w.short) > w.budget {
		return errOverBudget
	}
	return w.ended()
}

// visitSeconds is roughly what one visit costs a core. It is a formula, so that decisions are the same on any machine.
func visitSeconds(side int) float64 {
	n := float64(side + 1)
	return 1e-9 * (80 + n*n + n*n*n/30)
}
