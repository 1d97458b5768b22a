//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// patience is long enough for Claude Code to start on a busy machine.
const patience = 90 * time.Second

const apiKey = "scripted"

// built is the caveat binary under test, and claudeCode the host.
var built, claudeCode string

func TestMain(m *testing.M) {
	if err := runAll(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runAll(m *testing.M) error {
	var err error
	if claudeCode, err = exec.LookPath(os.Getenv("CAVEAT_E2E_CLAUDE")); err != nil {
		return fmt.Errorf("set CAVEAT_E2E_CLAUDE to the path of Claude Code, as .ci/run does: %w", err)
	}
	dir, err := os.MkdirTemp("", "caveat-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	built = filepath.Join(dir, "caveat")
	if output, err := exec.Command("go", "build", "-o", built, "../cmd/caveat").CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", output, err)
	}
	m.Run()
	return nil
}

// A world is a throw-away home with caveat installed, and a project one commit ahead of its remote.
type world struct {
	t                             *testing.T
	home, project, remote, caveat string
}

func newWorld(t *testing.T) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	home := filepath.Join(root, "home")
	w := &world{
		t: t, home: home, project: filepath.Join(home, "shop"), remote: filepath.Join(root, "shop.git"),
		// The space and the quote test how init writes the hook's command.
		caveat: filepath.Join(home, "dev's tools", "caveat"),
	}
	w.write(".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
	w.write("shop/README.md", "# shop\n")
	w.writeJSON(".claude.json", object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{apiKey}},
		"projects":               object{w.project: object{"hasTrustDialogAccepted": true}},
	})
	for _, args := range [][]string{
		{"init", "--bare", w.remote}, {"init"}, {"add", "."}, {"commit", "-m", "start"},
		{"remote", "add", "origin", w.remote}, {"push", "-u", "origin", "main"}, {"commit", "--allow-empty", "-m", "next"},
	} {
		w.run("git", args...)
	}
	must(t, os.Mkdir(filepath.Dir(w.caveat), 0o700))
	must(t, os.Symlink(built, w.caveat))
	w.run(w.caveat, "init", "claude")
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) write(name, text string) {
	path := filepath.Join(w.home, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) writeJSON(name string, value any) {
	text, err := json.Marshal(value)
	must(w.t, err)
	w.write(name, string(text))
}

func (w *world) exists(name string) bool {
	_, err := os.Stat(filepath.Join(w.home, name))
	return err == nil
}

// command inherits nothing but PATH, so it cannot reach the real user's settings or credentials.
func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir = w.project
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "TMPDIR=" + filepath.Dir(w.home), "SHELL=/bin/bash", "TERM=xterm-256color",
	}
	cmd.WaitDelay = time.Second
	return cmd
}

func (w *world) run(program string, args ...string) string {
	w.t.Helper()
	output, err := w.command(program, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (w *world) pushed() bool {
	return w.run("git", "-C", w.remote, "rev-parse", "main") == w.run("git", "rev-parse", "main")
}

// A session is one run of Claude Code whose model the test plays.
type session struct {
	t      *testing.T
	model  *model
	cmd    *exec.Cmd
	output fmt.Stringer
}

// session allows the tools in advance, so that caveat alone stands in a call's way.
func (w *world) session(args ...string) *session {
	s := &session{t: w.t, model: newModel()}
	server := httptest.NewServer(s.model)
	s.cmd = w.command(claudeCode, append(args, "--allowedTools", "Bash,Read,Write,Edit,Monitor")...)
	s.cmd.Env = append(s.cmd.Env,
		"ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY="+apiKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// Whatever else the host tries to reach ends at the model too.
		"HTTPS_PROXY="+server.URL, "NO_PROXY=127.0.0.1",
	)
	w.t.Cleanup(func() {
		// The test's context has killed it by now, if it was still running.
		_ = s.cmd.Wait()
		server.Close()
	})
	return s
}

func (w *world) headless(args ...string) *session {
	s := w.session(append([]string{"-p", "go"}, args...)...)
	output := &screen{}
	s.cmd.Stdout, s.cmd.Stderr, s.output = output, output, output
	must(w.t, s.cmd.Start())
	return s
}

func (w *world) interactive(mode string) (*session, *terminal) {
	s := w.session("go", "--permission-mode", mode)
	term := startInTerminal(w.t, s.cmd)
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
	case <-time.After(patience):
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
