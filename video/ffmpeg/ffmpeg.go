// Package ffmpeg decodes and encodes video through the ffmpeg and ffprobe programs.
package ffmpeg

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// Timing is what a video file keeps besides its frames. Empty fields mean 25 frames a second and square pixels.
type Timing struct {
	// Rate is frames a second, and Aspect a pixel's width over its height, as fractions such as 30000/1001.
	Rate, Aspect string
}

// Check reports a missing ffmpeg, and how to install it.
func Check() error {
	for _, program := range []string{"ffmpeg", "ffprobe"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("video files need %s, which is not on the PATH: install it with `sudo apt install ffmpeg`, "+
				"`brew install ffmpeg` or `winget install ffmpeg`, or use a folder of images or an .npy", program)
		}
	}
	return nil
}

// address keeps a file's name from being read as an option or a protocol.
func address(path string) string { return "file:" + path }

// process is a child program that remembers its first complaint.
type process struct {
	*exec.Cmd
	complaints []byte
}

func command(ctx context.Context, program string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(ctx, program, append([]string{"-v", "error"}, args...)...)}
	p.Stderr = p
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.complaints = append(p.complaints, text[:min(len(text), 1024-len(p.complaints))]...)
	return len(text), nil
}

// explain words an error from Wait.
func (p *process) explain(err error) error {
	if err == nil {
		return nil
	}
	line, _, _ := strings.Cut(string(p.complaints), "\n")
	line = regexp.MustCompile(`^(\[.*?\] |(file|pipe):.*: )+`).ReplaceAllString(line, "")
	return fmt.Errorf("%s says: %s", p.Args[0], cmp.Or(strings.TrimSpace(line), err.Error()))
}
