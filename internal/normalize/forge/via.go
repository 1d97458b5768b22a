// Package forge works out which repository gh and its kin act on, and what their API calls send.
package forge

import "github.com/caveat-gate/caveat/internal/normalize/pack"

// Via returns the code that a pack names, or nil.
func Via(name string) pack.Via {
	switch name {
	case "forge":
		return resolve
	case "forge_api":
		return api
	case "forge_tool":
		return toolRepository
	case "forge_alias":
		return alias
	case "forge_set_alias":
		return setAlias
	}
	return nil
}
