package pack

import (
	"fmt"
	"strings"

	"github.com/caveat-gate/caveat/action"
)

// An Example is one of a pack's claims: that a command gets a decision, or that commands do or
// do not share a fingerprint.
type Example struct {
	// Where is a file and line.
	Where string
	// Want is a decision, "same" or "differ".
	Want     string
	Commands []string
}

// A Judge returns the decision on a command, the reason for it, and the command's fingerprint.
type Judge func(command string) (decision action.Decision, reason, fingerprint string)

// Examples checks the pack at a path and returns its examples.
func (l *Library) Examples(path string) ([]Example, error) { return l.examples(readFile(path)) }

func (l *Library) examples(f file) ([]Example, error) {
	if _, err := l.check(f); err != nil {
		return nil, err
	}
	programs, err := decode(f) // without what they inherit
	var found []Example
	at := start(f)
	for _, p := range programs {
		at = at.next(programHeader)
		found = append(found, p.list(at)...)
		for _, each := range p.Rules {
			at = at.next("[[program.rule]]")
			found = append(found, each.list(at)...)
		}
	}
	return found, err
}

func (e *examples) list(at place) []Example {
	var found []Example
	add := func(want string, commands ...string) {
		if len(commands) > 0 {
			found = append(found, Example{Where: at.of(want), Want: want, Commands: commands})
		}
	}
	for i, commands := range [...][]string{e.Allow, e.Warn, e.Ask, e.Block} {
		for _, command := range commands {
			add([...]string{"allow", "warn", "ask", "block"}[i], command)
		}
	}
	add("same", e.Same...)
	add("differ", e.Differ...)
	return found
}

// Check returns an error that says how the example fails, if it does.
func (e Example) Check(judge Judge) error {
	seen := map[string]string{}
	for i, command := range e.Commands {
		decision, reason, fingerprint := judge(command)
		twin, repeated := seen[fingerprint]
		seen[fingerprint] = command
		switch {
		case e.Want == "same" && i > 0 && !repeated:
			return fmt.Errorf("%s: `%s` is not the same act as `%s`", e.Where, command, e.Commands[0])
		case e.Want == "differ" && repeated:
			return fmt.Errorf("%s: `%s` is the same act as `%s`", e.Where, command, twin)
		case e.Want != "same" && e.Want != "differ" && e.Want != string(decision):
			return fmt.Errorf("%s: `%s`: want %s, got %s", e.Where, command, e.Want, strings.TrimSpace(string(decision)+". "+reason))
		}
	}
	return nil
}
