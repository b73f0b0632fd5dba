// Package testtool finds the outside programs that some tests need.
package testtool

import (
	"os"
	"os/exec"
	"testing"
)

// Missing ends a test that lacks a tool. It skips, unless TENSIFT_REQUIRE_TOOLS is set, as .ci/run does.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("TENSIFT_REQUIRE_TOOLS") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Python returns the path of python3, which must be able to import the modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Program(t, "python3")
	for _, module := range modules {
		if exec.Command(python, "-c", "import "+module).Run() != nil {
			Missing(t, "the Python module "+module)
		}
	}
	return python
}
