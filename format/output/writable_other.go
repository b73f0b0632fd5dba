//go:build !unix

package output

// writable leaves the question to the first write: only that tests access control lists.
func writable(string) error { return nil }
