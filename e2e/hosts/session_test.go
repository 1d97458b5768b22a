//go:build e2e

package hosts

import (
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// A session is one run of a host whose model the test plays.
type session struct {
	*world.World
	agent
	model  *model
	url    string
	env    []string
	cmd    *exec.Cmd
	output *world.Screen
}

// newSession wires the host as a user would, and does not start it yet.
func newSession(t *testing.T, a agent, withServer bool) *session {
	s := &session{World: world.New(t), agent: a, model: &model{turns: make(chan *call, 1), told: make(chan string, 1)}}
	served := httptest.NewServer(s.model)
	t.Cleanup(served.Close)
	var server []string
	if withServer {
		server = []string{world.Installed(t, "CAVEAT_E2E_FILES"), s.Project}
	}
	// Whatever else the host tries to reach ends at the model too.
	s.url, s.env = served.URL, append(a.prepare(s.World, served.URL, server), "HTTPS_PROXY="+served.URL, "NO_PROXY=127.0.0.1,localhost")
	s.Run(s.Caveat, "init", a.name)
	return s
}

func (s *session) command(args ...string) {
	if s.name == codex.name {
		s.trustCodexHooks()
	}
	s.cmd = s.Command(s.program(s.World), args...)
	s.cmd.Env = append(s.cmd.Env, s.env...)
	// Each host starts its real program as a child, so the whole group must end with the test.
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.cmd.Cancel = func() error { return syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) }
	// The test's context has killed it by then, if it was still running.
	s.T.Cleanup(func() { _ = s.cmd.Wait() })
}

// start runs the host with nobody there, until the model has the prompt.
func (s *session) start() *session {
	s.command(s.args...)
	s.output = &world.Screen{}
	s.cmd.Stdout, s.cmd.Stderr = s.output, s.output
	world.Must(s.T, s.cmd.Start())
	s.told()
	return s
}

// told returns what the model reads next.
func (s *session) told() string {
	s.T.Helper()
	select {
	case text := <-s.model.told:
		s.T.Logf("the model reads: %.600s", text)
		return text
	case <-time.After(world.Patience):
		s.T.Fatalf("the model was told nothing:\n%s", s.output)
		return ""
	}
}

func (s *session) call(c call) string {
	s.T.Helper()
	s.model.turns <- &c
	return s.told()
}

// runs requires that the gate lets a call through, and that the model then reads shown.
func (s *session) runs(c call, shown string) {
	s.T.Helper()
	if told := s.call(c); strings.Contains(told, "caveat: ") || !strings.Contains(told, shown) {
		s.T.Fatalf("want %q, got: %s", shown, told)
	}
}

var approvalID = regexp.MustCompile(`caveat: This .*caveat approve (\w+)`)

// held requires that a call awaits approval, and returns the id that the model was given.
func (s *session) held(c call) string {
	s.T.Helper()
	told := s.call(c)
	found := approvalID.FindStringSubmatch(told)
	if found == nil {
		s.T.Fatalf("want a refusal with an approval id, got: %s", told)
	}
	return found[1]
}

func (s *session) finish() {
	s.T.Helper()
	s.model.turns <- nil
	if err := s.cmd.Wait(); err != nil {
		s.T.Fatalf("%s: %v\n%s", s.name, err, s.output)
	}
}

// expectNoIncident requires a log that verifies, and in which every result has met its call.
func (s *session) expectNoIncident() {
	s.T.Helper()
	s.Run(s.Caveat, "verify")
	if log := s.Run(s.Caveat, "log", "--json"); strings.Contains(log, `"incident"`) {
		s.T.Fatalf("there was an incident:\n%s", s.Run(s.Caveat, "log"))
	}
}
