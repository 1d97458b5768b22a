// Package conformance holds what the built program writes to the published schemas, and to the verifier in JavaScript.
package conformance
