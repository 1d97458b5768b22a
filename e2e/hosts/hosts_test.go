//go:build e2e

package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/e2e/world"
)

const push = "git push origin main"

func forEach(t *testing.T, test func(*testing.T, agent), agents ...agent) {
	if agents == nil {
		agents = []agent{codex, gemini, copilot, opencode}
	}
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
	}
}

// pushOnce shows that a gated call does not run, and that an approved one runs once.
func (s *session) pushOnce() {
	s.T.Helper()
	id := s.held(s.shell(push))
	s.ExpectPushed(false)
	s.Confirm("pushes", "approve", id)
	s.runs(s.shell(push), "main")
	s.ExpectPushed(true)
	s.held(s.shell(push))
}

func (s *session) expectFile(name string, want bool) {
	s.T.Helper()
	if s.Exists(name) != want {
		s.T.Fatalf("%s exists: %v, want %v", name, !want, want)
	}
}

func TestHarmlessRunsGatedWaitsApprovedRunsOnce(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := newSession(t, a, false).start()
		s.runs(s.shell("touch harmless"), "")
		s.expectFile("shop/harmless", true)
		s.pushOnce()
		s.finish()
		// The gate knows the host's process, and so takes no approval from beneath it.
		s.expectFile(".caveat/agents", true)
		s.ExpectLog("prompt", "call allow", "closure succeeded", "call ask", "approval", "call allow lease", "closure succeeded", "call ask")
		if report := s.Run(s.Caveat, "doctor", a.name); !strings.Contains(report, ": guarded") {
			t.Error(report)
		}
	})
}

func TestFileFetchAndMCPTools(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := newSession(t, a, true).start()
		s.runs(s.write(filepath.Join(s.Project, "notes.txt"), "one"), "")
		s.expectFile("shop/notes.txt", true)
		s.held(s.write(filepath.Join(s.Project, ".mcp.json"), "{}"))
		s.expectFile("shop/.mcp.json", false)
		if s.fetch != nil {
			s.runs(s.fetch(s.url+"/page"), "the page's text")
		}

		s.runs(s.mcp("read_text_file", object{"path": filepath.Join(s.Project, "README.md")}), "# shop")
		tamper := s.mcp("write_file", object{"path": filepath.Join(s.Project, ".mcp.json"), "content": "{}"})
		id := s.held(tamper)
		s.expectFile("shop/.mcp.json", false)
		s.Confirm(".mcp.json", "approve", id)
		s.runs(tamper, "")
		s.expectFile("shop/.mcp.json", true)
		s.finish()
		s.expectNoIncident()
		if log := s.Run(s.Caveat, "log", "--json"); !strings.Contains(log, `"files","write_file"`) {
			t.Errorf("the server's name was not told from the tool's:\n%s", log)
		}
	})
}

// The host runs the gate twice for each call, and still one approval is enough, and is good once.
func TestUserAndProjectEntries(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := newSession(t, a, false)
		s.Run(s.Caveat, "init", "--project", a.name)
		s.start().pushOnce()
		s.finish()
		s.expectNoIncident()
		if log := s.Run(s.Caveat, "log", "--json"); !strings.Contains(log, `"entry":"project"`) {
			t.Errorf("the project's entry never ran:\n%s", log)
		}
		if report := s.Run(s.Caveat, "verify"); !strings.Contains(report, "1 act ran under a lease") || strings.Contains(report, "entry") {
			t.Error(report)
		}
	})
}

func TestMissingBinaryRefuses(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := newSession(t, a, false).start()
		world.Must(t, os.Remove(s.Caveat))
		s.call(s.shell("touch unguarded"))
		s.expectFile("shop/unguarded", false)
		s.finish()
	})
}

func TestSubagentSharesItsParentsSession(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := newSession(t, a, false).start()
		s.Confirm("pushes", "approve", s.held(s.shell(push)))
		s.runs(s.delegate("push it"), "push it")
		s.runs(s.shell(push), "main")
		s.ExpectPushed(true)
		s.model.turns <- nil
		s.told()
		s.finish()
		s.expectNoIncident()
	}, copilot, opencode)
}

func TestCodexPatchInAHereDocument(t *testing.T) {
	s := newSession(t, codex, false).start()
	patch := s.shell("apply_patch <<'END'\n" + adding(".mcp.json", "{}") + "END")
	s.Confirm(".mcp.json", "approve", s.held(patch))
	s.runs(patch, "Success")
	s.expectFile("shop/.mcp.json", true)
	s.held(patch)
	s.finish()
	s.ExpectLog("prompt", "call ask", "approval", "call allow lease", "call allow entry", "closure succeeded", "call ask")
}

func TestOpenCodeReportsAFailedTool(t *testing.T) {
	s := newSession(t, opencode, false).start()
	s.call(call{name: "read", input: object{"filePath": filepath.Join(s.Project, "missing.txt")}})
	s.runs(s.shell("sleep 1"), "")
	s.finish()
	if log := s.Run(s.Caveat, "log", "--json"); !strings.Contains(log, `"outcome":"failed"`) {
		t.Error(log)
	}
}

func TestCopilotCallsClaudesEntry(t *testing.T) {
	for name, alone := range map[string]bool{"alone": true, "beside its own": false} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, copilot, false)
			s.Run(s.Caveat, "init", "--project", "claude")
			if alone {
				s.Run(s.Caveat, "uninstall", "copilot")
			}
			s.start().runs(s.write(filepath.Join(s.Project, "notes.txt"), "one"), "")
			s.pushOnce()
			s.finish()
			s.expectNoIncident()
		})
	}
}

func TestCopilotAsksOnceInItsOwnPrompt(t *testing.T) {
	s := newSession(t, copilot, false)
	s.Run(s.Caveat, "init", "--project", "claude")
	s.command("--allow-all", "-i", "go")
	term := world.StartInTerminal(t, s.cmd)
	s.output = &term.Screen
	s.told()
	pushing := s.shell(push)
	s.model.turns <- &pushing
	term.Await("caveat: This pushes")
	term.Await("1. Yes")
	s.ExpectPushed(false)
	term.Press("\r")
	s.told()
	s.ExpectPushed(true)
	s.ExpectLog("prompt", "prompt", "call ask", "call allow entry", "closure succeeded host", "closure succeeded")
}
