// Command libtensift is the C interface that the Python package loads:
//
//	go build -buildmode=c-shared -o libtensift.so ./cmd/libtensift
//
// A host starts a call with a JSON request, takes its messages until one has a result or an error, and ends it.
// Arrays cross by address, without a copy. Go never calls the host and keeps nothing between calls.
// exports.go has the four functions, and operations.go the requests.
package main

func main() {}
