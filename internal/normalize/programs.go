// Package normalize turns an event into an act: what it does, whatever its spelling.
package normalize

import "github.com/caveat-gate/caveat/internal/normalize/call"

// coded returns the handler of a program that has logic of its own, or nil if packs describe it.
func coded(name string) call.Handler {
	switch name {
	default:
		return nil
	}
}
