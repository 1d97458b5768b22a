//go:build e2e

package world

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A Screen collects what a program prints.
type Screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// escapes matches terminal control sequences.
var escapes = regexp.MustCompile(`\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)`)

func (s *Screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return escapes.ReplaceAllString(s.text.String(), " ")
}

// A Terminal is a pseudo-terminal at which the test plays the person.
type Terminal struct {
	t        testing.TB
	keyboard *os.File
	Screen
}

// StartInTerminal starts a command at a new terminal.
func StartInTerminal(t testing.TB, cmd *exec.Cmd) *Terminal {
	t.Helper()
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	Must(t, err)
	t.Cleanup(func() { keyboard.Close() })
	term := &Terminal{t: t, keyboard: keyboard}
	go func() { _, _ = io.Copy(&term.Screen, keyboard) }()
	return term
}

// Await waits for text to show. It ignores spacing, which a full-screen program draws by moving the cursor.
func (s *Screen) Await(t testing.TB, text string) {
	t.Helper()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for deadline := time.Now().Add(Patience); !strings.Contains(squeeze(s.String()), squeeze(text)); {
		if time.Now().After(deadline) {
			t.Fatalf("the program never showed %q:\n%s", text, s.String())
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// Await waits for text to show at the terminal.
func (term *Terminal) Await(text string) {
	term.t.Helper()
	term.Screen.Await(term.t, text)
}

// Press types keys.
func (term *Terminal) Press(keys string) {
	term.t.Helper()
	_, err := term.keyboard.WriteString(keys)
	Must(term.t, err)
}
