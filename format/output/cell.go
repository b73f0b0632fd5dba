package output

import (
	"strconv"
	"strings"
)

// Cell returns users' text for a CSV field, with an apostrophe before whatever a spreadsheet would run as a formula.
// Quoting is left to encoding/csv.
func Cell(text string) string {
	start := strings.TrimLeft(text, " ")
	if start == "" || !strings.ContainsAny(start[:1], "=+-@\t\r\n") {
		return text
	}
	if _, err := strconv.ParseFloat(start, 64); err == nil && strings.Trim(start, "+-.0123456789eE") == "" {
		return text
	}
	return "'" + text
}
