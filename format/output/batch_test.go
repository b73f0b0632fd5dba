package output

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCheckRefusesBadPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("in", 0o700))
	must(t, os.WriteFile("in/x.npy", nil, 0o600))
	must(t, os.Link("in/x.npy", "link.npy"))
	for paths, cause := range map[string]string{
		"in/../in/x.npy": "replace the input", "link.npy": "replace the input", "in": "replace the input",
		"none/y.npy": "does not exist", "y.npy ./y.npy": "overwrite each other",
	} {
		if err := NewBatch("in/x.npy").Check(strings.Fields(paths)...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want %q", paths, err, cause)
		}
	}
	must(t, NewBatch("in/x.npy").Check("in/y.npy", "", "frames"))
}

func TestCommitIsAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("old.csv", []byte("earlier"), 0o600))
	batch := NewBatch()
	for _, name := range []string{"old.csv", "new.csv", "last.csv"} {
		_, err := batch.Create(name)
		must(t, err)
	}
	must(t, os.MkdirAll(filepath.Join("last.csv", "in the way"), 0o700))
	err := batch.Commit()
	content, _ := os.ReadFile("old.csv")
	if left, _ := os.ReadDir("."); err == nil || string(content) != "earlier" || len(left) != 2 {
		t.Errorf("the error is %v, the old file holds %q, and the folder %v", err, content, left)
	}
}

func TestCellStaysText(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", " @a": "' @a", "-1+2": "'-1+2", "-1.5": "-1.5", "a=b": "a=b", "": ""} {
		if got := Cell(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
