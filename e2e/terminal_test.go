//go:build e2e

package e2e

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

// A screen collects what a program prints.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// escapes matches terminal control sequences.
var escapes = regexp.MustCompile(`\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)`)

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return escapes.ReplaceAllString(s.text.String(), " ")
}

// A terminal is a pseudo-terminal at which the test plays the person.
type terminal struct {
	t        *testing.T
	keyboard *os.File
	screen
}

func startInTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	t.Helper()
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	must(t, err)
	t.Cleanup(func() { keyboard.Close() })
	term := &terminal{t: t, keyboard: keyboard}
	go func() { _, _ = io.Copy(&term.screen, keyboard) }()
	return term
}

// await waits for text to show. It ignores spacing, which a full-screen program draws by moving the cursor.
func (term *terminal) await(text string) {
	term.t.Helper()
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for deadline := time.Now().Add(patience); !strings.Contains(squeeze(term.String()), squeeze(text)); {
		if time.Now().After(deadline) {
			term.t.Fatalf("the terminal never showed %q:\n%s", text, term.String())
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	_, err := term.keyboard.WriteString(keys)
	must(term.t, err)
}

// answer picks from Claude Code's prompt, which ignores keys for a moment after it appears.
func (term *terminal) answer(choice string) {
	term.t.Helper()
	term.await("Do you want to proceed?")
	time.Sleep(time.Second)
	term.press(choice)
}
