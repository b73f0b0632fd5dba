package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (v *vector) register() reg.VecVirtual { return choose(v, v.YMM, v.ZMM)() }

// apply emits an instruction into a new register. Operands are in Go's order, the reverse of Intel's.
func (v *vector) apply(instruction func(...operand.Op), operands ...operand.Op) reg.VecVirtual {
	x := v.register()
	instruction(append(operands, x)...)
	return x
}

func (v *vector) zero() reg.VecVirtual {
	x := v.register()
	v.VXORPS(x, x, x)
	return x
}

func (v *vector) zeros(n int) []reg.VecVirtual {
	xs := make([]reg.VecVirtual, n)
	for i := range xs {
		xs[i] = v.zero()
	}
	return xs
}

func (v *vector) broadcast(from operand.Op) reg.VecVirtual {
	return v.apply(typed(v, v.VBROADCASTSD, v.VBROADCASTSS), from)
}

// bits fills a vector with one element's bit pattern.
func (v *vector) bits(pattern uint64) reg.VecVirtual {
	r, x := v.GP64(), v.XMM()
	v.MOVQ(operand.U64(pattern), r)
	v.VMOVQ(r, x)
	return v.broadcast(x)
}

func (v *vector) constant(c float64) reg.VecVirtual {
	return v.bits(typed(v, math.Float64bits(c), uint64(math.Float32bits(float32(c)))))
}

// magnitudeBits is the vector that `and` turns into an absolute value.
func (v *vector) magnitudeBits() reg.VecVirtual {
	return v.bits(typed[uint64](v, math.MaxInt64, math.MaxInt32))
}

// firstLanes returns the mask of the first count lanes, for a count from 0 to all of them.
func (v *vector) firstLanes(count reg.Register) reg.Register {
	if v.set == avx512 {
		ones, mask := v.GP64(), v.K()
		v.MOVQ(operand.I32(-1), ones)
		v.BZHIQ(count, ones, ones)
		v.KMOVW(ones.As32(), mask)
		return mask
	}
	at := v.GP64()
	v.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·laneMasks"}, 32), at)
	back := v.copyOf(count)
	v.NEGQ(back)
	return v.apply(v.VMOVUPS, operand.Mem{Base: at, Index: back, Scale: uint8(v.size)})
}

// load reads the lanes of mask, or all if it is nil, and zeroes the rest.
func (v *vector) load(from operand.Mem, mask reg.Register) reg.VecVirtual {
	x := v.register()
	v.loadInto(x, from, mask)
	return x
}

func (v *vector) loadInto(x reg.VecVirtual, from operand.Mem, mask reg.Register) {
	switch {
	case mask == nil:
		v.VMOVUPS(from, x)
	case v.set == avx2:
		typed(v, v.VMASKMOVPD, v.VMASKMOVPS)(from, mask, x)
	default:
		typed(v, v.VMOVUPD_Z, v.VMOVUPS_Z)(from, mask, x)
	}
}

func (v *vector) store(x reg.VecVirtual, to operand.Mem, mask reg.Register) {
	switch {
	case mask == nil:
		v.VMOVUPS(x, to)
	case v.set == avx2:
		typed(v, v.VMASKMOVPD, v.VMASKMOVPS)(x, mask, to)
	default:
		typed(v, v.VMOVUPD, v.VMOVUPS)(x, mask, to)
	}
}

func (v *vector) add(a, b reg.VecVirtual) reg.VecVirtual {
	return v.apply(typed(v, v.VADDPD, v.VADDPS), b, a)
}

func (v *vector) sub(a, b reg.VecVirtual) reg.VecVirtual {
	return v.apply(typed(v, v.VSUBPD, v.VSUBPS), b, a)
}

func (v *vector) mul(a, b reg.VecVirtual) reg.VecVirtual {
	return v.apply(typed(v, v.VMULPD, v.VMULPS), b, a)
}

func (v *vector) div(a, b reg.VecVirtual) reg.VecVirtual {
	return v.apply(typed(v, v.VDIVPD, v.VDIVPS), b, a)
}

// min and max give b where either is NaN.
func (v *vector) min(a, b reg.VecVirtual) reg.VecVirtual {
	return v.apply(typed(v, v.VMINPD, v.VMINPS), b, a)
}

func (v *vector) max(a, b reg.VecVirtual) reg.VecVirtual {
	return v.apply(typed(v, v.VMAXPD, v.VMAXPS), b, a)
}

func (v *vector) and(a, b reg.VecVirtual) reg.VecVirtual { return v.apply(v.VANDPS, b, a) }

// accumulate adds a to sum.
func (v *vector) accumulate(sum, a reg.VecVirtual) { typed(v, v.VADDPD, v.VADDPS)(a, sum, sum) }

// fma adds a·b to sum.
func (v *vector) fma(sum, a, b reg.VecVirtual) { typed(v, v.VFMADD231PD, v.VFMADD231PS)(b, a, sum) }

// Predicates for compare. Both are false where either side is NaN.
const (
	less        = 0x11
	lessOrEqual = 0x12
)

// compare returns the mask of the lanes where the predicate holds between a and b.
func (v *vector) compare(a reg.VecVirtual, predicate uint8, b reg.VecVirtual) reg.Register {
	mask := choose[reg.Register](v, v.YMM(), v.K())
	typed(v, v.VCMPPD, v.VCMPPS)(operand.U8(predicate), b, a, mask)
	return mask
}

// keep returns x in the lanes of mask and zero in the rest.
func (v *vector) keep(mask reg.Register, x reg.VecVirtual) reg.VecVirtual {
	kept := v.register()
	if v.set == avx2 {
		v.VANDPS(mask, x, kept)
	} else {
		typed(v, v.VMOVAPD_Z, v.VMOVAPS_Z)(x, mask, kept)
	}
	return kept
}

// total returns a register whose low element is the sum of all lanes of all the vectors. It overwrites the first.
func (v *vector) total(xs ...reg.VecVirtual) reg.VecVirtual {
	x, half, add := xs[0], v.register(), typed(v, v.VADDPD, v.VADDPS)
	for _, other := range xs[1:] {
		add(other, x, x)
	}
	if v.set == avx512 {
		v.VEXTRACTF64X4(operand.U8(1), x, half.AsY())
		add(half.AsY(), x.AsY(), x.AsY())
		v.VEXTRACTF64X2(operand.U8(1), x.AsY(), half.AsX())
	} else {
		v.VEXTRACTF128(operand.U8(1), x.AsY(), half.AsX())
	}
	add(half.AsX(), x.AsX(), x.AsX())
	v.VUNPCKHPD(x.AsX(), x.AsX(), half.AsX())
	add(half.AsX(), x.AsX(), x.AsX())
	if v.size == 4 {
		v.VMOVSHDUP(x.AsX(), half.AsX())
		add(half.AsX(), x.AsX(), x.AsX())
	}
	return x
}
