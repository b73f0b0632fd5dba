package video

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tensift/tensift/internal/fault"
)

// patience is how long a live input may be silent before the frames that wait are let out.
const patience = 2 * time.Second

// readAhead is the most frames that one Read is offered.
const readAhead = 8

// queue reads frames ahead, into a bounded set of buffers.
type queue struct {
	frames chan []byte
	// free is nil for a clip that lies in memory, whose frames are not copied.
	free chan []byte
	live bool
	// err may be read once frames is closed.
	err    error
	cancel func()
}

// startQueue starts reading for a consumer that holds up to held frames.
func startQueue(ctx context.Context, r Reader, held int) *queue {
	info, buffers := r.Info(), held+readAhead
	ctx, cancel := context.WithCancel(ctx)
	q := &queue{frames: make(chan []byte, buffers), live: info.Live, cancel: cancel}
	produce := func() error { return q.read(ctx, r, info.Len()) }
	if info.stored != nil {
		produce = func() error {
			for at := 0; at < len(info.stored) && ctx.Err() == nil; at += info.Len() {
				q.frames <- info.stored[at:][:info.Len()]
			}
			return ctx.Err()
		}
	} else {
		q.free = make(chan []byte, buffers)
		for range buffers {
			q.free <- nil
		}
	}
	go func() {
		defer close(q.frames)
		if err := fault.Guard(produce); !errors.Is(err, io.EOF) {
			q.err = err
		}
	}()
	return q
}

func (q *queue) read(ctx context.Context, r Reader, size int) error {
	for offered := [][]byte{}; ; {
		for len(offered) == 0 || len(offered) < readAhead && len(q.free) > 0 {
			select {
			case buffer := <-q.free:
				if buffer == nil {
					buffer = make([]byte, size)
				}
				offered = append(offered, buffer)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		n, err := r.Read(ctx, offered)
		for _, frame := range offered[:n] {
			q.frames <- frame
		}
		if offered = offered[n:]; err != nil {
			return err
		}
	}
}

// fill appends frames until there are count. It returns fewer if the clip has ended, or is live and has paused.
func (q *queue) fill(frames [][]byte, count int) (_ [][]byte, ended bool, err error) {
	for len(frames) < count {
		var pause <-chan time.Time
		if q.live && len(frames) > 0 {
			pause = time.After(patience)
		}
		select {
		case frame, ok := <-q.frames:
			if !ok {
				return frames, true, q.err
			}
			frames = append(frames, frame)
		case <-pause:
			return frames, false, nil
		}
	}
	return frames, false, nil
}

func (q *queue) release(frame []byte) {
	if q.free != nil {
		q.free <- frame
	}
}

// stop returns once the reader is no longer in use.
func (q *queue) stop() {
	q.cancel()
	for range q.frames {
	}
}
