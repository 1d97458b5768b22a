package files

import (
	"path/filepath"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// MakeDir records that the call makes a directory. Content is a hole for what it will hold,
// as when an archive is unpacked or a repository cloned, or else "".
func MakeDir(c *call.Call, path, content string) {
	located, where := locate(c, path)
	if where != here {
		routine("").record(c, "make_directory", "makes", located)
		return
	}
	target := resolve(c, located)
	exists := c.Facts.IsDir(target)
	found := guarded(c, target)
	switch {
	case content != "" && (target == "/" || configuresSystem(target)):
		found = harm(action.InfrastructureChange, "which is part of the system")
	case content != "" && (target == home(c) || c.Facts.Role(target) == workspace.Credential):
		found = harm(action.PolicyDegradation, "where they could replace settings and keys", action.Tampering)
	case content == "" && !found.has(action.OwnGate) || !found.harmful():
		found = writing(c, filepath.Join(target, "file"), Touch, "")
		if found.harmful() {
			found = routine("")
		}
	}
	verb := "makes"
	if content != "" {
		verb = "puts files in"
	}
	found.record(c, "make_directory", verb, target)
	if !exists && word.Literal(target) {
		markMade(c, target)
	}
	if _, pending := c.Expected(target); content != "" || !exists && !pending {
		c.Expect(target, call.Pending{Dir: true, Content: content})
	}
	for dir := filepath.Dir(target); len(dir) > 1 && !IsDir(c, dir); dir = filepath.Dir(dir) {
		c.Expect(dir, call.Pending{Dir: true})
	}
}
