// Package fault turns a bad read of mapped memory into an error.
package fault

import (
	"errors"
	"runtime/debug"
)

// ErrMapped reports that mapped pages could no longer be read.
var ErrMapped = errors.New("the input file shrank or became unreadable while it was being read")

// Guard runs work on this goroutine and returns ErrMapped if it touches a page that is gone.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrMapped
		default:
			panic(cause)
		}
	}()
	return work()
}
