package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tensift/tensift/internal/testtool"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tensift": main}) }

// status is the script command "status N ARGS...", which runs tensift and requires that exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := ts.Exec("tensift", args[1:]...).(*exec.ExitError); ok {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status}})
}

// examplesNeed makes the files that the manual's examples name.
var examplesNeed = map[string][]string{
	"x.npy":         {"synth x.npy --shape 40,40,40"},
	"data.npy":      {"synth data.npy --shape 30,40,50"},
	"matrix.npy":    {"synth matrix.npy --shape 300,300 --rank 5"},
	"slabs.npy":     {"synth slabs.npy --shape 12,10,8 --noise 0.1"},
	"cube.npy":      {"synth cube.npy --shape 44,44,20 --outliers 0.02"},
	"faces.npy":     {"synth faces.npy --shape 30,24,24 --outliers 0.02"},
	"frames.npy":    {"synth frames.npy --shape 40,16,16 --rank 2 --outliers 0.02"},
	"week2.npy":     {"synth week2.npy --shape 30,40,50", "fit week2.npy -o model.npz"},
	"scan.mat":      {"synth scan.mat --shape 9,9,9"},
	"model.npz":     {"synth fitted.npy --shape 9,9,9", "fit fitted.npy -o model.npz"},
	"faces":         {"synth images.npy --shape 30,24,24", "convert images.npy faces --as uint8"},
	"frames/":       {"synth images.npy --shape 30,24,24", "convert images.npy frames --as uint8"},
	"street.mp4":    {"synth images.npy --shape 30,32,32", "convert images.npy grey.npy --as uint8", "video grey.npy --background street.mp4"},
	"escalator.mat": {"synth pixels.npy --shape 20800,200 --dtype float32", "convert pixels.npy escalator.mat --as uint8"},
}

const flows = "station,day,hour,flow\nA,1,8,2\nA,1,9,4\nA,2,8,3\nA,2,9,6\nB,1,8,4\nB,1,9,8\nB,2,8,6\nB,2,9,12\n"

func TestTheManualsExamplesRun(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "flows.csv"), []byte(flows), 0o600); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(strings.Replace(line, "go run ./cmd/tensift", "tensift", 1), "#")
			if words := strings.Fields(line); len(words) > 1 && words[0] == "tensift" && strings.Contains("fit apply video convert info synth demo", words[1]) {
				t.Run(filepath.Base(page), func(t *testing.T) { runExample(t, folder, words[1:]) })
			}
		}
	}
}

func runExample(t *testing.T, folder string, words []string) {
	tensift := func(args ...string) {
		cmd := exec.Command("tensift", args...)
		cmd.Dir = folder
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("tensift %s: %v\n%s", strings.Join(args, " "), err, out)
		}
	}
	for _, word := range words {
		if extension := filepath.Ext(word); extension == ".mp4" || extension == ".mkv" {
			testtool.Program(t, "ffmpeg")
		}
	}
	for _, word := range words[1:min(3, len(words))] {
		if _, err := os.Stat(filepath.Join(folder, word)); err != nil && words[0] != "synth" {
			for _, command := range examplesNeed[word] {
				tensift(strings.Fields(command)...)
			}
		}
	}
	tensift(words...)
}
