package clip

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/internal/testtool"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, path string, o Options, targets Targets) {
	t.Helper()
	in, err := Open(t.Context(), path, o)
	must(t, err)
	defer in.Close()
	batch := output.NewBatch(in.Paths...)
	defer batch.Discard()
	out, err := Create(t.Context(), batch, targets, in)
	must(t, err)
	defer out.Close()
	_, err = video.Separate(t.Context(), in, video.Options{}, out.Write)
	must(t, err)
	must(t, out.Finish())
	must(t, batch.Commit())
}

// pixels returns all the frames of a clip.
func pixels(t *testing.T, path string) (all []byte, in *Input) {
	t.Helper()
	in, err := Open(t.Context(), path, Options{})
	must(t, err)
	defer in.Close()
	_, err = video.Separate(t.Context(), in, video.Options{}, func(f *video.Frame) error { all = append(all, f.Input...); return nil })
	must(t, err)
	return all, in
}

func save(t *testing.T, path string, x tensor.Source) {
	t.Helper()
	batch := output.NewBatch()
	must(t, format.Write(t.Context(), batch, path, x, format.Meta{Depth: tensor.Uint8}))
	must(t, batch.Commit())
}

func TestFoldersAndArraysAgreeWithoutFFmpeg(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	x := synth.Clip{Frames: 20, Height: 45, Width: 61, Noise: 2}.Generate().Frames
	save(t, "frames", x)
	save(t, "last.npy", x.Transposed([]int{3, 1, 2, 0}))
	run(t, "frames", Options{}, Targets{Masks: "masks", SideBySide: "view.npy"})
	run(t, "last.npy", Options{FrameAxis: new(3)}, Targets{Masks: "masks.npy"})
	fromFolder, _ := pixels(t, "masks")
	if fromArray, _ := pixels(t, "masks.npy"); !bytes.Equal(fromFolder, fromArray) || !bytes.Contains(fromArray, []byte{255}) {
		t.Error("the masks differ or are empty")
	}
	if view, in := pixels(t, "view.npy"); in.Info().Width != 4*61 || !bytes.Equal(view[:3*61], x.Data[:3*61]) {
		t.Error("the view does not start with the input")
	}
	if err := (Targets{Masks: "m.mp4"}).Check(); err == nil || !strings.Contains(err.Error(), "install") {
		t.Errorf("without ffmpeg: %v", err)
	}
}

func TestVideoKeepsRateCountAndSize(t *testing.T) {
	ffmpeg := testtool.Program(t, "ffmpeg")
	t.Chdir(t.TempDir())
	const name = "-concat:a %d|b.mov" // an option, a protocol and a pattern
	for _, args := range []string{
		"-f lavfi -i testsrc=size=61x45:rate=30000/1001 -frames:v 23 -c:v png flat.mov",
		"-i flat.mov -c copy -metadata:s:v rotate=90 turned.mov",
	} {
		must(t, exec.Command(ffmpeg, strings.Fields(args)...).Run())
	}
	must(t, os.Rename("turned.mov", name))
	_, source := pixels(t, name)
	run(t, name, Options{}, Targets{Background: "-pipe:1.mp4", Foreground: "f.avi", Masks: "m.mkv"})
	run(t, name, Options{}, Targets{Masks: "m.npy"})
	for _, path := range []string{"-pipe:1.mp4", "f.avi", "m.mkv"} {
		all, in := pixels(t, path)
		if info := in.Info(); len(all) != 23*info.Len() || info.Width != source.Info().Width || info.Pixels() != 61*45 || in.Rate != "30000/1001" {
			t.Errorf("%s has %d bytes of %+v at %s", path, len(all), info, in.Rate)
		}
	}
	encoded, _ := pixels(t, "m.mkv")
	if exact, _ := pixels(t, "m.npy"); !bytes.Equal(encoded, exact) {
		t.Error("masks in Matroska are not exact")
	}

	stdin := os.Stdin
	defer func() { os.Stdin = stdin }()
	var err error
	os.Stdin, err = os.Open("m.mkv")
	must(t, err)
	if piped, _ := pixels(t, Standard); !bytes.Equal(piped, encoded) {
		t.Error("standard input gives other frames than the file")
	}

	must(t, os.WriteFile("text.mp4", []byte("not a video"), 0o666))
	if _, err := Open(t.Context(), "text.mp4", Options{}); err == nil || !strings.Contains(err.Error(), "text.mp4") {
		t.Errorf("a damaged file: %v", err)
	}
}
