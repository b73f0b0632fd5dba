package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachVerbWritesAReport(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	const input = "R&D's.npy"
	for _, args := range [][]string{
		{"synth", input, "--shape", "20,24,28"},
		{"fit", input, "-o", "model.npz", "--report", "fit.html"},
		{"apply", "model.npz", input, "--report", "apply.html"},
		{"video", input, "--report", "video.html"},
	} {
		if status := run(args); status != 0 && status != exitFailed {
			t.Fatalf("%v ends with status %d", args, status)
		}
		if args[0] == "synth" {
			continue
		}
		page, err := os.ReadFile(args[len(args)-1])
		if err != nil || !strings.Contains(string(page), "<h1>R&amp;D&#39;s.npy</h1>") || strings.Contains(string(page), filepath.Dir(folder)) {
			t.Errorf("%v: the page must name the input, and not its folder: %v", args, err)
		}
	}
	if status := run([]string{"fit", input, "--report", "fit.pdf"}); status != exitBadUsage {
		t.Errorf("a report that is not HTML ends with status %d", status)
	}
}
