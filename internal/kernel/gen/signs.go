package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	groups["signs"] = func(v *vector) {
		signs(v)
		cholesky(v)
	}
}

func signs(v *vector) {
	v.begin("signs", "func(dst, x []float64) float64")
	dst, x, sums := v.base("dst"), v.base("x"), v.zeros(4)
	magnitude, one := v.magnitudeBits(), v.constant(1)
	v.each(v.length("x"), len(sums), func(s step) {
		value := s.load(x)
		v.accumulate(sums[s.way], v.and(value, magnitude))
		s.store(v.apply(v.VORPS, one, v.apply(v.VANDNPS, value, magnitude)), dst)
	})
	v.result(0, v.total(sums...))
	v.end()
}

// panelSide is the side of the blocks in which the factor is computed.
const panelSide = 4

// factoriser emits a left-looking Cholesky factorisation of limit·I − M, with one matrix in each lane.
// Its sums hold M + L·Lᵀ, so that every update is an addition.
type factoriser struct {
	*vector
	base, termStride reg.Register
	terms            []reg.Register
	// pivots is the panel of rows that holds the diagonal block, and column is the offset of that block in a panel.
	pivots, column reg.Register
}

type cell struct{ row, col int }

func cholesky(v *vector) {
	v.begin("cholesky", "func(work, base, terms, signs *float64, limit float64, panels, packed int)")
	f := factoriser{vector: v, base: v.integer("base"), termStride: v.stride("packed"), pivots: v.integer("work"), column: v.GP64()}
	f.terms = rowPointers(v, v.integer("terms"), f.termStride, 4)
	v.XORQ(f.column, f.column)
	blockBytes, panelBytes, left := operand.U32(panelSide*panelSide*v.bytes()), v.GP64(), v.integer("panels")
	v.IMUL3Q(blockBytes, left, panelBytes)
	v.repeat(left, func() {
		f.diagonalBlock()
		panel, below, done := v.copyOf(f.pivots), v.copyOf(left), v.label()
		v.DECQ(below)
		v.JZ(done)
		v.repeat(below, func() {
			v.ADDQ(panelBytes, panel)
			for first, rows := 0, choose(v, 2, 4); first < panelSide; first += rows {
				f.lowerRows(panel, first, rows)
			}
		})
		v.mark(done)
		v.ADDQ(panelBytes, f.pivots)
		v.ADDQ(blockBytes, f.column)
	})
	v.end()
}

func (f factoriser) at(panel, column reg.Register, c cell) operand.Mem {
	return operand.Mem{Base: panel, Index: column, Scale: 1, Disp: (c.col*panelSide + c.row) * f.bytes()}
}

// start reads the next entries of M, and adds to each the product of the finished parts of its two rows of L.
func (f factoriser) start(panel reg.Register, cells []cell) map[cell]reg.VecVirtual {
	const batchBytes = 64
	sums, signs := map[cell]reg.VecVirtual{}, f.integer("signs")
	for i, c := range cells {
		sums[c] = f.load(operand.Mem{Base: f.base, Disp: i * batchBytes}, nil)
	}
	for term := range 4 {
		weight := f.load(operand.Mem{Base: signs, Disp: term * batchBytes}, nil)
		for i, c := range cells {
			f.fma(sums[c], weight, f.broadcast(rowAt(f.terms, f.termStride, term).Offset(i*f.size)))
		}
	}
	f.ADDQ(operand.U32(len(cells)*batchBytes), f.base)
	for _, pointer := range f.terms {
		f.ADDQ(operand.U32(len(cells)*f.size), pointer)
	}

	k, top, done := f.GP64(), f.label(), f.label()
	f.XORQ(k, k)
	f.TESTQ(f.column, f.column)
	f.JZ(done)
	f.mark(top)
	var above [panelSide]reg.VecVirtual
	for col := range above {
		above[col] = f.load(f.at(f.pivots, k, cell{row: col}), nil)
	}
	var own reg.VecVirtual
	for _, c := range cells {
		if panel == f.pivots {
			own = above[c.row]
		} else if c.col == 0 {
			own = f.load(f.at(panel, k, c), nil)
		}
		f.fma(sums[c], own, above[c.col])
	}
	f.ADDQ(operand.U32(panelSide*f.bytes()), k)
	f.CMPQ(k, f.column)
	f.JL(top)
	f.mark(done)
	return sums
}

// diagonalBlock stores the block's part of L, with reciprocals on the diagonal.
func (f factoriser) diagonalBlock() {
	var cells []cell
	for row := range panelSide {
		for col := range row + 1 {
			cells = append(cells, cell{row, col})
		}
	}
	sums := f.start(f.pivots, cells)
	for j := range panelSide {
		pivot := f.sub(f.scalar("limit"), sums[cell{j, j}])
		scale := f.mul(f.div(f.constant(1), pivot), f.apply(f.VSQRTPD, pivot))
		f.store(scale, f.at(f.pivots, f.column, cell{j, j}), nil)
		for row := j + 1; row < panelSide; row++ {
			sums[cell{row, j}] = f.mul(sums[cell{row, j}], scale)
			f.store(sums[cell{row, j}], f.at(f.pivots, f.column, cell{row, j}), nil)
			for col := j + 1; col <= row; col++ {
				f.fma(sums[cell{row, col}], sums[cell{row, j}], sums[cell{col, j}])
			}
		}
	}
}

// lowerRows solves some rows of a block below the diagonal one.
func (f factoriser) lowerRows(panel reg.Register, first, rows int) {
	var cells []cell
	for i := range rows * panelSide {
		cells = append(cells, cell{first + i/panelSide, i % panelSide})
	}
	sums := f.start(panel, cells)
	for j := range panelSide {
		for col := j; col < panelSide; col++ {
			factor := f.load(f.at(f.pivots, f.column, cell{col, j}), nil)
			for row := first; row < first+rows; row++ {
				if c := (cell{row, j}); col == j {
					sums[c] = f.mul(sums[c], factor)
					f.store(sums[c], f.at(panel, f.column, c), nil)
				} else {
					f.fma(sums[cell{row, col}], sums[c], factor)
				}
			}
		}
	}
}
