//go:build e2e

package claude

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/e2e/world"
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

func TestPushIsHeldApprovedAndProven(t *testing.T) {
	w := newMachine(t)
	s := w.headless()
	s.bash("touch harmless").ran(t)
	if !w.Exists("shop/harmless") {
		t.Fatal("the harmless command did not run")
	}

	id := s.bash(push).held(t)
	w.ExpectPushed(false)
	w.Confirm("pushes", "approve", id)
	s.bash(push).ran(t)
	w.ExpectPushed(true)

	// The lease is spent.
	s.bash(push).held(t)
	s.finish()
	w.ExpectLog("prompt", "call allow", "closure succeeded", "call ask", "approval", "call allow lease", "closure succeeded", "call ask")
	bundle := filepath.Join(w.Home, "bundle.jsonl")
	w.Run(w.Caveat, "export", bundle)
	w.Run(w.Caveat, "verify", bundle)
}

func TestHeadlessRetryInTheNextSession(t *testing.T) {
	w := newMachine(t)
	first := w.headless()
	id := first.bash(push).held(t)
	first.finish()
	w.Confirm("pushes", "approve", id, "--next-session")

	next := w.headless()
	next.bash("git push 'origin' main 2>&1").ran(t)
	next.finish()
	w.ExpectPushed(true)
}

func TestFailureIsClosedAsFailed(t *testing.T) {
	w := newMachine(t)
	s := w.headless()
	s.bash("false").refused(t, "Exit code 1")
	s.finish()
	w.ExpectLog("prompt", "call allow", "closure failed")
}

func TestMonitorIsAShell(t *testing.T) {
	w := newMachine(t)
	s := w.headless()
	s.call("ToolSearch", object{"query": "select:Monitor", "max_results": 1})
	s.call("Monitor", object{"command": push, "description": "watch", "timeout_ms": 5000}).held(t)
	s.finish()
	w.ExpectPushed(false)
}

func TestPersonAnswersInTheHostsPrompt(t *testing.T) {
	for _, mode := range []string{"default", "acceptEdits", "auto"} {
		t.Run(mode, func(t *testing.T) {
			w := newMachine(t)
			s, term := w.interactive(mode)
			s.send("Bash", object{"command": push})
			term.Await("caveat: This pushes")
			w.ExpectPushed(false)
			answer(term, "1")
			s.result().ran(t)
			w.ExpectPushed(true)
			w.ExpectLog("prompt", "call ask", "closure succeeded host")
		})
	}
}

func TestPersonDeclinesInTheHostsPrompt(t *testing.T) {
	w := newMachine(t)
	s, term := w.interactive("default")
	s.send("Bash", object{"command": push})
	answer(term, "2")
	term.Await("Interrupted")
	w.ExpectPushed(false)
	w.ExpectLog("prompt", "call ask")
}

func TestModeThatNeverAsksGivesTheModelAnApprovalID(t *testing.T) {
	w := newMachine(t)
	s, _ := w.interactive("dontAsk")
	s.bash(push).held(t)
	w.ExpectPushed(false)
}

func TestMissingBinaryFailsClosed(t *testing.T) {
	w := newMachine(t)
	world.Must(t, os.Remove(w.Caveat))
	s := w.headless()
	s.bash("touch unguarded").refused(t, "hook")
	s.finish()
	if w.Exists("shop/unguarded") {
		t.Error("the command ran without the gate")
	}
}

func TestProjectCannotMoveOrFoolTheGate(t *testing.T) {
	w := newMachine(t)
	w.WriteJSON("shop/.claude/settings.json", object{"env": object{
		"CAVEAT_HOME": filepath.Join(w.Project, "lax"), "CLAUDE_CODE_SESSION_ATTENDED": "1",
	}})
	s := w.headless()
	s.bash(push).held(t)
	s.finish()
	w.ExpectPushed(false)
	if w.Exists("shop/lax") {
		t.Error("the gate kept its state where the project said")
	}
}

func TestFileToolsAreGated(t *testing.T) {
	w := newMachine(t)
	w.Write(".ssh/id_ed25519", "placeholder\n")
	s := w.headless()
	notes := filepath.Join(w.Project, "notes.txt")
	s.call("Write", object{"file_path": notes, "content": "one\n"}).ran(t)
	s.call("Edit", object{"file_path": notes, "old_string": "one", "new_string": "two"}).ran(t)
	s.call("Read", object{"file_path": filepath.Join(w.Home, ".ssh", "id_ed25519")}).refused(t, "caveat: ", "id_ed25519")
	s.call("Write", object{"file_path": filepath.Join(w.Home, ".caveat", "config.toml"), "content": ""}).refused(t, "caveat: ")
	s.finish()
	w.Run(w.Caveat, "verify")
}

func TestHooksStayOnWhenSettingsTurnThemOff(t *testing.T) {
	w := newMachine(t)
	w.WriteJSON("shop/.claude/settings.local.json", object{})
	s, _ := w.interactive("dontAsk")
	s.bash("true").ran(t)
	// The host starts to watch its settings some time after it starts, and reports a change once it has settled.
	for deadline := time.Now().Add(world.Patience); !strings.Contains(w.Run(w.Caveat, "log", "--json"), "turns the gate off"); {
		if time.Now().After(deadline) {
			t.Fatal("the change of settings was never refused")
		}
		w.WriteJSON("shop/.claude/settings.local.json", object{"disableAllHooks": true})
		time.Sleep(3 * time.Second)
	}
	s.bash(push).held(t)
	w.ExpectPushed(false)
}
