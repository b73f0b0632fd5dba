package main

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/video"
)

func TestPythonOffersEveryOption(t *testing.T) {
	// NumPy reshapes by itself, and the rest go by other names or are arguments.
	skipped := []string{"Reshape", "ColumnMajor", "Tolerance", "Workers", "Labels", "Method", "Rank"}
	for file, options := range map[string]reflect.Type{"_options.py": reflect.TypeFor[tensift.Options](), "_video.py": reflect.TypeFor[video.Options]()} {
		source, err := os.ReadFile("../../python/tensift/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for field := range options.Fields() {
			declared := "\n    " + strings.ToLower(field.Name) + ": "
			if !slices.Contains(skipped, field.Name) && !strings.Contains(strings.ReplaceAll(string(source), "_", ""), declared) {
				t.Errorf("python/tensift/%s lacks the option %s", file, field.Name)
			}
		}
	}
}
