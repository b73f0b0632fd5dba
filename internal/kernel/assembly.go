//go:build !purego

package kernel

const assembly = true

// laneMasks is where the AVX2 kernels load the mask for a partial vector.
var laneMasks = [16]int32{-1, -1, -1, -1, -1, -1, -1, -1} //nolint:unused // read from assembly
