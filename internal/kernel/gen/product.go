package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	groups["product"] = func(v *vector) {
		for rows := 1; rows <= 6; rows++ {
			for vectors := 1; vectors <= choose(v, 2, 4); vectors++ {
				outerTile(v, rows, vectors)
			}
		}
		side := choose(v, 3, 4)
		for i := range side * side {
			innerTile(v, i/side+1, i%side+1)
		}
	}
}

// rowPointers returns pointers from which rowAt reaches each of up to six rows.
func rowPointers(v *vector, first, stride reg.Register, rows int) []reg.Register {
	pointers := []reg.Register{v.copyOf(first)}
	if rows > 3 {
		fourth := v.GP64()
		v.LEAQ(operand.Mem{Base: first, Index: stride, Scale: 2}, fourth)
		v.ADDQ(stride, fourth)
		pointers = append(pointers, fourth)
	}
	return pointers
}

func rowAt(pointers []reg.Register, stride reg.Register, row int) operand.Mem {
	if row%3 == 0 {
		return operand.Mem{Base: pointers[row/3]}
	}
	return operand.Mem{Base: pointers[row/3], Index: stride, Scale: uint8(row % 3)}
}

// outerTile keeps a rows × vectors tile of C in registers and adds one outer product for each step in depth.
func outerTile(v *vector, rows, vectors int) {
	v.beginAs(fmt.Sprintf("outer%dx%d", rows, vectors), fmt.Sprintf("outerTiles[%s][%d][%d]", v.set, rows-1, vectors-1),
		"func(c, a, b *float64, ldc, aRow, aCol, ldb, depth, lastLanes, add, count, cNext, aNext, bNext int)")
	c, a, b := v.integer("c"), v.integer("a"), v.integer("b")
	aRow, aCol, ldb := v.stride("aRow"), v.stride("aCol"), v.stride("ldb")
	masks := make([]reg.Register, vectors)
	masks[vectors-1] = v.firstLanes(v.integer("lastLanes"))
	v.repeat(v.integer("count"), func() {
		sums := v.zeros(rows * vectors)
		overC := func(visit func(sum reg.VecVirtual, at operand.Mem, vector int)) {
			row, ldc := v.copyOf(c), v.stride("ldc")
			for i, sum := range sums {
				visit(sum, operand.Mem{Base: row, Disp: i % vectors * v.bytes()}, i%vectors)
				if i%vectors == vectors-1 {
					v.ADDQ(ldc, row)
				}
			}
		}
		fresh := v.label()
		v.CMPQ(v.integer("add"), operand.U8(0))
		v.JE(fresh)
		overC(func(sum reg.VecVirtual, at operand.Mem, j int) { v.loadInto(sum, at, masks[j]) })
		v.mark(fresh)

		column, bRow := rowPointers(v, a, aRow, rows), v.copyOf(b)
		var ahead reg.Register
		if rows == 6 { // a thin product waits on memory for A, whose next rows often follow each other
			ahead = v.stride("aNext")
			v.ADDQ(a, ahead)
		}
		v.repeat(v.integer("depth"), func() {
			if ahead != nil {
				v.PREFETCHT0(operand.Mem{Base: ahead})
				v.ADDQ(operand.U8(rows*v.size), ahead)
			}
			loaded := make([]reg.VecVirtual, vectors)
			for j := range loaded {
				loaded[j] = v.load(operand.Mem{Base: bRow, Disp: j * v.bytes()}, masks[j])
			}
			for i := range rows {
				factor := v.broadcast(rowAt(column, aRow, i))
				for j := range loaded {
					v.fma(sums[i*vectors+j], factor, loaded[j])
				}
			}
			for _, pointer := range column {
				v.ADDQ(aCol, pointer)
			}
			v.ADDQ(ldb, bRow)
		})

		stored := v.label()
		if v.set == avx2 { // its masked stores are slow on some processors
			partial := v.label()
			v.CMPQ(v.integer("lastLanes"), operand.U8(v.lanes()))
			v.JNE(partial)
			overC(func(sum reg.VecVirtual, at operand.Mem, _ int) { v.store(sum, at, nil) })
			v.JMP(stored)
			v.mark(partial)
		}
		overC(func(sum reg.VecVirtual, at operand.Mem, j int) { v.store(sum, at, masks[j]) })
		v.mark(stored)
		v.ADDQ(v.stride("cNext"), c)
		v.ADDQ(v.stride("aNext"), a)
		v.ADDQ(v.stride("bNext"), b)
	})
	v.end()
}

// innerTile adds rows × cols dot products to C, then moves down A and C, count times.
func innerTile(v *vector, rows, cols int) {
	v.beginAs(fmt.Sprintf("inner%dx%d", rows, cols), fmt.Sprintf("innerTiles[%s][%d][%d]", v.set, rows-1, cols-1),
		"func(c, a, b *float64, ldc, lda, ldb, whole, lastLanes, count int)")
	c, a, lda, ldb := v.integer("c"), v.integer("a"), v.stride("lda"), v.stride("ldb")
	mask := v.firstLanes(v.integer("lastLanes"))
	v.repeat(v.integer("count"), func() {
		sums := v.zeros(rows * cols)
		aRows, bRows := rowPointers(v, a, lda, rows), rowPointers(v, v.integer("b"), ldb, cols)
		multiply := func(mask reg.Register) {
			loaded := make([]reg.VecVirtual, cols)
			for j := range loaded {
				loaded[j] = v.load(rowAt(bRows, ldb, j), mask)
			}
			for i := range rows {
				x := v.load(rowAt(aRows, lda, i), mask)
				for j := range loaded {
					v.fma(sums[i*cols+j], x, loaded[j])
				}
			}
		}
		whole, last := v.integer("whole"), v.label()
		v.TESTQ(whole, whole)
		v.JZ(last)
		v.repeat(whole, func() {
			multiply(nil)
			for _, pointer := range append(aRows, bRows...) {
				v.ADDQ(operand.U8(v.bytes()), pointer)
			}
		})
		v.mark(last)
		multiply(mask)

		ldc := v.stride("ldc")
		for i := range rows {
			for j := range cols {
				sum, at := v.total(sums[i*cols+j]).AsX(), operand.Mem{Base: c, Disp: j * v.size}
				v.VADDSD(at, sum, sum)
				v.VMOVSD(sum, at)
			}
			v.ADDQ(ldc, c)
			v.ADDQ(lda, a)
		}
	})
	v.end()
}
