package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	groups["band"] = func(v *vector) {
		band(v, "Float64", "float64")
		band(v.float32(), "Float32", "float32")
	}
}

// band uses scalar loads, which beat the gather instructions when each of them misses the cache.
func band(v *vector, name, from string) {
	v.begin("band"+name, "func(dst *float64, stride int, src *"+from+", cols *[8]int, rows, ahead []int)")
	src, cols, starts := v.integer("src"), v.integer("cols"), make([]reg.Register, 8)
	at := func(base, index reg.Register) operand.Mem {
		return operand.Mem{Base: base, Index: index, Scale: uint8(v.size)}
	}
	for j := range starts {
		starts[j] = v.GP64()
		v.MOVQ(operand.Mem{Base: cols, Disp: 8 * j}, starts[j])
		v.LEAQ(at(src, starts[j]), starts[j])
	}
	dst, rows, ahead := v.integer("dst"), v.base("rows"), v.base("ahead")
	v.repeat(v.length("rows"), func() {
		offset := v.GP64()
		v.MOVQ(operand.Mem{Base: ahead}, offset)
		for _, start := range starts {
			v.PREFETCHT0(at(start, offset))
		}
		v.MOVQ(operand.Mem{Base: rows}, offset)
		for j, start := range starts {
			value := v.XMM()
			if typed(v, v.VMOVSD, v.VMOVSS)(at(start, offset), value); v.size == 4 {
				v.VCVTSS2SD(value, value, value)
			}
			v.VMOVSD(value, operand.Mem{Base: dst, Disp: 8 * j})
		}
		v.LEAQ(operand.Mem{Base: dst, Index: v.Load(v.Param("stride"), offset), Scale: 8}, dst)
		v.ADDQ(operand.U8(8), rows)
		v.ADDQ(operand.U8(8), ahead)
	})
	v.end()
}
