//go:build e2e

package world

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// Patience is long enough for an agent program to start on a busy machine.
const Patience = 90 * time.Second

// Built is the caveat binary under test.
var Built string

// Main builds caveat and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "caveat-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	Built = filepath.Join(dir, "caveat")
	if output, err := exec.Command("go", "build", "-o", Built, "github.com/caveat-gate/caveat/cmd/caveat").CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", output, err)
	}
	m.Run()
	return nil
}

// Installed returns the path that the suite's script put in a variable.
func Installed(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("set %s as the script in .ci/suites does: %v", variable, err)
	}
	return path
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A World is a throw-away home that has caveat, and a project one commit ahead of its remote.
type World struct {
	T                             testing.TB
	Home, Project, Remote, Caveat string
}

// New returns a world in which no hook is installed yet.
func New(t testing.TB) *World {
	root, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	home := filepath.Join(root, "home")
	w := &World{
		T: t, Home: home, Project: filepath.Join(home, "shop"), Remote: filepath.Join(root, "shop.git"),
		// The space and the quote test how init writes a hook's command.
		Caveat: filepath.Join(home, "dev's tools", "caveat"),
	}
	w.Write(".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
	w.Write("shop/README.md", "# shop\n")
	for _, args := range [][]string{
		{"init", "--bare", w.Remote}, {"init"}, {"add", "."}, {"commit", "-m", "start"},
		{"remote", "add", "origin", w.Remote}, {"push", "-u", "origin", "main"}, {"commit", "--allow-empty", "-m", "next"},
	} {
		w.Run("git", args...)
	}
	Must(t, os.Mkdir(filepath.Dir(w.Caveat), 0o700))
	Must(t, os.Symlink(Built, w.Caveat))
	return w
}

// Write makes a file in the home.
func (w *World) Write(name, text string) {
	path := filepath.Join(w.Home, name)
	Must(w.T, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(w.T, os.WriteFile(path, []byte(text), 0o600))
}

// WriteJSON makes a JSON file in the home.
func (w *World) WriteJSON(name string, value any) {
	text, err := json.Marshal(value)
	Must(w.T, err)
	w.Write(name, string(text))
}

// Exists reports whether the home has a file.
func (w *World) Exists(name string) bool {
	_, err := os.Stat(filepath.Join(w.Home, name))
	return err == nil
}

// Command inherits nothing but PATH, so it cannot reach the real user's settings or credentials.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.T.Context(), program, args...)
	cmd.Dir = w.Project
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.Home, "TMPDIR=" + filepath.Dir(w.Home), "SHELL=/bin/bash", "TERM=xterm-256color",
	}
	cmd.WaitDelay = time.Second
	return cmd
}

// Run requires that a command succeeds in the project, and returns what it printed.
func (w *World) Run(program string, args ...string) string {
	w.T.Helper()
	output, err := w.Command(program, args...).CombinedOutput()
	if err != nil {
		w.T.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// ExpectPushed requires that the remote has, or lacks, the project's last commit.
func (w *World) ExpectPushed(want bool) {
	w.T.Helper()
	if pushed := w.Run("git", "-C", w.Remote, "rev-parse", "main") == w.Run("git", "rev-parse", "main"); pushed != want {
		w.T.Fatalf("the remote moved: %v, want %v", pushed, want)
	}
}

// ExpectLog requires that the log verifies and tells this story, as in "call ask", "approval", "call allow lease".
func (w *World) ExpectLog(want ...string) {
	w.T.Helper()
	w.Run(w.Caveat, "verify")
	var got []string
	for line := range strings.Lines(w.Run(w.Caveat, "log", "--json")) {
		var r struct {
			Kind string
			Body struct{ Decision, Outcome, Authority string }
		}
		Must(w.T, json.Unmarshal([]byte(line), &r, json.MatchCaseInsensitiveNames(true)))
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(r.Kind, r.Body.Decision, r.Body.Outcome, r.Body.Authority)), " "))
	}
	if !slices.Equal(got, want) {
		w.T.Fatalf("the log has %q, want %q", got, want)
	}
}

// Confirm plays the person at a second terminal, who runs a caveat command, reads shown and answers yes.
func (w *World) Confirm(shown string, args ...string) {
	w.T.Helper()
	cmd := w.Command(w.Caveat, args...)
	term := StartInTerminal(w.T, cmd)
	term.Await(shown)
	term.Press("y\r")
	if err := cmd.Wait(); err != nil {
		w.T.Fatalf("caveat %q: %v\n%s", args, err, term)
	}
}
