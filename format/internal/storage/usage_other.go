//go:build !unix

package storage

// Fetched returns 0: the system does not count the bytes fetched for mapped files.
func Fetched() int { return 0 }
