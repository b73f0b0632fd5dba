//go:build !windows

package hdf5

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/ebitengine/purego"
)

func libraryNames() []string {
	names := []string{"libhdf5_serial.so", "libhdf5.so"}
	if runtime.GOOS == "darwin" {
		names = []string{"/opt/homebrew/lib/libhdf5.dylib", "/usr/local/lib/libhdf5.dylib"}
	} else {
		for _, version := range []string{"320", "310", "200", "103"} {
			names = append(names, "libhdf5_serial.so."+version, "libhdf5.so."+version)
		}
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		names = append(names, filepath.Join(conda, "lib", filepath.Base(names[1])))
	}
	return names
}

func openLibrary(name string) (uintptr, error) {
	return purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }
