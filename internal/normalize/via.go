package normalize

import "github.com/caveat-gate/caveat/internal/normalize/pack"

// NewLibrary returns the packs in userDir and the built-in ones, with the Go code that they name.
func NewLibrary(userDir string) *pack.Library {
	library := pack.NewLibrary(userDir)
	library.Via = via
	return library
}

// via returns the Go code that a pack names with "via" or "prepare", or nil.
func via(name string) pack.Via {
	switch name {
	default:
		return nil
	}
}
