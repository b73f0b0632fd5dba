// Package kernel holds the inner loops, each in portable Go and, on x86-64, for AVX2 and AVX-512.
//
// A kernel is a table of versions, indexed by Level. Its file sets the portable version and states the contract;
// the generated files set the others. The build tag purego leaves them out.
package kernel

import (
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C gen .

// Level is an instruction set.
type Level int

// The instruction sets, from the narrowest.
const (
	Portable Level = iota
	AVX2
	AVX512
	levels
)

var levelNames = []string{"portable", "avx2", "avx512"}

func (l Level) String() string { return levelNames[l] }

// versions holds one kernel for each level.
type versions[F any] [levels]F

var level = widest()

// widest returns the best level that the processor has and the environment variable TENSIFT_KERNEL allows.
func widest() Level {
	best, x86 := Portable, &cpu.X86
	if assembly && runtime.GOARCH == "amd64" && x86.HasAVX2 && x86.HasFMA && x86.HasBMI2 {
		best = AVX2
		if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasAVX512BW {
			best = AVX512
		}
	}
	if allowed := slices.Index(levelNames, os.Getenv("TENSIFT_KERNEL")); allowed >= 0 {
		return min(best, Level(allowed))
	}
	return best
}

// Active returns the level in use.
func Active() Level { return level }

// Lanes returns how many float64 values one instruction works on.
func Lanes() int { return [levels]int{1, 4, 8}[level] }

// EachLevel runs test at every level that this machine has. It is for tests, and nothing else may run meanwhile.
func EachLevel(test func(Level)) {
	best := level
	defer func() { level = best }()
	for level = Portable; level <= best; level++ {
		test(level)
	}
}
