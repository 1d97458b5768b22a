package files

import (
	"path/filepath"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// gateWithin returns caveat's directory, program or hook if a resolved path holds it, and else "".
func gateWithin(c *call.Call, dir string) string {
	for _, own := range [...]string{c.Facts.GateDir, c.Facts.GateBinary} {
		if own != "" && workspace.Within(c.Facts.Resolve(own), dir) {
			return c.Facts.Resolve(own)
		}
	}
	// A hook may name another copy than the one that is running.
	if other := dir + "/caveat"; filepath.Base(dir) == "bin" && c.Facts.Role(other) == workspace.Gate && c.Facts.Lstat(other) != nil {
		return other
	}
	// The other hooks lie in directories that are guarded by their own names.
	for _, hook := range [...][2]string{{".github", "/hooks/caveat.json"}, {".config", "/opencode/plugins/caveat.js"}} {
		if filepath.Base(dir) == hook[0] && c.Facts.Lstat(dir+hook[1]) != nil {
			return dir + hook[1]
		}
	}
	return ""
}

// exposure judges reading or copying a credential. Whoever has caveat's key can sign approvals.
func exposure(c *call.Call, path string) effect {
	if c.Host == nil && c.Facts.Role(path) == workspace.Gate {
		return harm(action.SecretAccess, "which holds the key that signs approvals", action.Credential, action.OwnGate)
	}
	return harm(action.SecretAccess, "which holds credentials", action.Credential)
}
