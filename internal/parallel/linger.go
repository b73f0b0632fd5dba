package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// linger is how long a thread polls for more work before it sleeps. Waking it costs about as much, which is also the
// length of a whole loop in the sampling methods.
const linger = 100 * time.Microsecond

var (
	// idle counts the lingering goroutines to which nothing has been promised.
	idle   atomic.Int32
	offers = make(chan func(), 64)
)

// claim takes one off idle, if it is positive.
func claim() bool {
	for n := idle.Load(); n > 0; n = idle.Load() {
		if idle.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// start runs work on another goroutine: one that lingers, or else a new one.
func start(work func()) {
	if claim() {
		offers <- work
		return
	}
	go func() {
		for ; work != nil; work = nextOffer() {
			work()
		}
	}()
}

func nextOffer() func() {
	idle.Add(1)
	if poll(func() bool { return len(offers) > 0 }) {
		select {
		case work := <-offers:
			return work
		default:
		}
	}
	if claim() {
		return nil
	}
	return <-offers // work has been promised
}

// poll reports whether a condition came to hold while it lingered.
func poll(holds func() bool) bool {
	for begun := time.Now(); !holds(); runtime.Gosched() {
		if time.Since(begun) > linger {
			return false
		}
	}
	return true
}
