//go:build e2e

package claude

import (
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/e2e/world"
)

const apiKey = "scripted"

func TestMain(m *testing.M) { world.Main(m) }

// A machine is a world in which Claude Code is set up and guarded.
type machine struct{ *world.World }

func newMachine(t *testing.T) *machine {
	w := &machine{world.New(t)}
	w.WriteJSON(".claude.json", object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{apiKey}},
		"projects":               object{w.Project: object{"hasTrustDialogAccepted": true}},
	})
	w.Run(w.Caveat, "init", "claude")
	return w
}

// answer picks from Claude Code's prompt, which ignores keys for a moment after it appears.
func answer(term *world.Terminal, choice string) {
	term.Await("Do you want to proceed?")
	time.Sleep(time.Second)
	term.Press(choice)
}

// A session is one run of Claude Code whose model the test plays.
type session struct {
	t      testing.TB
	model  *model
	cmd    *exec.Cmd
	output fmt.Stringer
}

// session allows the tools in advance, so that caveat alone stands in a call's way.
func (w *machine) session(args ...string) *session {
	s := &session{t: w.T, model: newModel()}
	server := httptest.NewServer(s.model)
	s.cmd = w.Command(world.Installed(w.T, "CAVEAT_E2E_CLAUDE"), append(args, "--allowedTools", "Bash,Read,Write,Edit,Monitor")...)
	s.cmd.Env = append(s.cmd.Env,
		"ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY="+apiKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// Whatever else the host tries to reach ends at the model too.
		"HTTPS_PROXY="+server.URL, "NO_PROXY=127.0.0.1",
	)
	w.T.Cleanup(func() {
		// The test's context has killed it by now, if it was still running.
		_ = s.cmd.Wait()
		server.Close()
	})
	return s
}

func (w *machine) headless(args ...string) *session {
	s := w.session(append([]string{"-p", "go"}, args...)...)
	output := &world.Screen{}
	s.cmd.Stdout, s.cmd.Stderr, s.output = output, output, output
	world.Must(w.T, s.cmd.Start())
	return s
}

func (w *machine) interactive(mode string) (*session, *world.Terminal) {
	s := w.session("go", "--permission-mode", mode)
	term := world.StartInTerminal(w.T, s.cmd)
	s.output = term
	return s, term
}

// send makes the model call a tool.
func (s *session) send(tool string, input object) {
	s.model.turns <- object{"id": "toolu_" + rand.Text(), "name": tool, "input": input}
}

// result returns what the model is told about its last call.
func (s *session) result() result {
	s.t.Helper()
	select {
	case r := <-s.model.results:
		s.t.Logf("the model reads: %s", r.Content)
		return r
	case <-time.After(world.Patience):
		s.t.Fatalf("the model got no result:\n%s", s.output)
		return result{}
	}
}

func (s *session) call(tool string, input object) result {
	s.t.Helper()
	s.send(tool, input)
	return s.result()
}

func (s *session) bash(command string) result {
	s.t.Helper()
	return s.call("Bash", object{"command": command})
}

// finish ends a headless session.
func (s *session) finish() {
	s.t.Helper()
	s.model.turns <- nil
	if err := s.cmd.Wait(); err != nil {
		s.t.Fatalf("Claude Code: %v\n%s", err, s.output)
	}
}
