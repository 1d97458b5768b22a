//go:build e2e

package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/e2e/world"
)

// installed returns a world whose caveat is the one that the suite installed that way.
func installed(t *testing.T, way string) *world.World {
	world.Built = filepath.Join(world.Installed(t, "CAVEAT_E2E_INSTALLED"), map[string]string{
		"package": "package/usr/bin/caveat", "archive": "archive/caveat", "source": "source/caveat",
	}[way])
	return world.New(t)
}

// hook runs the command that init wrote into Claude Code's settings, as Claude Code does before a shell command.
func hook(w *world.World, command string) string {
	w.T.Helper()
	var settings struct {
		Hooks struct {
			PreToolUse []struct{ Hooks []struct{ Command string } }
		}
	}
	text, err := os.ReadFile(filepath.Join(w.Home, ".claude", "settings.json"))
	world.Must(w.T, err)
	world.Must(w.T, json.Unmarshal(text, &settings, json.MatchCaseInsensitiveNames(true)))
	event, err := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": "first", "cwd": w.Project, "permission_mode": "default",
		"tool_name": "Bash", "tool_input": map[string]string{"command": command},
	})
	world.Must(w.T, err)

	cmd := w.Command("sh", "-c", settings.Hooks.PreToolUse[0].Hooks[0].Command)
	cmd.Env = append(cmd.Env, "CLAUDE_CODE_SESSION_ATTENDED=0")
	cmd.Stdin = strings.NewReader(string(event))
	answer, err := cmd.CombinedOutput()
	if err != nil {
		w.T.Fatalf("the hook: %v\n%s", err, answer)
	}
	return string(answer)
}

func TestInitAndAHeldPush(t *testing.T) {
	const push = "git push origin main"
	held := regexp.MustCompile(`"permissionDecision":"deny".*This pushes.*caveat approve ([\w-]+)`)
	for _, way := range []string{"package", "archive", "source"} {
		t.Run(way, func(t *testing.T) {
			w := installed(t, way)
			w.Run(w.Caveat, "init", "claude")
			if answer := hook(w, "git status"); answer != "" {
				t.Fatalf("a harmless command got %s", answer)
			}
			answer := hook(w, push)
			id := held.FindStringSubmatch(answer)
			if id == nil {
				t.Fatalf("the push was not held: %s", answer)
			}
			w.Confirm("pushes", "approve", id[1])
			if answer := hook(w, push); strings.Contains(answer, `"deny"`) {
				t.Fatalf("the approved push got %s", answer)
			}
			w.ExpectLog("call allow", "call ask", "approval", "call allow lease")
		})
	}
}

func TestEveryWayHasTheCommitsVersion(t *testing.T) {
	source := installed(t, "source")
	want := source.Run(source.Caveat, "version")
	if !strings.HasPrefix(want, "caveat version v") || strings.Contains(want, "dirty") {
		t.Fatalf("a clean clone gives %q", want)
	}
	for _, way := range []string{"package", "archive"} {
		w := installed(t, way)
		if got := w.Run(w.Caveat, "--version"); got != want {
			t.Errorf("the %s gives %q, want %q", way, got, want)
		}
	}
}

func TestManPagesAndCompletions(t *testing.T) {
	root, w := world.Installed(t, "CAVEAT_E2E_INSTALLED"), installed(t, "package")
	for _, dir := range []string{"package/usr/share/man", "archive/man"} {
		if page := w.Run("man", "-M", filepath.Join(root, dir), "caveat-init"); !strings.Contains(page, "--project") {
			t.Errorf("the page of init in %s is:\n%s", dir, page)
		}
	}
	for shell, files := range map[string][]string{
		"bash": {"package/usr/share/bash-completion/completions/caveat", "archive/completions/caveat.bash"},
		"zsh":  {"package/usr/share/zsh/vendor-completions/_caveat", "archive/completions/_caveat"},
		"fish": {"package/usr/share/fish/vendor_completions.d/caveat.fish", "archive/completions/caveat.fish"},
	} {
		for _, file := range files {
			if w.Run("cat", filepath.Join(root, file)) != w.Run(w.Caveat, "completion", shell) {
				t.Errorf("%s is not the completion for %s", file, shell)
			}
		}
	}
}
