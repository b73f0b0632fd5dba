package ffmpeg

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tensift/tensift/video"
)

// Extensions lists the kinds of video file that can be written.
func Extensions() []string {
	return []string{".mp4", ".mkv", ".mov", ".m4v", ".avi", ".webm", ".mpg", ".mpeg", ".ts", ".gif", ".y4m"}
}

// Encoding describes a video to be written.
type Encoding struct {
	video.Shape
	Timing
	// Exact asks for a lossless codec, where the container has one that players know.
	Exact bool
}

// codec returns the output options for a file's extension.
func (e Encoding) codec(extension string) []string {
	pixels := "yuv420p"
	if e.Width%2 != 0 || e.Height%2 != 0 {
		pixels = "yuv444p" // H.264 cannot halve the colour of an odd size
	}
	switch {
	case e.Exact && (extension == ".mkv" || extension == ".avi"):
		return []string{"-c:v", "ffv1"}
	case extension == ".y4m" && e.Colours == 1, extension == ".gif":
		return nil
	case extension == ".y4m":
		return []string{"-pix_fmt", "yuv444p"}
	case extension == ".avi":
		return []string{"-q:v", "2"}
	case extension == ".mpg", extension == ".mpeg":
		return []string{"-c:v", "mpeg2video", "-q:v", "2"}
	case extension == ".webm":
		return []string{"-pix_fmt", "yuv420p", "-crf", "24", "-b:v", "0", "-deadline", "realtime"}
	}
	return []string{"-c:v", "h264", "-pix_fmt", pixels, "-crf", "18", "-preset", "veryfast"}
}

// Writer encodes frames.
type Writer struct {
	pipe   io.WriteCloser
	wait   func() error
	cancel func()
}

// Create starts writing a file, in the format that its extension names.
func Create(path string, e Encoding) (*Writer, error) {
	return create(e, nil, append(e.codec(strings.ToLower(filepath.Ext(path))), "-y", address(path)))
}

// CreateStream starts writing Y4M, which players can read from a pipe.
func CreateStream(stream io.Writer, e Encoding) (*Writer, error) {
	return create(e, stream, append(e.codec(".y4m"), "-f", "yuv4mpegpipe", "pipe:1"))
}

func create(e Encoding, stream io.Writer, output []string) (*Writer, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	pixels := "rgb24"
	if e.Colours == 1 {
		pixels = "gray"
	}
	ctx, cancel := context.WithCancel(context.Background())
	encoder := command(ctx, "ffmpeg", slices.Concat([]string{"-f", "rawvideo", "-pix_fmt", pixels, "-video_size", fmt.Sprintf("%dx%d", e.Width, e.Height),
		"-framerate", cmp.Or(e.Rate, "25"), "-i", "pipe:0", "-vsync", "passthrough", "-vf", "setsar=" + cmp.Or(e.Aspect, "1") + ":max=65535", "-flush_packets", "1"}, output)...)
	encoder.Stdout = stream
	pipe, err := encoder.StdinPipe()
	if err == nil {
		err = encoder.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return &Writer{pipe, sync.OnceValue(func() error { return encoder.explain(encoder.Wait()) }), cancel}, nil
}

// Append writes one frame.
func (w *Writer) Append(frame []byte) error {
	if _, err := w.pipe.Write(frame); err != nil {
		return cmp.Or(w.wait(), err)
	}
	return nil
}

// Finish completes the video.
func (w *Writer) Finish() error {
	defer w.cancel()
	_ = w.pipe.Close() // it fails only if the encoder has ended, which wait reports
	return w.wait()
}

// Abort stops the encoder at once, unless it has finished.
func (w *Writer) Abort() {
	w.cancel()
	_ = w.wait() // it was killed
}
