// Package human writes numbers for people, alike in messages, summaries and reports.
package human

import (
	"fmt"
	"strings"
)

// Percent writes a share to at least two digits, briefly, and never as zero unless it is.
func Percent(share float64) string {
	if share >= 0.0995 && share < 1e4 {
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.2g%%", 100*share)
}

// Join writes numbers with a separator between them.
func Join(numbers []int, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", separator)
}

// Shape writes a shape as 3×4×5.
func Shape(shape []int) string {
	if len(shape) == 0 {
		return "scalar"
	}
	return Join(shape, "×")
}
