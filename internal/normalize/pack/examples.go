package pack

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
)

// An Example is one of a pack's claims: that a command gets a decision, or that commands do or
// do not share a fingerprint.
type Example struct {
	// Where is a file and line.
	Where string
	// Want is a decision, "same", "same_effect" or "differ".
	Want     string
	Commands []string
}

// A Judge returns the decision on an event, the reason for it, its fingerprint and its effect key.
type Judge func(event action.Event) (decision action.Decision, reason, fingerprint, effectKey string)

// Event reads an example: a command, or "tool NAME [JSON]", "click URL LABEL" or "request METHOD URL [BODY]".
func Event(example string) action.Event {
	form, rest, _ := strings.Cut(example, " ")
	first, rest, _ := strings.Cut(rest, " ")
	switch second, body, _ := strings.Cut(rest, " "); {
	case form == "tool" && (rest == "" || rest[0] == '{'):
		return action.Event{Runtime: action.RuntimeMCP, Tool: first, Arguments: jsontext.Value(rest)}
	case form == "click" && strings.Contains(first, "://"):
		return action.Event{Runtime: action.RuntimeBrowser, Action: "click", URL: first, Label: rest}
	case form == "request" && strings.Contains(second, "://"):
		return action.Event{Runtime: action.RuntimeHTTP, Method: first, URL: second, Body: body}
	}
	return action.Event{Runtime: action.RuntimeShell, Command: example}
}

// Examples checks the pack at a path and returns its examples.
func (l *Library) Examples(path string) ([]Example, error) { return l.examples(readFile(path)) }

func (l *Library) examples(f file) ([]Example, error) {
	if _, err := l.check(f); err != nil {
		return nil, err
	}
	pack, err := decode(f) // without what they inherit
	if err != nil {
		return nil, err
	}
	var found []Example
	all := pack.ruled()
	for i, at := range places(f, all) {
		found = append(found, all[i].list(at)...)
		for _, each := range all[i].Rules {
			at = at.next("[[" + string(all[i].kind) + ".rule]]")
			found = append(found, each.list(at)...)
		}
	}
	at := start(f)
	for _, each := range pack.APIs {
		at = at.next(apis.header())
		found = append(found, each.list(at)...)
	}
	return found, nil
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
	add("same_effect", e.SameEffect...)
	return found
}

// Check returns an error that says how the example fails, if it does.
func (e Example) Check(judge Judge) error {
	seen := map[string]string{}
	for i, command := range e.Commands {
		decision, reason, fingerprint, effectKey := judge(Event(command))
		if e.Want == "same_effect" {
			fingerprint = effectKey
		}
		twin, repeated := seen[fingerprint]
		seen[fingerprint] = command
		switch {
		case strings.HasPrefix(e.Want, "same") && i > 0 && !repeated:
			return fmt.Errorf("%s: `%s` is not the same act as `%s`", e.Where, command, e.Commands[0])
		case e.Want == "differ" && repeated:
			return fmt.Errorf("%s: `%s` is the same act as `%s`", e.Where, command, twin)
		case !strings.HasPrefix(e.Want, "same") && e.Want != "differ" && e.Want != string(decision):
			return fmt.Errorf("%s: `%s`: want %s, got %s", e.Where, command, e.Want, strings.TrimSpace(string(decision)+". "+reason))
		}
	}
	return nil
}
