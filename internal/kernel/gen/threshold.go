package main

func init() { groups["threshold"] = hardThreshold }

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
