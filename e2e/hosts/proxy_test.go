//go:build e2e

package hosts

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/e2e/world"
)

// The hook calls the server "files", and the proxy has another name for it.
func TestOneApprovalPassesTheHookAndTheProxy(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := newSession(t, a, false)
		a.prepare(s.World, s.url, []string{s.Caveat, "mcp", "--", world.Installed(t, "CAVEAT_E2E_FILES"), s.Project})
		s.Run(s.Caveat, "init", a.name)
		tamper := s.start().mcp("write_file", object{"path": filepath.Join(s.Project, ".mcp.json"), "content": "{}"})
		s.Confirm(".mcp.json", "approve", s.held(tamper))
		s.runs(tamper, "")
		s.expectFile("shop/.mcp.json", true)
		s.finish()
		s.expectNoIncident()
		if log := s.Run(s.Caveat, "log", "--json"); strings.Count(log, `"authority":"hook"`) != 1 {
			t.Errorf("the proxy should have passed one call on the hook's authority:\n%s", log)
		}
	})
}
