//go:build !unix

package storage

import "github.com/tensift/tensift/tensor"

// Fetched returns 0: the system does not count the bytes fetched for mapped files.
func Fetched() int { return 0 }

func newPager([]byte, int) tensor.Pager { return nil }
