package table

import (
	"math"
	"strings"
	"unicode"

	"github.com/tensift/tensift/format/internal/text"
)

// parseCell reads a number as people write it. A missing one is NaN.
func parseCell(cell string, mark byte) (float64, bool) {
	if value, ok := text.Number(cell, mark); ok {
		return value, true
	}
	if cell = strings.TrimSpace(cell); isMissing(cell) {
		return math.NaN(), true
	}
	return text.Number(ungroup(strings.Replace(cell, "−", "-", 1), mark), mark)
}

func isMissing(cell string) bool {
	if len(cell) > len("null") {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?", ".":
		return true
	}
	return false
}

// ungroup removes the separators of thousands, if they stand before every third digit.
func ungroup(cell string, mark byte) string {
	whole, _, _ := strings.Cut(cell, string(mark))
	for _, separator := range []string{",", ".", " ", "'", "’", "\u00a0", "\u202f"} {
		first, rest, found := strings.Cut(strings.TrimLeft(whole, "+-"), separator)
		if !found {
			continue
		}
		grouped := len(first) >= 1 && len(first) <= 3 && first[0] != '0' && isDigits(first)
		for group := range strings.SplitSeq(rest, separator) {
			grouped = grouped && len(group) == 3 && isDigits(group)
		}
		if grouped {
			return strings.ReplaceAll(whole, separator, "") + cell[len(whole):]
		}
		break
	}
	return cell
}

func isDigits(cell string) bool { return strings.Trim(cell, "0123456789") == "" }

// kind is what a cell holds, before the decimal mark is known.
type kind int

const (
	missing kind = iota
	numeric
	wordy
)

func kindOf(cell string) kind {
	if cell = strings.TrimSpace(cell); isMissing(cell) {
		return missing
	}
	if _, ok := anyNumber(cell); ok {
		return numeric
	}
	return wordy
}

func anyNumber(cell string) (float64, bool) {
	if value, ok := parseCell(cell, '.'); ok {
		return value, true
	}
	return parseCell(cell, ',')
}

// isQuantity reports a number with a unit, a currency or an accountant's sign. Its column holds data, not labels.
func isQuantity(cell string) bool {
	number, _, _ := strings.Cut(strings.TrimSpace(cell), " ")
	return kindOf(strings.TrimFunc(number, func(r rune) bool { return unicode.Is(unicode.Sc, r) || strings.ContainsRune("%()-", r) })) == numeric
}

// tally counts the cells of each kind.
func tally(cells []string) (counts [3]int) {
	for _, cell := range cells {
		counts[kindOf(cell)]++
	}
	return counts
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// label returns a cell as text that outlives the file.
func label(cell string) string { return strings.Clone(strings.TrimSpace(cell)) }
