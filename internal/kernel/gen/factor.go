package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	groups["factor"] = func(v *vector) {
		updateSymmetric(v)
		for width := 8; width <= 32; width += 8 {
			undoRotations(v, width)
		}
		transpose(v)
	}
}

func updateSymmetric(v *vector) {
	v.begin("updateSymmetric", "func(row, v, w, x, y []float64, timesW, timesV, weight float64) float64")
	row, first, second, x, y := v.base("row"), v.base("v"), v.base("w"), v.base("x"), v.base("y")
	timesW, timesV, weight, sums := v.scalar("timesW"), v.scalar("timesV"), v.scalar("weight"), v.zeros(2)
	v.each(v.length("row"), len(sums), func(s step) {
		value, total := s.load(row), s.load(y)
		v.fma(value, timesW, s.load(second))
		v.fma(value, timesV, s.load(first))
		v.fma(total, weight, value)
		v.fma(sums[s.way], value, s.load(x))
		s.store(value, row)
		s.store(total, y)
	})
	v.result(0, v.total(sums...))
	v.end()
}

// undoRotations carries the row that two neighbouring rotations share in registers.
func undoRotations(v *vector, width int) {
	v.beginAs(fmt.Sprintf("undoRotations%d", width), fmt.Sprintf("undoRotations[%s][%d]", v.set, width/8-1),
		"func(lastRow, lastTurn *float64, count int)")
	row, turn, carried := v.integer("lastRow"), v.integer("lastTurn"), make([]reg.VecVirtual, width/v.lanes())
	at := func(rowsUp, j int) operand.Mem {
		return operand.Mem{Base: row, Disp: j*v.bytes() - rowsUp*width*v.size}
	}
	for j := range carried {
		carried[j] = v.load(at(0, j), nil)
	}
	v.repeat(v.integer("count"), func() {
		cos, sin := v.broadcast(operand.Mem{Base: turn}), v.broadcast(operand.Mem{Base: turn, Disp: v.size})
		for j, b := range carried {
			a := v.load(at(1, j), nil)
			lower := v.mul(sin, a)
			v.fma(lower, cos, b)
			v.store(lower, at(0, j), nil)
			v.VFNMADD213PD(v.mul(cos, a), sin, b)
		}
		v.SUBQ(operand.U32(width*v.size), row)
		v.SUBQ(operand.U8(2*v.size), turn)
	})
	for j, b := range carried {
		v.store(b, at(0, j), nil)
	}
	v.end()
}

// transpose uses 256-bit registers at both levels, since memory sets its pace.
func transpose(v *vector) {
	v.begin("transpose", "func(dst, src *float64, dstStride, srcStride, down, across int)")
	dst, src, dstStride, srcStride := v.integer("dst"), v.integer("src"), v.stride("dstStride"), v.stride("srcStride")
	v.repeat(v.integer("across"), func() {
		from, to := rowPointers(v, src, srcStride, 4), rowPointers(v, dst, dstStride, 4)
		v.repeat(v.integer("down"), func() {
			for half := range 2 {
				// pairs[i] holds two entries of row i, and the same two of row i+2.
				pairs := [2]reg.VecVirtual{v.YMM(), v.YMM()}
				for i, pair := range pairs {
					v.VMOVUPS(rowAt(from, srcStride, i).Offset(16*half), pair.AsX())
					v.VINSERTF128(operand.U8(1), rowAt(from, srcStride, i+2).Offset(16*half), pair, pair)
				}
				for j, unpack := range []func(...operand.Op){v.VUNPCKLPD, v.VUNPCKHPD} {
					column := v.YMM()
					unpack(pairs[1], pairs[0], column)
					v.VMOVUPS(column, rowAt(to, dstStride, 2*half+j))
				}
			}
			for i := range from {
				v.LEAQ(operand.Mem{Base: from[i], Index: srcStride, Scale: 4}, from[i])
				v.ADDQ(operand.U8(32), to[i])
			}
		})
		v.ADDQ(operand.U8(32), src)
		v.LEAQ(operand.Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
	})
	v.end()
}
