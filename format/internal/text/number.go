package text

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// Number reads a number whose decimal mark is '.' or ','. It takes NaN and Inf, but no grouping of digits.
func Number(text string, mark byte) (value float64, ok bool) {
	if value, ok = ordinary(text, mark); ok {
		return value, true
	}
	if mark != '.' {
		if strings.Contains(text, ".") {
			return 0, false
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !strings.Contains(text, "_")
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// ordinary reads up to 19 digits with up to 19 decimal places, rounded as strconv does, in a third of the time.
func ordinary(text string, mark byte) (value float64, ok bool) {
	var sign uint64
	if len(text) > 0 && text[0] == '-' {
		sign = 1
	}
	text = text[sign:]
	whole, at := appendDigits(0, text, 0)
	digits, places := at, 0
	if at < len(text) && text[at] == mark {
		whole, at = appendDigits(whole, text, at+1)
		digits, places = at-1, at-1-digits
	}
	if rest := text[at:]; len(rest) == 4 && rest[0]|0x20 == 'e' && (rest[1] == '-' || rest[1] == '+') {
		var exponent uint64
		exponent, at = appendDigits(0, text, at+2)
		places += int(exponent) * (int(rest[1]) - ',') // ',' lies between '+' and '-'
	}
	switch {
	case at < len(text) || digits == 0 || digits > 19 || places < 0 || places >= len(powersOfTen):
		return 0, false
	case whole < 1<<53: // both are exact, so one division rounds correctly
		value = float64(int64(whole)) / float64(powersOfTen[places])
	default: // the quotient has ten bits to spare, and its last notes any remainder
		up, down := bits.LeadingZeros64(whole), bits.LeadingZeros64(powersOfTen[places])
		quotient, remainder := bits.Div64(whole<<up>>2, whole<<up<<62, powersOfTen[places]<<down)
		value = float64(int64(quotient|min(remainder, 1))) * math.Float64frombits(uint64(1023-62+down-up)<<52)
	}
	return math.Float64frombits(math.Float64bits(value) | sign<<63), true
}

func appendDigits(whole uint64, text string, at int) (uint64, int) {
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		whole = 10*whole + uint64(text[at]-'0')
	}
	return whole, at
}
