package array

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tensift/tensift/internal/human"
	"github.com/tensift/tensift/tensor"
)

// Limits on what one file may hold.
const (
	MaxNesting = 32
	MaxArrays  = 1 << 20
)

// Errors for files past the limits.
var (
	ErrNesting = errors.New("arrays are nested past the limit of 32 levels")
	ErrArrays  = errors.New("the file is past the limit of 2^20 arrays")
)

// ErrSeveral reports that a name is needed to choose among a file's arrays.
var ErrSeveral = errors.New("there are several arrays; choose one with --var")

// Choose returns the entry with the given name. Without a name it returns the only candidate: a matrix or tensor if
// there is one, else a vector, else a scalar.
func Choose(entries []Entry, name string) (Entry, error) {
	if name != "" {
		return named(entries, name)
	}
	best := candidates(entries)
	switch {
	case len(best) == 1:
		return best[0], nil
	case len(best) > 1:
		return Entry{}, fmt.Errorf("%w: %s", ErrSeveral, list(best))
	case len(entries) == 1:
		return entries[0], entries[0].check()
	case len(entries) == 0:
		return Entry{}, errors.New("there is no array in the file")
	}
	return Entry{}, fmt.Errorf("there is no array of real numbers, only %s", list(entries))
}

func named(entries []Entry, name string) (Entry, error) {
	if len(entries) == 1 && entries[0].Name == "" {
		return Entry{}, errors.New("--var does not apply: the file holds one unnamed array")
	}
	var inside []Entry
	for _, e := range entries {
		rest, ok := strings.CutPrefix(e.Name, strings.TrimPrefix(name, "/"))
		if ok && rest == "" {
			return e, e.check()
		}
		if ok && strings.ContainsAny(rest[:1], "./{(") {
			inside = append(inside, e)
		}
	}
	if inside == nil {
		return Entry{}, fmt.Errorf("there is no array named %q; the file has %s", name, list(entries))
	}
	return Choose(inside, "")
}

func candidates(entries []Entry) (best []Entry) {
	most := 0
	for _, e := range entries {
		if e.Holds != "" || e.Part || slices.Contains(e.Shape, 0) {
			continue
		}
		long := len(slices.DeleteFunc(slices.Clone(e.Shape), func(size int) bool { return size == 1 }))
		if long = min(long, 2); long > most {
			most, best = long, nil
		}
		if long == most {
			best = append(best, e)
		}
	}
	return best
}

func (e Entry) check() error {
	if e.Holds != "" {
		return fmt.Errorf("%s holds %s; only real numbers can be read", strings.TrimSpace("the array "+Printable(e.Name)), e.Holds)
	}
	return tensor.CheckShape(e.Shape)
}

// Describe gives the entry's shape and type, or what else it holds.
func (e Entry) Describe() string {
	if e.Holds != "" {
		return e.Holds
	}
	return human.Shape(e.Shape) + " " + e.Type.String()
}

// Printable escapes control characters, so that a name from a file cannot break a message or steer a terminal.
func Printable(name string) string {
	quoted := fmt.Sprintf("%q", name)
	return quoted[1 : len(quoted)-1]
}

func list(entries []Entry) string {
	const shown = 12
	var names []string
	for _, e := range entries[:min(len(entries), shown)] {
		names = append(names, fmt.Sprintf("%s (%s)", Printable(e.Name), e.Describe()))
	}
	if len(entries) > shown {
		names = append(names, fmt.Sprintf("and %d more, which tensift info lists", len(entries)-shown))
	}
	if names == nil {
		return "none"
	}
	return strings.Join(names, ", ")
}
