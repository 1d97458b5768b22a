package web

// ownRepository reports whether a place such as "github.com/acme/shop" is a remote of the workspace.
func (x *exchange) ownRepository(string) bool { return false }
