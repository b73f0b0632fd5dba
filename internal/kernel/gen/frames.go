package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	groups["frames"] = func(v *vector) {
		mix(v.float32())
		contrast(v.float32(), 1)
		contrast(v.float32(), 3)
		selectByte(v)
		smooth(v)
		slope(v)
		between(v)
	}
}

// Sizes in bytes. The processor's own prefetching stops at the end of a page.
const sliceHeader, prefetchDistance = 24, 2048

// strides emits body for each whole group of width elements among n, and returns the number covered.
func (v *vector) strides(n reg.Register, width int, body func(index reg.Register)) reg.Register {
	index, top, done := v.GP64(), v.label(), v.label()
	v.XORQ(index, index)
	v.mark(top)
	v.SUBQ(operand.U32(width), n)
	v.JL(done)
	body(index)
	v.ADDQ(operand.U32(width), index)
	v.JMP(top)
	v.mark(done)
	return index
}

func byteAt(base, index reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 1, Disp: offset}
}

// eachSlice emits body for the start of each slice in a parameter that is a non-empty slice of slices.
func (v *vector) eachSlice(name string, body func(base reg.Register)) {
	header := v.base(name)
	v.repeat(v.length(name), func() {
		base := v.GP64()
		v.MOVQ(operand.Mem{Base: header}, base)
		body(base)
		v.ADDQ(operand.U32(sliceHeader), header)
	})
}

// everyByte fills a vector with the low byte of an integer parameter.
func (v *vector) everyByte(name string) reg.VecVirtual {
	x := v.XMM()
	v.VMOVQ(v.integer(name), x)
	return v.apply(v.VPBROADCASTB, x)
}

func (v *vector) bytesAsFloats(from operand.Mem) reg.VecVirtual {
	return v.apply(v.VCVTDQ2PS, v.apply(v.VPMOVZXBD, from))
}

// storeAsBytes rounds and clamps each lane to a byte.
func (v *vector) storeAsBytes(x reg.VecVirtual, to operand.Mem) {
	whole := v.apply(v.VCVTPS2DQ, x)
	if v.set == avx512 {
		v.VPMOVUSDB(v.apply(v.VPMAXSD, v.zero(), whole), to)
		return
	}
	half := v.XMM()
	v.VEXTRACTI128(operand.U8(1), whole, half)
	v.VPACKSSDW(half, whole.AsX(), half)
	v.VPACKUSWB(half, half, half)
	v.VMOVQ(half, to)
}

func mix(v *vector) {
	const patternBytes = 18 * 4
	v.begin("mix", "func(dst []byte, images [][]byte, patterns *float32) int")
	dst := v.base("dst")
	// Three vectors hold a whole number of pixels, and each starts at another colour.
	done := v.strides(v.length("dst"), 3*v.lanes(), func(i reg.Register) {
		patterns := v.integer("patterns")
		weights := func(way int) reg.VecVirtual {
			return v.load(operand.Mem{Base: patterns, Disp: way * v.lanes() % 3 * 4}, nil)
		}
		sums := []reg.VecVirtual{weights(0), weights(1), weights(2)}
		v.eachSlice("images", func(image reg.Register) {
			v.ADDQ(operand.U32(patternBytes), patterns)
			v.PREFETCHT0(byteAt(image, i, prefetchDistance))
			for way, sum := range sums {
				v.fma(sum, weights(way), v.bytesAsFloats(byteAt(image, i, way*v.lanes())))
			}
		})
		for way, sum := range sums {
			v.storeAsBytes(sum, byteAt(dst, i, way*v.lanes()))
		}
	})
	v.Store(done, v.ReturnIndex(0))
	v.end()
}

// onStack keeps a vector in the frame, since AVX2 has too few registers for contrast's constants.
func (v *vector) onStack(x reg.VecVirtual) func() reg.VecVirtual {
	if v.set == avx512 {
		return func() reg.VecVirtual { return x }
	}
	slot := v.AllocLocal(v.bytes())
	v.store(x, slot, nil)
	return func() reg.VecVirtual { return v.load(slot, nil) }
}

// dwords builds a vector from the value of each 32-bit lane.
func (v *vector) dwords(lane func(i int) uint32) reg.VecVirtual {
	slot := v.AllocLocal(v.bytes())
	for i := range v.lanes() {
		v.MOVL(operand.U32(lane(i)), slot.Offset(4*i))
	}
	return v.load(slot, nil)
}

// colourLoader returns an emitter that loads one vector's worth of pixels as one vector for each colour.
func (v *vector) colourLoader(colours int) func(from operand.Mem) []reg.VecVirtual {
	if colours == 1 {
		return func(from operand.Mem) []reg.VecVirtual { return []reg.VecVirtual{v.bytesAsFloats(from)} }
	}
	count := v.GP64()
	v.MOVQ(operand.U32(v.lanes()*3/4), count)
	mask := v.firstLanes(count)
	// Bytes are shuffled within 16-byte lanes only, so each lane first gets the 12 bytes of its four pixels.
	spread := v.onStack(v.dwords(func(i int) uint32 { return uint32(i/4*3 + i%4) }))
	var picks []func() reg.VecVirtual
	for c := range colours {
		picks = append(picks, v.onStack(v.dwords(func(i int) uint32 { return 0x80808000 | uint32(i%4*3+c) })))
	}
	return func(from operand.Mem) (planes []reg.VecVirtual) {
		pixels := v.apply(v.VPERMD, v.load(from, mask), spread())
		for _, pick := range picks {
			planes = append(planes, v.apply(v.VCVTDQ2PS, v.apply(v.VPSHUFB, pick(), pixels)))
		}
		return planes
	}
}

func contrast(v *vector, colours int) {
	v.begin(fmt.Sprint("contrast", colours), "func(score, shade, frame, background, noise []byte, floor, scale, darker, brighter, colour float32) int")
	score, shade, frame, background, noise := v.base("score"), v.base("shade"), v.base("frame"), v.base("background"), v.base("noise")
	pedestal, scoreUnit, shadeUnit := v.onStack(v.constant(16)), v.onStack(v.constant(32)), v.onStack(v.constant(128))
	loadColours := v.colourLoader(colours)
	done := v.strides(v.length("score"), v.lanes(), func(i reg.Register) {
		for _, ahead := range []reg.Register{frame, background} {
			v.PREFETCHT0(operand.Mem{Base: ahead, Disp: prefetchDistance})
		}
		x, b := loadColours(operand.Mem{Base: frame}), loadColours(operand.Mem{Base: background})
		length, along, total := v.zero(), v.zero(), v.zero()
		for c := range colours {
			d, lifted := v.sub(x[c], b[c]), v.add(b[c], pedestal())
			v.fma(length, lifted, lifted)
			v.fma(along, d, lifted)
			v.fma(total, d, d)
		}
		ratio := v.div(along, length)
		light := v.mul(ratio, along)
		rest := v.max(v.sub(total, light), v.zero())
		own, level := v.scalar("floor"), v.bytesAsFloats(byteAt(noise, i, 0))
		v.fma(own, v.mul(level, level), v.scalar("scale"))
		v.storeAsBytes(v.keep(v.compare(rest, less, own), v.add(v.mul(ratio, shadeUnit()), shadeUnit())), byteAt(shade, i, 0))

		slack := v.add(v.keep(v.compare(along, less, v.zero()), v.scalar("darker")),
			v.keep(v.compare(v.zero(), lessOrEqual, along), v.scalar("brighter")))
		wide := v.add(own, v.mul(slack, length))
		sum := v.mul(light, own)
		v.fma(sum, v.mul(rest, v.scalar("colour")), wide)
		v.storeAsBytes(v.mul(v.apply(v.VSQRTPS, v.div(sum, v.mul(own, wide))), scoreUnit()), byteAt(score, i, 0))
		v.ADDQ(operand.U32(colours*v.lanes()), frame)
		v.ADDQ(operand.U32(colours*v.lanes()), background)
	})
	v.Store(done, v.ReturnIndex(0))
	v.end()
}

// selectByte builds the answer from its highest bit: a bit stays if more than `above` rows reach the value with it.
func selectByte(v *vector) {
	v.begin("select", "func(dst []byte, rows [][]byte, above int) int")
	dst, above, one := v.base("dst"), v.everyByte("above"), v.bits(0x0101010101010101)
	done := v.strides(v.length("dst"), v.bytes(), func(i reg.Register) {
		answer, bit, count := v.zero(), v.apply(v.VPSLLW, operand.U8(7), one), v.GP64()
		v.MOVQ(operand.U32(8), count)
		v.repeat(count, func() {
			below, reached := v.apply(v.VPSUBB, one, v.apply(v.VPADDB, bit, answer)), v.zero()
			v.eachSlice("rows", func(row reg.Register) {
				excess := v.apply(v.VPSUBUSB, below, v.load(byteAt(row, i, 0), nil))
				v.VPADDB(v.apply(v.VPMINUB, one, excess), reached, reached)
			})
			enough := v.apply(v.VPSUBB, v.apply(v.VPMINUB, one, v.apply(v.VPSUBUSB, above, reached)), v.zero())
			v.VPADDB(v.and(enough, bit), answer, answer)
			v.VPSRLW(operand.U8(1), bit, bit)
		})
		v.store(answer, byteAt(dst, i, 0), nil)
	})
	v.Store(done, v.ReturnIndex(0))
	v.end()
}

func smooth(v *vector) {
	v.begin("smooth", "func(dst, src []byte, step, limit int) int")
	dst, step, limit, zero := v.base("dst"), v.integer("step"), v.everyByte("limit"), v.zero()
	fifth := v.bits(0x199a199a199a199a) // 2¹⁵/5
	taps := []reg.Register{v.base("src")}
	for k := range 4 {
		taps = append(taps, v.copyOf(taps[k]))
		v.ADDQ(step, taps[k+1])
	}
	done := v.strides(v.length("dst"), v.bytes(), func(i reg.Register) {
		low, high := v.zero(), v.zero()
		for _, tap := range taps {
			x := v.apply(v.VPMINUB, byteAt(tap, i, 0), limit)
			v.VPADDW(v.apply(v.VPUNPCKLBW, zero, x), low, low)
			v.VPADDW(v.apply(v.VPUNPCKHBW, zero, x), high, high)
		}
		v.store(v.apply(v.VPACKUSWB, v.apply(v.VPMULHRSW, fifth, high), v.apply(v.VPMULHRSW, fifth, low)), byteAt(dst, i, 0), nil)
	})
	v.Store(done, v.ReturnIndex(0))
	v.end()
}

func slope(v *vector) {
	v.begin("slope", "func(dst, src []byte, stride int) int")
	dst, up, stride := v.base("dst"), v.base("src"), v.integer("stride")
	middle, down := v.GP64(), v.GP64()
	v.LEAQ(byteAt(up, stride, 0), middle)
	v.LEAQ(byteAt(middle, stride, 0), down)
	distance := func(from, to operand.Mem) reg.VecVirtual {
		a, b := v.load(from, nil), v.load(to, nil)
		return v.apply(v.VPSUBB, v.apply(v.VPMINUB, a, b), v.apply(v.VPMAXUB, a, b))
	}
	done := v.strides(v.length("dst"), v.bytes(), func(i reg.Register) {
		larger := v.apply(v.VPMAXUB, distance(byteAt(up, i, 0), byteAt(down, i, 0)), distance(byteAt(middle, i, -1), byteAt(middle, i, 1)))
		v.store(larger, byteAt(dst, i, 0), nil)
	})
	v.Store(done, v.ReturnIndex(0))
	v.end()
}

func between(v *vector) {
	v.begin("between", "func(bits []uint64, src []byte, low, span int)")
	bits, src, low, span := v.base("bits"), v.base("src"), v.everyByte("low"), v.everyByte("span")
	v.strides(v.length("src"), v.bytes(), func(i reg.Register) {
		x := v.apply(v.VPSUBB, low, v.load(byteAt(src, i, 0), nil))
		within := choose[reg.Register](v, v.YMM(), v.K())
		v.VPCMPEQB(x, v.apply(v.VPMINUB, span, x), within)
		if v.set == avx512 {
			v.KMOVQ(within, operand.Mem{Base: bits})
		} else {
			word := v.GP32()
			v.VPMOVMSKB(within, word)
			v.MOVL(word, operand.Mem{Base: bits})
		}
		v.ADDQ(operand.U32(v.bytes()/8), bits)
	})
	v.end()
}
