package kernel

import "math"

// Range returns the least and the greatest of x, and its sum. If the sum is not finite, the others mean nothing.
func Range(x []float64) (low, high, sum float64) {
	low, high = math.Inf(1), math.Inf(-1)
	if level != Portable && len(x) >= 4*Lanes() {
		var lanes [3][8]float64
		x = x[rangeVersions[level](&lanes, x):]
		for i := range Lanes() {
			low, high, sum = min(low, lanes[0][i]), max(high, lanes[1][i]), sum+lanes[2][i]
		}
	}
	for _, value := range x {
		if sum += value; value < low || value > high {
			low, high = min(low, value), max(high, value)
		}
	}
	return low, high, sum
}

// rangeVersions cover whole vectors only, and return how many values that was.
var rangeVersions versions[func(lanes *[3][8]float64, x []float64) int]

// InverseDCT turns a JPEG block's coefficients into 8×8 samples, whose rows lie stride apart, and clears the block.
// It is the method of Loeffler, Ligtenberg and Moschytz with 13-bit factors, rounded as libjpeg's default is.
func InverseDCT(dst []byte, stride int, block *[64]int32) {
	inverseDCTVersions[level](dst[:7*stride+8], stride, block)
}

var inverseDCTVersions = versions[func(dst []byte, stride int, block *[64]int32)]{
	func(dst []byte, stride int, block *[64]int32) {
		var rows [8][8]int32
		for x := range 8 {
			column := [8]int32{block[x], block[8+x], block[16+x], block[24+x], block[32+x], block[40+x], block[48+x], block[56+x]}
			inverseDCT8(&column, 1<<10)
			for y := range column {
				rows[y][x] = column[y] >> 11
			}
		}
		for y := range rows {
			inverseDCT8(&rows[y], 1<<17+128<<18)
			for x := range 8 {
				dst[y*stride+x] = saturate(rows[y][x] >> 18)
			}
		}
		clear(block[:])
	},
}

func saturate(value int32) byte { return byte(min(max(value, 0), 255)) }

func inverseDCT8(c *[8]int32, bias int32) {
	sum, difference, turned := (c[0]+c[4])<<13+bias, (c[0]-c[4])<<13+bias, (c[2]+c[6])*4433
	outer, inner := turned+c[2]*6270, turned-c[6]*15137
	even := [4]int32{sum + outer, difference + inner, difference - inner, sum - outer}
	all := (c[1] + c[3] + c[5] + c[7]) * 9633
	a, b, p, q := (c[7]+c[1])*-7373, (c[5]+c[3])*-20995, all-(c[7]+c[3])*16069, all-(c[5]+c[1])*3196
	odd := [4]int32{c[1]*12299 + a + q, c[3]*25172 + b + p, c[5]*16819 + b + q, c[7]*2446 + a + p}
	for i := range even {
		c[i], c[7-i] = even[i]+odd[i], even[i]-odd[i]
	}
}

// ToRGB converts a row of JPEG's Y, Cb and Cr to three bytes for each pixel of dst.
func ToRGB(dst, y, cb, cr []byte) {
	pixels, done := len(dst)/3, 0
	y, cb, cr = y[:pixels], cb[:pixels], cr[:pixels]
	if level != Portable && pixels >= 10 {
		done = (pixels - 2) &^ 7 // the last store reaches 4 bytes further
		toRGBVersions[level](dst, y, cb, cr, done/8)
	}
	for x := done; x < pixels; x++ {
		luma, blue, red := int32(y[x])<<16+1<<15, int32(cb[x])-128, int32(cr[x])-128
		dst[3*x], dst[3*x+1], dst[3*x+2] = saturate((luma+91881*red)>>16), saturate((luma-22554*blue-46802*red)>>16), saturate((luma+116130*blue)>>16)
	}
}

var toRGBVersions versions[func(dst, y, cb, cr []byte, eights int)]

// SwapRedAndBlue copies pixels of three bytes to dst, each reversed.
func SwapRedAndBlue(dst, src []byte) {
	dst, done := dst[:len(src)], 0
	if level != Portable && len(src) > 15 {
		done = (len(src) - 1) / 15 * 15 // the last store reaches a byte further
		swapRedAndBlueVersions[level](dst, src, done/15)
	}
	for x := done; x < len(src); x += 3 {
		dst[x], dst[x+1], dst[x+2] = src[x+2], src[x+1], src[x]
	}
}

var swapRedAndBlueVersions versions[func(dst, src []byte, fives int)]
