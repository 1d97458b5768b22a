package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/adapter/host"
)

func TestTrustInAnOlderEntryIsNotTrust(t *testing.T) {
	t.Setenv("CODEX_HOME", "")
	place := host.Place{Home: t.TempDir()}
	w := host.Wiring{Host: Host(), Level: host.Project, Binary: "/usr/bin/caveat", Dir: "/home/dev/.caveat", Home: "/home/dev"}
	w.Settings = w.Host.File(host.User, place)
	before := func() string {
		if _, err := w.Host.Settings.Format.Install(w); err != nil {
			t.Fatal(err)
		}
		return pending(w, place)[0]
	}
	if said := before(); !strings.Contains(said, "PreToolUse hook is not trusted yet") {
		t.Error(said)
	}
	// Codex 0.177.4 gives the entry this hash.
	state := fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", w.Settings+":pre_tool_use:0:0", "sha256:95dba785c7c2d8e7b5b644fb64165884af36b79444e8e4e02400e53034836919")
	if err := os.WriteFile(filepath.Join(place.Home, ".codex", "config.toml"), []byte(state), 0o600); err != nil {
		t.Fatal(err)
	}
	if said := before(); strings.Contains(said, "PreToolUse") {
		t.Error(said)
	}
	w.Quiet = true
	if said := before(); !strings.Contains(said, "PreToolUse hook has changed") {
		t.Error(said)
	}
}
