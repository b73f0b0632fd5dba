package main

import "math"

// These mirror the constants of the same names in package kernel.
const (
	farthest      = 1e100
	tailNarrowing = 0.1
)

func init() {
	groups["weights"] = func(v *vector) {
		cauchy(v)
		bounded(v)
		subtractProduct(v)
		divide(v)
		tally(v)
		keepBeyond(v)
	}
}

func cauchy(v *vector) {
	v.begin("cauchy", "func(weights, low, x, inverse []float64)")
	weights, low, x, inverse := v.base("weights"), v.base("low"), v.base("x"), v.base("inverse")
	one, limit, magnitude := v.constant(1), v.constant(farthest), v.magnitudeBits()
	v.each(v.length("low"), 2, func(s step) {
		e := v.sub(s.load(x), s.load(low))
		usable := v.compare(v.and(e, magnitude), less, limit)
		e = v.keep(usable, e)
		t := v.mul(e, s.load(inverse))
		w := v.keep(usable, v.div(one, v.add(one, v.mul(t, t))))
		s.store(w, weights)
		s.store(v.mul(w, e), low)
	})
	v.end()
}

func bounded(v *vector) {
	v.begin("bounded", "func(low, x, inverse, importance, codes, weights []float64, rowInverse, rowImportance, rowCode, tail float64) (loss, weight float64)")
	low, x, inverse, codes, weights := v.base("low"), v.base("x"), v.base("inverse"), v.base("codes"), v.base("weights")
	importance, rowImportance := v.base("importance"), v.scalar("rowImportance")
	rowInverse, rowCode, tail := v.scalar("rowInverse"), v.scalar("rowCode"), v.scalar("tail")
	one, narrowing, limit, loss, weight := v.constant(1), v.constant(tailNarrowing), v.constant(farthest), v.zero(), v.zero()
	v.each(v.length("low"), 1, func(s step) {
		scale := v.keep(v.compare(s.load(codes), notEqual, rowCode), v.mul(s.load(inverse), rowInverse))
		e := v.sub(s.load(x), s.load(low))
		t := v.mul(e, scale)
		square := v.mul(t, t)
		usable := v.compare(square, less, limit)
		square, scale = v.keep(usable, square), v.keep(usable, v.mul(scale, scale))
		s.store(v.keep(usable, e), low) // AVX2 has no register to spare for it
		near, far := v.add(one, square), v.apply(v.VMOVAPS, one)
		v.fma(far, square, narrowing)
		both := v.div(one, v.mul(near, far))
		near, far = v.mul(both, far), v.mul(both, near)
		wide := v.mul(tail, far)
		w := v.mul(wide, far)
		v.fma(w, near, near)
		w, square = v.mul(w, scale), v.mul(square, v.add(near, wide))
		times := v.mul(s.load(importance), rowImportance)
		v.fma(loss, square, times)
		w = v.mul(w, times)
		v.accumulate(weight, w)
		s.store(v.add(w, s.load(weights)), weights)
		s.store(v.mul(w, s.load(low)), low)
	})
	v.result(0, v.total(loss))
	v.result(1, v.total(weight))
	v.end()
}

const notEqual = 0x04

func subtractProduct(v *vector) {
	v.begin("subtractProduct", "func(dst, a, b []float64)")
	dst, a, b := v.base("dst"), v.base("a"), v.base("b")
	v.each(v.length("dst"), 4, func(s step) { s.store(v.sub(s.load(dst), v.mul(s.load(a), s.load(b))), dst) })
	v.end()
}

func divide(v *vector) {
	v.begin("divide", "func(dst, a, b []float64)")
	dst, a, b := v.base("dst"), v.base("a"), v.base("b")
	v.each(v.length("dst"), 2, func(s step) { s.store(v.div(s.load(a), s.load(b)), dst) })
	v.end()
}

func tally(v *vector) {
	v.begin("tally", "func(e, inverse, seen, beyond, size []float64, rowInverse, limit float64) (rowSeen, rowBeyond, rowSize float64)")
	e, inverse, rowInverse := v.base("e"), v.base("inverse"), v.scalar("rowInverse")
	one, limit, infinity, magnitude, sums := v.constant(1), v.scalar("limit"), v.constant(math.Inf(1)), v.magnitudeBits(), v.zeros(3)
	seen, beyond, size := v.base("seen"), v.base("beyond"), v.base("size")
	v.each(v.length("e"), 1, func(s step) {
		scale := v.mul(s.load(inverse), rowInverse)
		z := v.and(v.mul(s.load(e), scale), magnitude)
		observed := v.compare(z, lessOrEqual, infinity)
		// The spare lanes of a partial vector have a scale of zero.
		counted := v.keep(v.compare(v.zero(), less, scale), v.keep(observed, one))
		far, clipped := v.keep(v.compare(one, less, z), one), v.keep(observed, v.min(z, limit))
		v.accumulate(sums[0], counted)
		v.accumulate(sums[1], far)
		v.accumulate(sums[2], clipped)
		s.store(v.add(counted, s.load(seen)), seen)
		s.store(v.add(far, s.load(beyond)), beyond)
		s.store(v.add(clipped, s.load(size)), size)
	})
	for i, sum := range sums {
		v.result(i, v.total(sum))
	}
	v.end()
}

func keepBeyond(v *vector) {
	v.begin("keepBeyond", "func(e, inverse []float64, rowInverse float64)")
	e, inverse, rowInverse, one, magnitude := v.base("e"), v.base("inverse"), v.scalar("rowInverse"), v.constant(1), v.magnitudeBits()
	v.each(v.length("e"), 2, func(s step) {
		value := s.load(e)
		z := v.and(v.mul(value, v.mul(s.load(inverse), rowInverse)), magnitude)
		s.store(v.keep(v.compare(one, less, z), value), e)
	})
	v.end()
}
