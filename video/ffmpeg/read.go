package ffmpeg

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tensift/tensift/video"
)

// Reader is a video.Reader of the first video stream of a file or a pipe. Frames come upright, each exactly once.
type Reader struct {
	Timing
	info   video.Info
	pixels *bufio.Reader
	wait   func() error
	cancel func()
	// header is the text before each frame, and primed says that the next one has been read.
	header string
	primed bool
}

// Open starts decoding a file.
func Open(ctx context.Context, path string) (*Reader, error) {
	// A playlist in the file may name other files, but nothing on a network.
	return open(ctx, []string{"-protocol_whitelist", "file", "-i", address(path)}, nil)
}

// OpenStream starts decoding what arrives on a pipe.
func OpenStream(ctx context.Context, stream io.Reader) (*Reader, error) {
	r, err := open(ctx, []string{"-protocol_whitelist", "pipe", "-analyzeduration", "1000000", "-i", "pipe:0"}, newReplay(stream))
	if err != nil && Check() == nil {
		err = fmt.Errorf("%w (a pipe needs a format that streams, such as Matroska, MPEG-TS or Y4M)", err)
	}
	return r, err
}

func open(ctx context.Context, input []string, stream *replay) (_ *Reader, err error) {
	if err := Check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &Reader{cancel: cancel, wait: func() error { return nil }}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	codec, err := r.probe(ctx, input, stream)
	if err != nil {
		return nil, err
	}
	// Netpbm frames say how large they are after ffmpeg has turned them upright.
	decoder := command(ctx, "ffmpeg", slices.Concat([]string{"-nostdin"}, input,
		[]string{"-map", "0:V:0", "-vsync", "passthrough", "-f", "image2pipe"}, codec, []string{"pipe:1"})...)
	pixels, err := decoder.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stop, err := stream.start(decoder, false)
	if err != nil {
		return nil, err
	}
	r.pixels, r.wait = bufio.NewReader(pixels), sync.OnceValue(func() error {
		defer stop()
		return decoder.explain(decoder.Wait())
	})
	const header = "%s\n%d %d\n255\n"
	var kind string
	if _, err := fmt.Fscanf(r.pixels, header, &kind, &r.info.Width, &r.info.Height); err != nil {
		if err := r.wait(); err != nil {
			return nil, err
		}
		return nil, errors.New("ffmpeg finds no frames in it")
	}
	r.header, r.primed = fmt.Sprintf(header, kind, r.info.Width, r.info.Height), true
	return r, nil
}

// probe fills in all but the size of a frame, and returns the options that choose grey or colour.
func (r *Reader) probe(ctx context.Context, input []string, stream *replay) (codec []string, err error) {
	var text bytes.Buffer
	prober := command(ctx, "ffprobe", append([]string{"-select_streams", "V:0", "-show_streams", "-of", "json"}, input...)...)
	prober.Stdout = &text
	stop, err := stream.start(prober, true)
	if err != nil {
		return nil, err
	}
	defer stop()
	if err := prober.explain(prober.Wait()); err != nil {
		return nil, err
	}
	var found struct {
		Streams []struct {
			Format  string                       `json:"pix_fmt"`
			Average string                       `json:"avg_frame_rate"`
			Base    string                       `json:"r_frame_rate"`
			Aspect  string                       `json:"sample_aspect_ratio"`
			Frames  string                       `json:"nb_frames"`
			Side    []struct{ Rotation float64 } `json:"side_data_list"`
		}
	}
	if err := json.Unmarshal(text.Bytes(), &found); err != nil || len(found.Streams) == 0 {
		return nil, errors.New("ffprobe finds no video in it")
	}
	s := found.Streams[0]
	for _, rate := range []string{s.Base, s.Average} {
		if value, ok := new(big.Rat).SetString(rate); ok && value.Sign() > 0 {
			r.Rate = value.String()
		}
	}
	if aspect, ok := new(big.Rat).SetString(strings.Replace(s.Aspect, ":", "/", 1)); ok && aspect.Sign() > 0 {
		for _, side := range s.Side {
			if int(side.Rotation)%180 != 0 {
				aspect.Inv(aspect)
			}
		}
		r.Aspect = aspect.String()
	}
	r.info.Frames, _ = strconv.Atoi(s.Frames) // many containers do not say
	r.info.Live, r.info.Colours = stream != nil, 3
	if strings.HasPrefix(s.Format, "gray") || strings.HasPrefix(s.Format, "mono") {
		r.info.Colours = 1
		return []string{"-c:v", "pgm", "-pix_fmt", "gray"}, nil
	}
	return []string{"-c:v", "ppm", "-pix_fmt", "rgb24"}, nil
}

// Info implements video.Reader.
func (r *Reader) Info() video.Info { return r.info }

// Read implements video.Reader.
func (r *Reader) Read(ctx context.Context, frames [][]byte) (int, error) {
	defer context.AfterFunc(ctx, r.cancel)()
	if !r.primed {
		header := make([]byte, len(r.header))
		if _, err := io.ReadFull(r.pixels, header); err == nil && string(header) != r.header {
			return 0, errors.New("the size of the frames changes within the video")
		}
	}
	r.primed = false
	if _, err := io.ReadFull(r.pixels, frames[0]); err == nil {
		return 1, nil
	}
	if err := r.wait(); err != nil {
		return 0, err
	}
	return 0, io.EOF
}

// Close stops the decoder.
func (r *Reader) Close() error {
	r.cancel()
	_ = r.wait() // Read has reported whatever went wrong before the decoder was stopped
	return nil
}
