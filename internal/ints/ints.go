// Package ints holds the integer arithmetic behind tiles and strides.
package ints

// CeilDiv returns a/b rounded up, for a ≥ 0 and b > 0.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// NextCoprime returns the least integer from step upwards that shares no factor with length. Such a step through rows
// of that length visits all columns alike.
func NextCoprime(step, length int) int {
	for gcd(step, length) > 1 {
		step++
	}
	return step
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
