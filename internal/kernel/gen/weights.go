package main

import "math"

// farthest mirrors the constant of the same name in package kernel.
const farthest = 1e100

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
	v.begin("bounded", "func(low, x, inverse, precision, codes, weights []float64, rowInverse, rowPrecision, rowCode float64) (loss, weight float64)")
	low, x, inverse, precision := v.base("low"), v.base("x"), v.base("inverse"), v.base("precision")
	codes, weights := v.base("codes"), v.base("weights")
	rowInverse, rowPrecision, rowCode := v.scalar("rowInverse"), v.scalar("rowPrecision"), v.scalar("rowCode")
	one, limit, magnitude, loss, weight := v.constant(1), v.constant(farthest), v.magnitudeBits(), v.zero(), v.zero()
	v.each(v.length("low"), 2, func(s step) {
		e := v.sub(s.load(x), s.load(low))
		usable := v.compare(v.and(e, magnitude), less, limit)
		p := v.keep(usable, v.mul(s.load(precision), rowPrecision))
		e = v.keep(usable, e)
		p = v.keep(v.compare(s.load(codes), notEqual, rowCode), p)
		t, denominator := v.mul(e, v.mul(s.load(inverse), rowInverse)), v.apply(v.VMOVAPS, one)
		v.fma(denominator, t, t)
		u := v.div(one, denominator)
		pu := v.mul(p, u)
		pue, w := v.mul(pu, e), v.mul(pu, u)
		v.fma(loss, pue, e)
		v.accumulate(weight, w)
		s.store(v.add(w, s.load(weights)), weights)
		s.store(v.mul(pue, u), low)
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
