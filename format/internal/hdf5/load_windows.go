package hdf5

import (
	"os/exec"

	"golang.org/x/sys/windows"
)

// libraryNames searches PATH alone. Windows would also load a library that lies among the user's data.
func libraryNames() []string {
	if path, err := exec.LookPath("hdf5.dll"); err == nil {
		return []string{path}
	}
	return nil
}

func openLibrary(name string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR|windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
