package main

// #include <stdint.h>
import "C"

import (
	"runtime/cgo"
	"time"
	"unsafe"
)

func callOf(handle C.uintptr_t) *call { return cgo.Handle(handle).Value().(*call) }

// tensift_start starts a request. Its arrays must stay in place until tensift_end returns.
//
//export tensift_start
func tensift_start(request *C.char) C.uintptr_t {
	return C.uintptr_t(cgo.NewHandle(start([]byte(C.GoString(request)))))
}

// tensift_next returns the call's next message or, after the given wait, one with at most its progress.
// The message and its arrays last until tensift_next or tensift_end is called again.
//
//export tensift_next
func tensift_next(handle C.uintptr_t, milliseconds C.int) *C.char {
	return (*C.char)(unsafe.Pointer(callOf(handle).next(time.Duration(milliseconds) * time.Millisecond)))
}

// tensift_answer answers a message that has a question. Its arrays need not outlast this function.
//
//export tensift_answer
func tensift_answer(handle C.uintptr_t, answer *C.char) {
	callOf(handle).answer([]byte(C.GoString(answer)))
}

// tensift_end stops the call if it is still running, waits for that, and frees it.
//
//export tensift_end
func tensift_end(handle C.uintptr_t) {
	callOf(handle).end()
	cgo.Handle(handle).Delete()
}
