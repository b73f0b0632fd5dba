package tensift

import "github.com/tensift/tensift/internal/kernel"

// Version is the version of the library and its front ends.
const Version = "0.1.0"

// Kernels names the instruction set in use: "avx512", "avx2" or "portable".
func Kernels() string { return kernel.Active().String() }
