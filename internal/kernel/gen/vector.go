package main

import (
	"bytes"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	avx2   = "AVX2"
	avx512 = "AVX512"
)

// vector emits code for one instruction set and one element size.
type vector struct {
	*build.Context
	set    string
	size   int // bytes in an element: 8 or 4
	table  *bytes.Buffer
	labels *int
}

// float32 returns an emitter for the same instruction set on single precision.
func (v *vector) float32() *vector {
	single := *v
	single.size = 4
	return &single
}

// choose returns the first value for AVX2 and the second for AVX-512.
func choose[T any](v *vector, forAVX2, forAVX512 T) T {
	if v.set == avx2 {
		return forAVX2
	}
	return forAVX512
}

// typed returns the first value for float64 and the second for float32.
func typed[T any](v *vector, double, single T) T {
	if v.size == 8 {
		return double
	}
	return single
}

func (v *vector) bytes() int { return choose(v, 32, 64) }
func (v *vector) lanes() int { return v.bytes() / v.size }

// begin starts a function and enters it in the hand-written table <name>Versions.
func (v *vector) begin(name, signature string) {
	v.beginAs(name, fmt.Sprintf("%sVersions[%s]", name, v.set), signature)
}

// beginAs starts a function and assigns it to slot at start-up.
func (v *vector) beginAs(name, slot, signature string) {
	v.Function(name + v.set)
	v.Attributes(attr.NOSPLIT)
	v.Pragma("noescape")
	v.SignatureExpr(signature)
	fmt.Fprintf(v.table, "%s = %s%s\n", slot, name, v.set)
}

func (v *vector) end() {
	v.VZEROUPPER()
	v.RET()
}

func (v *vector) label() operand.LabelRef {
	*v.labels++
	return operand.LabelRef(fmt.Sprintf("l%d", *v.labels))
}

func (v *vector) mark(l operand.LabelRef) { v.Label(string(l)) }

// integer loads an integer or pointer parameter.
func (v *vector) integer(name string) reg.Register { return v.Load(v.Param(name), v.GP64()) }

// stride loads a parameter that counts elements, as bytes.
func (v *vector) stride(name string) reg.Register {
	r := v.integer(name)
	v.SHLQ(operand.U8(typed(v, 3, 2)), r)
	return r
}

// base and length load the two halves of a slice parameter.
func (v *vector) base(name string) reg.Register   { return v.Load(v.Param(name).Base(), v.GP64()) }
func (v *vector) length(name string) reg.Register { return v.Load(v.Param(name).Len(), v.GP64()) }

func (v *vector) copyOf(r reg.Register) reg.Register {
	c := v.GP64()
	v.MOVQ(r, c)
	return c
}

// scalar fills a vector with a floating-point parameter.
func (v *vector) scalar(name string) reg.VecVirtual {
	param, err := v.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return v.broadcast(param.Addr)
}

// result returns the low element of x as result i.
func (v *vector) result(i int, x reg.VecVirtual) {
	slot, err := v.ReturnIndex(i).Resolve()
	if err != nil {
		panic(err)
	}
	typed(v, v.VMOVSD, v.VMOVSS)(x.AsX(), slot.Addr)
}

// repeat emits body, to be run count times. It uses count up, which must be positive.
func (v *vector) repeat(count reg.Register, body func()) {
	top := v.label()
	v.mark(top)
	body()
	v.DECQ(count)
	v.JNZ(top)
}

// step is one vector's worth of a loop over slices.
type step struct {
	v     *vector
	index reg.Register
	way   int          // which of the unrolled copies this is, to choose an accumulator
	mask  reg.Register // nil except in the last, partial step, where loads give zero in the spare lanes
}

func (s step) address(base reg.Register, size int) operand.Mem {
	return operand.Mem{Base: base, Index: s.index, Scale: uint8(size), Disp: s.way * s.v.lanes() * size}
}

// prefetch asks for a slice that may be streaming from memory, once for each cache line of an unrolled loop.
func (s step) prefetch(base reg.Register, size int) {
	if at := s.address(base, size); s.mask == nil && at.Disp%64 == 0 {
		s.v.PREFETCHT0(at.Offset(2 * prefetchDistance))
	}
}

func (s step) load(base reg.Register) reg.VecVirtual {
	return s.v.load(s.address(base, s.v.size), s.mask)
}

func (s step) store(x reg.VecVirtual, base reg.Register) {
	s.v.store(x, s.address(base, s.v.size), s.mask)
}

// each emits body over n elements: ways vectors at a time, then one at a time, then a partial one.
func (v *vector) each(n reg.Register, ways int, body func(s step)) {
	index, left, done := v.whole(n, ways, body), v.copyOf(n), v.label()
	v.SUBQ(index, left)
	v.JZ(done)
	body(step{v: v, index: index, mask: v.firstLanes(left)})
	v.mark(done)
}

// whole is each without the partial vector. It returns the number of elements covered.
func (v *vector) whole(n reg.Register, ways int, body func(s step)) reg.Register {
	index := v.GP64()
	v.XORQ(index, index)
	for ; ways > 0; ways = min(1, ways-1) {
		top, done, next := v.label(), v.label(), v.GP64()
		v.mark(top)
		v.LEAQ(operand.Mem{Base: index, Disp: ways * v.lanes()}, next)
		v.CMPQ(next, n)
		v.JG(done)
		for way := range ways {
			body(step{v: v, index: index, way: way})
		}
		v.ADDQ(operand.U32(ways*v.lanes()), index)
		v.JMP(top)
		v.mark(done)
	}
	return index
}
