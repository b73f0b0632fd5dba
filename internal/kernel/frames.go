package kernel

import "math"

// The kernels here work on 8-bit images. Each vector version covers whole vectors and returns how far it got,
// and the portable loop does the rest.

// Weights holds one number for each colour of interleaved pixels. For grey pixels the three are equal.
type Weights [3]float32

// Mix sets dst[i] to offset[i%3] + Σ weights[k][i%3]·images[k][i], rounded and clamped. dst may be one of the images.
func Mix(dst []byte, images [][]byte, weights []Weights, offset Weights) {
	done := 0
	if level != Portable && len(images) > 0 {
		patterns := make([]pattern, 0, 1+len(images))
		patterns = append(patterns, offset.pattern())
		for k, image := range images {
			_ = image[:len(dst):len(image)]
			patterns = append(patterns, weights[k].pattern())
		}
		done = mixVersions[level](dst, images, &patterns[0][0])
	}
	if level == Portable && len(images) == 1 {
		done = mixByTable(dst, images[0], weights[0], offset)
	}
	for i := done; i < len(dst); i++ {
		c := i % 3
		sum := offset[c]
		for k, image := range images {
			sum += weights[k][c] * float32(image[i])
		}
		dst[i] = nearestByte(sum)
	}
}

// mixByTable is Mix for the whole pixels of one image.
func mixByTable(dst, image []byte, weights, offset Weights) (done int) {
	var table [3][256]byte
	for c := range table {
		for value := range table[c] {
			table[c][value] = nearestByte(offset[c] + weights[c]*float32(value))
		}
	}
	for image = image[:len(dst)]; done+3 <= len(dst); done += 3 {
		to, from := dst[done:done+3], image[done:done+3]
		to[0], to[1], to[2] = table[0][from[0]], table[1][from[1]], table[2][from[2]]
	}
	return done
}

// pattern repeats three weights far enough that a vector can be loaded at each phase.
type pattern = [18]float32

func (w Weights) pattern() (p pattern) {
	for i := 0; i < len(p); i += 3 {
		p[i], p[i+1], p[i+2] = w[0], w[1], w[2]
	}
	return p
}

var mixVersions versions[func(dst []byte, images [][]byte, patterns *float32) int]

func nearestByte(x float32) byte { return saturate(int32(x + 0.5)) }

// Select sets dst[i] to the value that would have the given index if rows[0][i], rows[1][i], … were sorted.
// There are at most 127 rows.
func Select(dst []byte, rows [][]byte, index int) {
	for _, row := range rows {
		_ = row[:len(dst):len(row)]
	}
	done := 0
	if level != Portable {
		done = selectVersions[level](dst, rows, len(rows)-index-1)
	}
	for i := done; i < len(dst); i++ {
		if len(rows) == 3 && index == 1 {
			a, b, c := int(rows[0][i]), int(rows[1][i]), int(rows[2][i])
			dst[i] = byte(max(min(a, b), min(max(a, b), c)))
			continue
		}
		var counts [256]uint8
		var sixteens [16]uint8
		for _, row := range rows {
			counts[row[i]]++
			sixteens[row[i]/16]++
		}
		value, left := 0, index
		for ; left >= int(sixteens[value/16]); value += 16 {
			left -= int(sixteens[value/16])
		}
		for ; left >= int(counts[value]); value++ {
			left -= int(counts[value])
		}
		dst[i] = byte(value)
	}
}

var selectVersions versions[func(dst []byte, rows [][]byte, above int) int]

// Tolerance says how far a pixel may lie from its background. All fields are squares.
type Tolerance struct {
	// A pixel's own tolerance, per colour, is the root of Floor + Noise·noise².
	Floor, Noise float32
	// Darker and Brighter add that share of the background's brightness, for a change of brightness alone.
	Darker, Brighter float32
	// Colour weighs a change of hue against one of brightness.
	Colour float32
}

// The units of Contrast's results, and what it adds to a background so that black has a direction too.
const (
	ScoreUnit = 32
	ShadeUnit = 128
	Pedestal  = 16
)

// Contrast compares pixels of 1 or 3 colours with their background. It splits each difference into a change of
// brightness, along the background's colour, and the rest. score receives the difference in tolerances. shade
// receives the ratio of brightness, or 0 where the rest exceeds the tolerance.
func Contrast(score, shade, frame, background, noise []byte, colours int, t Tolerance) {
	n := len(score)
	shade, frame, background, noise = shade[:n], frame[:n*colours], background[:n*colours], noise[:n]
	t.Floor, t.Noise = t.Floor*float32(colours), t.Noise*float32(colours)
	done := 0
	if level != Portable {
		version := contrast3Versions[level]
		if colours == 1 {
			version = contrast1Versions[level]
		}
		done = version(score, shade, frame, background, noise, t.Floor, t.Noise, t.Darker, t.Brighter, t.Colour)
	}
	for i := done; i < n; i++ {
		var length, along, total float32
		for j := i * colours; j < (i+1)*colours; j++ {
			b, d := float32(int(background[j])+Pedestal), float32(int(frame[j])-int(background[j]))
			length, along, total = length+b*b, along+d*b, total+d*d
		}
		ratio, slack := along/length, t.Brighter
		if ratio < 0 {
			slack = t.Darker
		}
		own, rest := t.Floor+t.Noise*float32(noise[i])*float32(noise[i]), total-ratio*along
		squared := ratio*along/(own+slack*length) + t.Colour*max(rest, 0)/own
		score[i], shade[i] = nearestByte(ScoreUnit*float32(math.Sqrt(float64(squared)))), 0
		if rest < own {
			shade[i] = nearestByte(ShadeUnit + ShadeUnit*ratio)
		}
	}
}

var contrast1Versions, contrast3Versions versions[func(score, shade, frame, background, noise []byte, floor, scale, darker, brighter, colour float32) int]

// Smooth sets dst[i] to the rounded mean of src[i], src[i+step], …, src[i+4·step], each cut off at limit.
func Smooth(dst, src []byte, step int, limit byte) {
	src = src[:len(dst)+4*step]
	done := 0
	if level != Portable {
		done = smoothVersions[level](dst, src, step, int(limit))
	}
	for i, top := done, int(limit); i < len(dst); i++ {
		sum := min(int(src[i]), top) + min(int(src[i+step]), top) + min(int(src[i+2*step]), top) +
			min(int(src[i+3*step]), top) + min(int(src[i+4*step]), top)
		dst[i] = byte((sum + 2) / 5)
	}
}

var smoothVersions versions[func(dst, src []byte, step, limit int) int]

// Slope sets dst[i] to the larger difference between opposite neighbours of src[i+stride], in an image whose rows
// lie stride apart.
func Slope(dst, src []byte, stride int) {
	src = src[:len(dst)+2*stride]
	done := 0
	if level != Portable {
		done = slopeVersions[level](dst, src, stride)
	}
	for i := done; i < len(dst); i++ {
		down, across := int(src[i])-int(src[i+2*stride]), int(src[i+stride-1])-int(src[i+stride+1])
		dst[i] = byte(max(down, -down, across, -across))
	}
}

var slopeVersions versions[func(dst, src []byte, stride int) int]

// Between sets bit i%64 of bits[i/64] to whether low ≤ src[i] ≤ high, for low ≤ high.
func Between(bits []uint64, src []byte, low, high byte) {
	betweenVersions[level](bits, src[:64*len(bits)], int(low), int(high-low))
}

var betweenVersions = versions[func(bits []uint64, src []byte, low, span int)]{func(bits []uint64, src []byte, low, span int) {
	for i := range bits {
		var word uint64
		for _, value := range src[64*i:][:64] {
			word = word>>1 | uint64(int(value-byte(low))-span-1)&(1<<63)
		}
		bits[i] = word
	}
}}
