package host

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Timeout is the seconds that a host waits for the hook. The hook's own deadline is far below it.
const Timeout = 30

// A Level says whose settings hold an entry.
type Level string

// The levels.
const (
	User    Level = "user"
	Project Level = "project"
	// Managed settings are an administrator's, and serve every account on the machine.
	Managed Level = "managed"
)

// A Place is a user's home, and the project in which they work.
type Place struct{ Home, Project string }

// Settings say where a host keeps its hooks, and in what form.
type Settings struct {
	// Dir is the user's directory of settings, within the home. If Variable is set, it is Within that instead.
	Dir, Variable, Within string
	// User is a file within Dir, and Project one within the project. Linux and Mac are an administrator's.
	User, Project, Linux, Mac string
	// Format serves every level, unless the administrator's file has a form of its own.
	Format        Editor
	ManagedFormat Format
	// Switches names each setting that keeps the hooks from running.
	Switches func(w Wiring, place Place) []string
	// Pending, unless nil, names each step of the person's that the host still waits for.
	Pending func(w Wiring, place Place) []string
	// Variables turn the hooks off when they are set.
	Variables []string
	// Next says how to take those steps, and Trust what a project needs besides.
	Next, Trust string
	// Administer is what an administrator must do besides saving the file.
	Administer string
}

// A Format writes and reads caveat's entries in one kind of file.
type Format interface {
	// Text returns a file that holds the entries and nothing else.
	Text(w Wiring) (string, error)
	// Commands returns the program and arguments of each of caveat's entries in the file, current or not.
	Commands(w Wiring) ([][]string, error)
	// Current reports whether the file runs this very gate at an event, for every tool, and waits for its answer.
	Current(w Wiring, event Event) bool
}

// An Editor is a [Format] that can change a file. Both methods report whether they did.
type Editor interface {
	Format
	// Install leaves exactly one current entry for each event.
	Install(w Wiring) (bool, error)
	Uninstall(w Wiring) (bool, error)
}

// ConfigDir returns the directory of the user's settings.
func (h *Host) ConfigDir(home string) string {
	if dir := os.Getenv(h.Settings.Variable); dir != "" {
		// Without a working directory the path stays relative, and opening it says why.
		absolute, _ := filepath.Abs(dir)
		return filepath.Join(cmp.Or(absolute, dir), h.Settings.Within)
	}
	return filepath.Join(home, h.Settings.Dir)
}

// File returns the settings file of a level.
func (h *Host) File(level Level, place Place) string {
	switch {
	case level == User:
		return filepath.Join(h.ConfigDir(place.Home), h.Settings.User)
	case level == Project:
		return filepath.Join(place.Project, h.Settings.Project)
	case runtime.GOOS == "darwin":
		return h.Settings.Mac
	}
	return h.Settings.Linux
}

// Wiring is what the entries in a settings file pin, so that no inherited variable can change it.
// Its paths are absolute.
type Wiring struct {
	Host              *Host
	Level             Level
	Binary, Dir, Home string
	// Settings is the file that holds the entries.
	Settings string
	// Quiet turns desktop notifications off.
	Quiet bool
}

// Moved returns the value that the host's variable must have had to move the user's settings to where they are, or "".
func (w Wiring) Moved() string {
	s := w.Host.Settings
	dir, fits := strings.CutSuffix(w.Settings, "/"+filepath.Join(s.Within, s.User))
	if !fits || w.Level != User || s.Variable == "" || w.Settings == filepath.Join(w.Home, s.Dir, s.User) {
		return ""
	}
	return dir
}

// Format returns the form of the wiring's file.
func (w Wiring) Format() Format {
	if w.Level == Managed && w.Host.Settings.ManagedFormat != nil {
		return w.Host.Settings.ManagedFormat
	}
	return w.Host.Settings.Format
}

// Entry names, for receipts, the entry through which a host's event came. It is empty for the user's own, and
// otherwise such as "project" or, for Copilot, "claude project". The gate tells by it that two entries saw one call.
func (w Wiring) Entry(from *Host, pass string) string {
	var parts []string
	if from.Name != w.Host.Name {
		parts = append(parts, w.Host.Name)
	}
	if w.Level != User {
		parts = append(parts, string(w.Level))
	}
	return strings.TrimSpace(strings.Join(append(parts, pass), " "))
}

// Args returns the program and arguments that answer an event. With the zero event, the payload names it.
func (w Wiring) Args(event Event) []string {
	args := []string{w.Binary, "hook", w.Host.Name}
	if event.Name != "" {
		args = append(args, event.Name)
	}
	if w.Level != Managed {
		args = append(args, "--dir", w.Dir, "--home", w.Home)
	}
	if w.Level != User {
		args = append(args, "--level", string(w.Level))
	}
	if w.Quiet {
		args = append(args, "--quiet")
	}
	if event.Moment == Reconfigured && w.Level != Managed || w.Moved() != "" {
		args = append(args, "--settings", w.Settings)
	}
	return args
}

// Command spells [Wiring.Args] for a shell.
func (w Wiring) Command(event Event) (string, error) {
	words := w.Args(event)
	for i, word := range words {
		quoted, err := syntax.Quote(word, syntax.LangPOSIX)
		if err != nil {
			return "", fmt.Errorf("a hook's command cannot hold the path %q: %w", word, err)
		}
		words[i] = quoted
	}
	return strings.Join(words, " "), nil
}

// OrRefuse follows a command where the host would let a call through if the hook were killed.
const OrRefuse = " || { echo 'caveat did not let this call through; if it gave no reason, run caveat doctor' >&2; exit 2; }"

// Own returns the words of a command that is caveat's hook for this host and nothing more, or else nil. Other
// tools also have a "hook claude", and a binary can be renamed, so either the name or the pinned flags must show.
func (w Wiring) Own(command string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.TrimSuffix(command, OrRefuse)), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	args, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + w.Home)}, call.Args...)
	if err != nil || len(args) < 3 || args[1] != "hook" || args[2] != w.Host.Name {
		return nil
	}
	if filepath.Base(args[0]) == "caveat" || slices.Contains(args, "--level") || slices.Contains(args, "--dir") && slices.Contains(args, "--home") {
		return args
	}
	return nil
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return a == b || os.SameFile(one, other)
}
