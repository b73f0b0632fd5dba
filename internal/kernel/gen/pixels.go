package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	groups["pixels"] = func(v *vector) {
		valueRange(v)
		if v.set == avx512 { // a row of a block fills 256 bits
			fmt.Fprint(v.table, "inverseDCTVersions[AVX512] = inverseDCTAVX2\ntoRGBVersions[AVX512] = toRGBAVX2\n"+
				"swapRedAndBlueVersions[AVX512] = swapRedAndBlueAVX2\n")
			return
		}
		w := words{v, map[string]operand.Mem{}}
		w.inverseDCT()
		w.toRGB()
		w.swapRedAndBlue()
	}
}

func valueRange(v *vector) {
	v.begin("range", "func(lanes *[3][8]float64, x []float64) int")
	x, sums := v.base("x"), v.zeros(4)
	var lows, highs [4]reg.VecVirtual
	for i := range lows {
		lows[i], highs[i] = v.load(operand.Mem{Base: x}, nil), v.load(operand.Mem{Base: x}, nil)
	}
	done := v.whole(v.length("x"), len(sums), func(s step) {
		value := s.load(x)
		v.VMINPD(value, lows[s.way], lows[s.way])
		v.VMAXPD(value, highs[s.way], highs[s.way])
		v.accumulate(sums[s.way], value)
	})
	lanes, low, high, sum := v.integer("lanes"), lows[0], highs[0], sums[0]
	for i := 1; i < len(sums); i++ {
		low, high, sum = v.min(low, lows[i]), v.max(high, highs[i]), v.add(sum, sums[i])
	}
	for i, result := range []reg.VecVirtual{low, high, sum} {
		v.store(result, operand.Mem{Base: lanes, Disp: 64 * i}, nil)
	}
	v.Store(done, v.ReturnIndex(0))
	v.end()
}

// words emits AVX2 code on eight 32-bit integers.
type words struct {
	*vector
	constants map[string]operand.Mem
}

// pattern returns a vector in memory that repeats the values.
func (w words) pattern(values ...int32) operand.Mem {
	key := fmt.Sprint(values)
	if _, ok := w.constants[key]; !ok {
		w.constants[key] = w.StaticGlobal(fmt.Sprint("words", len(w.constants)))
		w.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := range 8 {
			w.AddDatum(4*i, operand.U32(values[i%len(values)]))
		}
	}
	return w.constants[key]
}

func (w words) plus(a reg.VecVirtual, b operand.Op) reg.VecVirtual { return w.apply(w.VPADDD, b, a) }
func (w words) minus(a, b reg.VecVirtual) reg.VecVirtual           { return w.apply(w.VPSUBD, b, a) }
func (w words) times(a reg.VecVirtual, c int32) reg.VecVirtual {
	return w.apply(w.VPMULLD, w.pattern(c), a)
}
func (w words) up(a reg.VecVirtual, bits uint8) reg.VecVirtual {
	return w.apply(w.VPSLLD, operand.U8(bits), a)
}
func (w words) down(a reg.VecVirtual, bits uint8) reg.VecVirtual {
	return w.apply(w.VPSRAD, operand.U8(bits), a)
}

// bytesOf saturates four vectors to bytes: in each half, four from the first, then four from the second, and so on.
func (w words) bytesOf(a, b, c, d reg.VecVirtual) reg.VecVirtual {
	return w.apply(w.VPACKUSWB, w.apply(w.VPACKSSDW, d, c), w.apply(w.VPACKSSDW, b, a))
}

func (w words) inverseDCT8(c []reg.VecVirtual, bias int32, shift uint8) []reg.VecVirtual {
	scaled := func(x reg.VecVirtual) reg.VecVirtual { return w.plus(w.up(x, 13), w.pattern(bias)) }
	sum, difference, turned := scaled(w.plus(c[0], c[4])), scaled(w.minus(c[0], c[4])), w.times(w.plus(c[2], c[6]), 4433)
	outer, inner := w.plus(turned, w.times(c[2], 6270)), w.plus(turned, w.times(c[6], -15137))
	even := []reg.VecVirtual{w.plus(sum, outer), w.plus(difference, inner), w.minus(difference, inner), w.minus(sum, outer)}
	p, q := w.plus(c[7], c[3]), w.plus(c[5], c[1])
	all := w.times(w.plus(p, q), 9633)
	p, q = w.plus(all, w.times(p, -16069)), w.plus(all, w.times(q, -3196))
	a, b := w.times(w.plus(c[7], c[1]), -7373), w.times(w.plus(c[5], c[3]), -20995)
	result := make([]reg.VecVirtual, 8)
	for i, shared := range [][2]reg.VecVirtual{{a, q}, {b, p}, {b, q}, {a, p}} {
		odd := w.plus(w.plus(w.times(c[2*i+1], []int32{12299, 25172, 16819, 2446}[i]), shared[0]), shared[1])
		result[i], result[7-i] = w.down(w.plus(even[i], odd), shift), w.down(w.minus(even[i], odd), shift)
	}
	return result
}

func (w words) transpose(rows []reg.VecVirtual) []reg.VecVirtual {
	var quarters, columns [8]reg.VecVirtual
	for i := 0; i < 8; i += 4 {
		for j, unpack := range []func(...operand.Op){w.VPUNPCKLDQ, w.VPUNPCKHDQ} {
			upper, lower := w.apply(unpack, rows[i+1], rows[i]), w.apply(unpack, rows[i+3], rows[i+2])
			quarters[i+2*j], quarters[i+2*j+1] = w.apply(w.VPUNPCKLQDQ, lower, upper), w.apply(w.VPUNPCKHQDQ, lower, upper)
		}
	}
	for i := range 4 {
		columns[i], columns[i+4] = w.register(), w.register()
		w.VPERM2I128(operand.U8(0x20), quarters[i+4], quarters[i], columns[i])
		w.VPERM2I128(operand.U8(0x31), quarters[i+4], quarters[i], columns[i+4])
	}
	return columns[:]
}

func (w words) inverseDCT() {
	w.begin("inverseDCT", "func(dst []byte, stride int, block *[64]int32)")
	dst, stride, block, zero := w.base("dst"), w.integer("stride"), w.integer("block"), w.zero()
	var rows []reg.VecVirtual
	for y := range 8 {
		rows = append(rows, w.load(operand.Mem{Base: block, Disp: 32 * y}, nil))
		w.store(zero, operand.Mem{Base: block, Disp: 32 * y}, nil)
	}
	rows = w.transpose(w.inverseDCT8(w.transpose(w.inverseDCT8(rows, 1<<10, 11)), 1<<17+128<<18, 18))
	for y := 0; y < 8; y += 4 {
		four, upper := w.register(), w.XMM()
		w.VPERMD(w.bytesOf(rows[y], rows[y+1], rows[y+2], rows[y+3]), w.load(w.pattern(0, 4, 1, 5, 2, 6, 3, 7), nil), four)
		w.VEXTRACTI128(operand.U8(1), four, upper)
		for _, two := range []reg.Register{four.AsX(), upper} {
			w.VMOVQ(two, operand.Mem{Base: dst})
			w.VMOVHPS(two, operand.Mem{Base: dst, Index: stride, Scale: 1})
			w.LEAQ(operand.Mem{Base: dst, Index: stride, Scale: 2}, dst)
		}
	}
	w.end()
}

func (w words) toRGB() {
	w.begin("toRGB", "func(dst, y, cb, cr []byte, eights int)")
	dst, planes := w.base("dst"), []reg.Register{w.base("y"), w.base("cb"), w.base("cr")}
	w.repeat(w.integer("eights"), func() {
		var v [3]reg.VecVirtual
		for i, plane := range planes {
			v[i] = w.apply(w.VPMOVZXBD, operand.Mem{Base: plane})
			w.ADDQ(operand.U8(8), plane)
		}
		luma, blue, red := w.plus(w.up(v[0], 16), w.pattern(1<<15)), w.plus(v[1], w.pattern(-128)), w.plus(v[2], w.pattern(-128))
		r, b := w.down(w.plus(luma, w.times(red, 91881)), 16), w.down(w.plus(luma, w.times(blue, 116130)), 16)
		g := w.down(w.plus(w.plus(luma, w.times(blue, -22554)), w.times(red, -46802)), 16)
		interleaved := w.apply(w.VPSHUFB, w.pattern(0x01080400, 0x06020905, 0x0b07030a, 0), w.bytesOf(r, g, b, b))
		w.VMOVUPS(interleaved.AsX(), operand.Mem{Base: dst})
		w.VEXTRACTI128(operand.U8(1), interleaved, operand.Mem{Base: dst, Disp: 12})
		w.ADDQ(operand.U8(24), dst)
	})
	w.end()
}

func (w words) swapRedAndBlue() {
	w.begin("swapRedAndBlue", "func(dst, src []byte, fives int)")
	dst, src, order := w.base("dst"), w.base("src"), w.load(w.pattern(0x05000102, 0x07080304, 0x090a0b06, 0x0f0c0d0e), nil)
	w.repeat(w.integer("fives"), func() {
		five := w.XMM()
		w.VMOVDQU(operand.Mem{Base: src}, five)
		w.VPSHUFB(order.AsX(), five, five)
		w.VMOVDQU(five, operand.Mem{Base: dst})
		w.ADDQ(operand.U8(15), src)
		w.ADDQ(operand.U8(15), dst)
	})
	w.end()
}
