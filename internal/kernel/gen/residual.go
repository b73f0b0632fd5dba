package main

import "github.com/mmcloughlin/avo/reg"

func init() {
	groups["residual"] = func(v *vector) {
		residual(v, "clipResidual", func(limit reg.VecVirtual) func(reg.VecVirtual) reg.VecVirtual {
			floor := v.sub(v.zero(), limit)
			return func(e reg.VecVirtual) reg.VecVirtual {
				return v.keep(v.compare(e, lessOrEqual, e), v.max(v.min(e, limit), floor))
			}
		})
		residual(v, "keepResidual", func(limit reg.VecVirtual) func(reg.VecVirtual) reg.VecVirtual {
			magnitude := v.magnitudeBits()
			return func(e reg.VecVirtual) reg.VecVirtual {
				return v.keep(v.compare(v.and(e, magnitude), lessOrEqual, limit), e)
			}
		})
	}
}

// residual stores a function of x − low. prepare loads that function's constants and returns it.
func residual(v *vector, name string, prepare func(limit reg.VecVirtual) func(e reg.VecVirtual) reg.VecVirtual) {
	v.begin(name, "func(dst, x, low []float64, limit float64) float64")
	dst, x, low, bound, sums := v.base("dst"), v.base("x"), v.base("low"), prepare(v.scalar("limit")), v.zeros(4)
	v.each(v.length("dst"), len(sums), func(s step) {
		e := bound(v.sub(s.load(x), s.load(low)))
		v.fma(sums[s.way], e, e)
		s.store(e, dst)
	})
	v.result(0, v.total(sums...))
	v.end()
}
