package ffmpeg

import "io"

// replay feeds one stream to ffprobe and then, from its start again, to ffmpeg.
type replay struct {
	// chunks is closed when the stream ends or fails.
	chunks chan []byte
	seen   []byte
}

func newReplay(stream io.Reader) *replay {
	r := &replay{chunks: make(chan []byte)}
	// Nothing waits for this goroutine, since a read from a silent pipe cannot be interrupted.
	go func() {
		defer close(r.chunks)
		buffers := [2][]byte{make([]byte, 1<<16), make([]byte, 1<<16)} // one is filled while the other is passed on
		for i := 0; ; i = 1 - i {
			n, err := stream.Read(buffers[i])
			if r.chunks <- buffers[i][:n]; err != nil {
				return
			}
		}
	}()
	return r
}

// start starts a process, which reads the stream unless r is nil. Once the process has ended, stop must be called.
func (r *replay) start(p *process, remember bool) (stop func(), err error) {
	if r == nil {
		return func() {}, p.Start()
	}
	pipe, err := p.StdinPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		return nil, err
	}
	ended, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer pipe.Close()
		r.feed(pipe, remember, ended)
	}()
	return func() { close(ended); <-stopped }, nil
}

func (r *replay) feed(pipe io.Writer, remember bool, ended <-chan struct{}) {
	_, err := pipe.Write(r.seen)
	for r.seen = nil; err == nil; {
		select {
		case chunk, ok := <-r.chunks:
			if !ok {
				return
			}
			if remember {
				r.seen = append(r.seen, chunk...)
			}
			_, err = pipe.Write(chunk)
		case <-ended:
			return
		}
	}
}
