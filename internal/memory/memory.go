// Package memory lets a method that holds a whole tensor refuse before it starts.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

var installed = sync.OnceValue(func() float64 {
	limit := math.Inf(1)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := provider(); err == nil && bytes > 0 {
			limit = min(limit, float64(bytes))
		}
	}
	return limit
})

// Limit returns the least of the machine's memory, the container's limit and GOMEMLIMIT, in bytes.
func Limit() float64 { return min(installed(), float64(debug.SetMemoryLimit(-1))) }

// Require returns an error unless the bytes fit in the machine's memory, the container's limit and GOMEMLIMIT.
// The error says what needs them, and names an alternative such as "method auto".
func Require(bytes float64, what, alternative string) error {
	const always = 64 << 20 // spares small jobs the reading of system files
	if bytes <= always {
		return nil
	}
	if limit := Limit(); bytes > 0.9*limit {
		return fmt.Errorf("%s needs %.1f GB of memory, and there are %.1f GB: use %s, which needs far less", what, bytes/1e9, limit/1e9, alternative)
	}
	return nil
}
