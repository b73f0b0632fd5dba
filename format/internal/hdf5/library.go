// Package hdf5 reads and writes HDF5 files. The system's libhdf5, loaded when it is first needed, handles their
// structure. The entries bypass it where they can, because it works on one thread.
package hdf5

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/tensift/tensift/format/internal/array"
)

// id is libhdf5's hid_t. Zero stands for default properties, and for a whole data space.
type id = int64

var library struct {
	sync.Mutex
	handle  uintptr
	symbols map[string]uintptr
	// Callbacks are never freed, so there is one of each. They report to the session that holds the lock.
	onLink, onError uintptr
	current         *session
}

func load() error {
	names, cause := libraryNames(), "install libhdf5 (libhdf5-dev in Debian, hdf5 in Homebrew and conda) or set TENSIFT_HDF5 to its path"
	chosen := os.Getenv("TENSIFT_HDF5")
	if chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		handle, err := openLibrary(name)
		if err == nil {
			_, err = findSymbol(handle, "H5Dget_chunk_storage_size") // new in 1.10.2
		}
		if err == nil {
			library.handle, library.symbols = handle, map[string]uintptr{}
			library.onLink, library.onError = purego.NewCallback(noteLink), purego.NewCallback(noteError)
			return nil
		}
		if chosen != "" {
			cause = "TENSIFT_HDF5: " + err.Error()
		}
	}
	return errors.New("HDF5 and MAT v7.3 files need libhdf5 1.10.2 or later: " + cause)
}

// session is a series of calls under the library's lock. After an error, calls do nothing.
type session struct {
	err    error
	opened []id
	links  []link
	cause  string
}

// with runs work, and then closes what it opened.
func with(work func(s *session)) error {
	// A chunk holds the lock for less time than a sleeping thread needs to wake.
	for spins := 0; !library.TryLock(); spins++ {
		if spins == 1<<16 {
			library.Lock()
			break
		}
	}
	defer library.Unlock()
	if library.handle == 0 {
		if err := load(); err != nil {
			return err
		}
	}
	runtime.LockOSThread() // the library keeps errors, and the choice not to print them, for each thread
	defer runtime.UnlockOSThread()
	s := new(session)
	library.current = s
	s.call("H5open")
	s.call("H5Eset_auto2", 0, 0, 0)
	work(s)
	err := s.err
	for _, opened := range slices.Backward(s.opened) {
		s.err = nil
		if s.call("H5Idec_ref", opened); err == nil {
			err = s.err
		}
	}
	return err
}

func (s *session) symbol(name string) uintptr {
	address, ok := library.symbols[name]
	if !ok {
		var err error
		if address, err = findSymbol(library.handle, name); err != nil {
			address, err = findSymbol(library.handle, name+"1") // later versions number the first form of a function
		}
		if err != nil {
			s.err = fmt.Errorf("this libhdf5 lacks %s", name)
			return 0
		}
		library.symbols[name] = address
	}
	return address
}

// try calls a function with whole numbers, strings, pointers and slices, and leaves its result to the caller.
func (s *session) try(name string, args ...any) int64 {
	function := s.symbol(name)
	if s.err != nil {
		return -1
	}
	var pinned runtime.Pinner
	defer pinned.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			arg = append([]byte(text), 0)
		}
		switch value := reflect.ValueOf(arg); {
		case value.CanInt():
			words[i] = uintptr(value.Int())
		case value.CanUint():
			words[i] = uintptr(value.Uint())
		default:
			pinned.Pin(value.UnsafePointer())
			words[i] = value.Pointer()
		}
	}
	result, _, _ := purego.SyscallN(function, words...)
	return int64(result)
}

// call is for functions that return a C int, which is negative on failure.
func (s *session) call(name string, args ...any) int {
	return int(s.check(int64(int32(s.try(name, args...)))))
}

// open is for functions that return an identifier.
func (s *session) open(name string, args ...any) id {
	opened := s.check(s.try(name, args...))
	if s.err == nil {
		s.opened = append(s.opened, opened)
	}
	return opened
}

// keep leaves the identifier that was opened last to the caller, who must release it.
func (s *session) keep() {
	if s.err == nil {
		s.opened = s.opened[:len(s.opened)-1]
	}
}

func release(kept id) error { return with(func(s *session) { s.call("H5Idec_ref", kept) }) }

func (s *session) check(result int64) int64 {
	if result < 0 && s.err == nil {
		const fromInnermost = 0
		s.cause = ""
		s.try("H5Ewalk2", 0, fromInnermost, library.onError, 0)
		s.err = fmt.Errorf("libhdf5: %.200s", array.Printable(s.cause))
	}
	return max(result, 0)
}

// global returns one of the library's predefined identifiers.
func (s *session) global(name string) id {
	address := s.symbol(name + "_g")
	if s.err != nil {
		return 0
	}
	return **(**id)(unsafe.Pointer(&address))
}

// errorRecord is H5E_error2_t.
type errorRecord struct {
	_           [3]id
	_           uint32
	_, _        uintptr
	description *byte
}

func noteError(_ uintptr, record *errorRecord, _ uintptr) uintptr {
	if library.current.cause == "" {
		library.current.cause = goString(record.description)
	}
	return 0
}

type link struct {
	name string
	soft bool
}

// noteLink takes the start of an H5L_info_t, which is the link's type.
func noteLink(_ uintptr, name *byte, linkType *int32, _ uintptr) uintptr {
	s := library.current
	if s.links = append(s.links, link{goString(name), *linkType == 1}); len(s.links) > array.MaxArrays {
		return 1
	}
	return 0
}

func goString(text *byte) string {
	length := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(text, length))
}
