package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	groups["threshold"] = func(v *vector) {
		hardThreshold(v)
		for rank := 1; rank <= choose(v, 5, 10); rank++ {
			inlierProduct(v, rank)
		}
	}
}

func hardThreshold(v *vector) {
	v.begin("hardThreshold", "func(low, x []float64, limit float64) float64")
	low, x, limit, magnitude, sums := v.base("low"), v.base("x"), v.scalar("limit"), v.magnitudeBits(), v.zeros(4)
	v.each(v.length("low"), len(sums), func(s step) {
		estimate := s.load(low)
		residual := v.sub(s.load(x), estimate)
		kept := v.keep(v.compare(v.and(residual, magnitude), lessOrEqual, limit), residual)
		v.fma(sums[s.way], kept, kept)
		s.store(v.add(estimate, kept), low)
	})
	v.result(0, v.total(sums...))
	v.end()
}

// inlierProduct keeps one vector of each row of B and of G in registers while it goes down the rows of X.
func inlierProduct(v *vector, rank int) {
	v.beginAs(fmt.Sprint("inlierProduct", rank), fmt.Sprintf("inlierProducts[%s][%d]", v.set, rank-1),
		"func(sums, b, x, pairs *float64, ldg, ldb, ldx, rows, cols, ahead int, limitSquared float64) float64")
	ldx, ahead, limit, total := v.stride("ldx"), v.stride("ahead"), v.scalar("limitSquared"), v.zero()
	v.each(v.integer("cols"), 1, func(s step) {
		down := func(matrix, stride string, visit func(i int, row reg.Register)) {
			row, step := v.integer(matrix), v.stride(stride)
			for i := range rank {
				visit(i, row)
				v.ADDQ(step, row)
			}
		}
		b, g := make([]reg.VecVirtual, rank), make([]reg.VecVirtual, rank)
		down("b", "ldb", func(i int, row reg.Register) { b[i] = s.load(row) })
		down("sums", "ldg", func(i int, row reg.Register) { g[i] = s.load(row) })
		x, pairs := v.GP64(), v.integer("pairs")
		v.LEAQ(s.address(v.integer("x"), v.size), x)
		pair := func(i int) reg.VecVirtual { return v.broadcast(operand.Mem{Base: pairs, Disp: i * v.size}) }
		v.repeat(v.integer("rows"), func() {
			v.PREFETCHT1(operand.Mem{Base: x, Index: ahead, Scale: 1})
			residual := v.load(operand.Mem{Base: x}, s.mask)
			for i := range rank {
				v.VFNMADD231PD(pair(i), b[i], residual)
			}
			kept := v.keep(v.compare(v.mul(residual, residual), lessOrEqual, limit), residual)
			v.fma(total, kept, kept)
			for i := range rank {
				v.fma(g[i], pair(rank+i), kept)
			}
			v.ADDQ(ldx, x)
			v.ADDQ(operand.U32(2*rank*v.size), pairs)
		})
		down("sums", "ldg", func(i int, row reg.Register) { s.store(g[i], row) })
	})
	v.result(0, v.total(total))
	v.end()
}
