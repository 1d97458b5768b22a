// Package conformance holds what an outsider needs to check caveat's receipts without caveat: a verifier
// in JavaScript, test vectors and JSON Schemas. Its tests hold the Go code to the last two.
//
// To write the vectors again from testdata/stories.txt:
//
//	go test ./conformance -update
package conformance
