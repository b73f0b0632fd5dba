package text

import (
	"strconv"
	"strings"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Number reads a number whose decimal mark is '.' or ','. It takes NaN and Inf, but no grouping of digits.
func Number(text string, mark byte) (value float64, ok bool) {
	// Up to 15 digits and a power of ten are both exact, so one division rounds correctly.
	if digits := strings.TrimPrefix(text, "-"); len(digits) < len(powersOfTen) {
		whole, markAt, i := 0, -1, 0
		for ; i < len(digits); i++ {
			if digit := digits[i] - '0'; digit <= 9 {
				whole = 10*whole + int(digit)
			} else if digits[i] == mark && markAt < 0 {
				markAt = i
			} else {
				break
			}
		}
		if i == len(digits) && markAt != 0 && i > 0 {
			if value = float64(whole); markAt > 0 {
				value /= powersOfTen[i-1-markAt]
			}
			if len(digits) < len(text) {
				value = -value
			}
			return value, true
		}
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
