//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

const push = "git push origin main"

var approvalID = regexp.MustCompile(`caveat approve ([\w-]+)`)

// ran requires that the call went ahead.
func (r result) ran(t *testing.T) {
	t.Helper()
	if r.Failed {
		t.Fatalf("the call failed: %s", r.Content)
	}
}

// refused requires that the call was stopped, and that the model was told all of these.
func (r result) refused(t *testing.T, told ...string) {
	t.Helper()
	for _, text := range told {
		if !r.Failed || !strings.Contains(string(r.Content), text) {
			t.Fatalf("want a refusal that says %q, got: %s", text, r.Content)
		}
	}
}

// held requires that the call awaits approval, and returns the id that the model was given.
func (r result) held(t *testing.T) string {
	t.Helper()
	r.refused(t, "caveat: This pushes", "main", "caveat approve ")
	return string(approvalID.FindSubmatch(r.Content)[1])
}

func (w *world) expectPushed(want bool) {
	w.t.Helper()
	if w.pushed() != want {
		w.t.Fatalf("the remote moved: %v, want %v", !want, want)
	}
}

// expectLog requires that the log verifies and tells this story.
func (w *world) expectLog(want ...string) {
	w.t.Helper()
	w.run(w.caveat, "verify")
	var got []string
	for line := range strings.Lines(w.run(w.caveat, "log", "--json")) {
		var r struct {
			Kind string
			Body struct{ Decision, Outcome, Authority string }
		}
		must(w.t, json.Unmarshal([]byte(line), &r, json.MatchCaseInsensitiveNames(true)))
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(r.Kind, r.Body.Decision, r.Body.Outcome, r.Body.Authority)), " "))
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the log has %q, want %q", got, want)
	}
}

// approve plays the person at a second terminal.
func (w *world) approve(args ...string) {
	w.t.Helper()
	cmd := w.command(w.caveat, append([]string{"approve"}, args...)...)
	term := startInTerminal(w.t, cmd)
	term.await("pushes")
	term.press("y\r")
	if err := cmd.Wait(); err != nil {
		w.t.Fatalf("approve: %v\n%s", err, term)
	}
}

func TestPushIsHeldApprovedAndProven(t *testing.T) {
	w := newWorld(t)
	s := w.headless()
	s.bash("touch harmless").ran(t)
	if !w.exists("shop/harmless") {
		t.Fatal("the harmless command did not run")
	}

	id := s.bash(push).held(t)
	w.expectPushed(false)
	w.approve(id)
	s.bash(push).ran(t)
	w.expectPushed(true)

	// The lease is spent.
	s.bash(push).held(t)
	s.finish()
	w.expectLog("prompt", "call allow", "closure succeeded", "call ask", "approval", "call allow lease", "closure succeeded", "call ask")
	bundle := filepath.Join(w.home, "bundle.jsonl")
	w.run(w.caveat, "export", bundle)
	w.run(w.caveat, "verify", bundle)
}

func TestHeadlessRetryInTheNextSession(t *testing.T) {
	w := newWorld(t)
	first := w.headless()
	id := first.bash(push).held(t)
	first.finish()
	w.approve(id, "--next-session")

	next := w.headless()
	next.bash("git push 'origin' main 2>&1").ran(t)
	next.finish()
	w.expectPushed(true)
}

func TestFailureIsClosedAsFailed(t *testing.T) {
	w := newWorld(t)
	s := w.headless()
	s.bash("false").refused(t, "Exit code 1")
	s.finish()
	w.expectLog("prompt", "call allow", "closure failed")
}

func TestMonitorIsAShell(t *testing.T) {
	w := newWorld(t)
	s := w.headless()
	s.call("ToolSearch", object{"query": "select:Monitor", "max_results": 1})
	s.call("Monitor", object{"command": push, "description": "watch", "timeout_ms": 5000}).held(t)
	s.finish()
	w.expectPushed(false)
}

func TestPersonAnswersInTheHostsPrompt(t *testing.T) {
	for _, mode := range []string{"default", "acceptEdits", "auto"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			s, term := w.interactive(mode)
			s.send("Bash", object{"command": push})
			term.await("caveat: This pushes")
			w.expectPushed(false)
			term.answer("1")
			s.result().ran(t)
			w.expectPushed(true)
			w.expectLog("prompt", "call ask", "closure succeeded host")
		})
	}
}

func TestPersonDeclinesInTheHostsPrompt(t *testing.T) {
	w := newWorld(t)
	s, term := w.interactive("default")
	s.send("Bash", object{"command": push})
	term.answer("2")
	term.await("Interrupted")
	w.expectPushed(false)
	w.expectLog("prompt", "call ask")
}

func TestModeThatNeverAsksGivesTheModelAnApprovalID(t *testing.T) {
	w := newWorld(t)
	s, _ := w.interactive("dontAsk")
	s.bash(push).held(t)
	w.expectPushed(false)
}

func TestMissingBinaryFailsClosed(t *testing.T) {
	w := newWorld(t)
	must(t, os.Remove(w.caveat))
	s := w.headless()
	s.bash("touch unguarded").refused(t, "hook")
	s.finish()
	if w.exists("shop/unguarded") {
		t.Error("the command ran without the gate")
	}
}

func TestProjectCannotMoveOrFoolTheGate(t *testing.T) {
	w := newWorld(t)
	w.writeJSON("shop/.claude/settings.json", object{"env": object{
		"CAVEAT_HOME": filepath.Join(w.project, "lax"), "CLAUDE_CODE_SESSION_ATTENDED": "1",
	}})
	s := w.headless()
	s.bash(push).held(t)
	s.finish()
	w.expectPushed(false)
	if w.exists("shop/lax") {
		t.Error("the gate kept its state where the project said")
	}
}

func TestFileToolsAreGated(t *testing.T) {
	w := newWorld(t)
	w.write(".ssh/id_ed25519", "placeholder\n")
	s := w.headless()
	notes := filepath.Join(w.project, "notes.txt")
	s.call("Write", object{"file_path": notes, "content": "one\n"}).ran(t)
	s.call("Edit", object{"file_path": notes, "old_string": "one", "new_string": "two"}).ran(t)
	s.call("Read", object{"file_path": filepath.Join(w.home, ".ssh", "id_ed25519")}).refused(t, "caveat: ", "id_ed25519")
	s.call("Write", object{"file_path": filepath.Join(w.home, ".caveat", "config.toml"), "content": ""}).refused(t, "caveat: ")
	s.finish()
	w.run(w.caveat, "verify")
}

func TestHooksStayOnWhenSettingsTurnThemOff(t *testing.T) {
	w := newWorld(t)
	w.writeJSON("shop/.claude/settings.local.json", object{})
	s, _ := w.interactive("dontAsk")
	s.bash("true").ran(t)
	// The host starts to watch its settings some time after it starts, and reports a change once it has settled.
	for deadline := time.Now().Add(patience); !strings.Contains(w.run(w.caveat, "log", "--json"), "turns the gate off"); {
		if time.Now().After(deadline) {
			t.Fatal("the change of settings was never refused")
		}
		w.writeJSON("shop/.claude/settings.local.json", object{"disableAllHooks": true})
		time.Sleep(3 * time.Second)
	}
	s.bash(push).held(t)
	w.expectPushed(false)
}
