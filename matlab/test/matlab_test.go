// Package matlab_test runs the MATLAB functions in Octave. It lies apart from them because Go takes .m for Objective-C.
package matlab_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tensift/tensift/internal/testtool"
)

func TestInOctave(t *testing.T) {
	octave := testtool.Program(t, "octave-cli")
	// Both the program and the temporary files lie in folders that a shell would misread.
	const awkward = `it's a "folder" $HOME %PATH% & [é]`
	program := filepath.Join(t.TempDir(), awkward, "tensift")
	if out, err := exec.Command("go", "build", "-o", program, "../../cmd/tensift").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		"recovers", "counts_from_one", "merges_as_reshape_does", "takes_any_real_array",
		"applies", "keeps_paths_as_text", "raises_errors", "warns_of_failure",
	} {
		t.Run(name, func(t *testing.T) {
			temporary := filepath.Join(t.TempDir(), awkward)
			if err := os.Mkdir(temporary, 0o700); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command(octave, "--norc", "--no-history", "--path", filepath.Dir(here), "--path", filepath.Join(here, "testdata"), "--eval", "check "+name)
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "TENSIFT="+program, "TMPDIR="+temporary, "TMP="+temporary)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
				t.Errorf("temporary files are left: %v, %v", left, err)
			}
		})
	}
}
