package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	groups["slices"] = func(v *vector) {
		dot(v)
		combine(v)
		widen(v, "Float32", "float32", 4, func(s step, src reg.Register) reg.VecVirtual {
			return v.apply(v.VCVTPS2PD, s.address(src, 4))
		})
		widen(v, "Uint16", "uint16", 2, func(s step, src reg.Register) reg.VecVirtual {
			half := choose(v, v.XMM, v.YMM)()
			v.VPMOVZXWD(s.address(src, 2), half)
			return v.apply(v.VCVTDQ2PD, half)
		})
		widen(v, "Uint8", "uint8", 1, func(s step, src reg.Register) reg.VecVirtual {
			half := choose(v, v.XMM, v.YMM)()
			v.VPMOVZXBD(s.address(src, 1), half)
			return v.apply(v.VCVTDQ2PD, half)
		})
	}
}

func dot(v *vector) {
	v.begin("dot", "func(x, y []float64) float64")
	x, y, sums := v.base("x"), v.base("y"), v.zeros(4)
	v.each(v.length("x"), len(sums), func(s step) {
		s.prefetch(x, v.size)
		v.fma(sums[s.way], s.load(x), s.load(y))
	})
	v.result(0, v.total(sums...))
	v.end()
}

func combine(v *vector) {
	v.begin("combine", "func(dst []float64, a float64, x []float64, b float64, y []float64)")
	dst, x, y, a, b := v.base("dst"), v.base("x"), v.base("y"), v.scalar("a"), v.scalar("b")
	v.each(v.length("dst"), 4, func(s step) {
		sum := v.mul(a, s.load(x))
		v.fma(sum, b, s.load(y))
		s.store(sum, dst)
	})
	v.end()
}

func widen(v *vector, name, from string, size int, convert func(s step, src reg.Register) reg.VecVirtual) {
	v.begin("widen"+name, "func(dst []float64, src []"+from+") int")
	dst, src := v.base("dst"), v.base("src")
	v.Store(v.whole(v.length("src"), 4, func(s step) {
		s.prefetch(src, size)
		s.store(convert(s, src), dst)
	}), v.ReturnIndex(0))
	v.end()
}
