package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

// hostTimeout is the seconds that Claude Code waits for the hook. The hook's own deadline is far below it.
const hostTimeout = 30

// ConfigDir returns the directory of the user's settings and transcripts.
func ConfigDir(home string) (string, error) {
	return filepath.Abs(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")))
}

// Wiring is what the entries in a settings file pin, so that no inherited variable can change it.
// Its paths are absolute.
type Wiring struct {
	Binary, Dir, Home string
	// Settings is the file that holds the entries.
	Settings string
}

// A group is one element of an event's list. It has no matcher, so that every tool is seen.
type group struct {
	Hooks []entry `json:"hooks"`
}

type entry struct {
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`
	OnFailure string `json:"onFailure,omitzero"`
}

func (w Wiring) entry(event string) (entry, error) {
	words := []string{w.Binary, "hook", Name, event, "--dir", w.Dir, "--home", w.Home}
	if event == configChange {
		words = append(words, "--settings", w.Settings)
	}
	for i, word := range words {
		quoted, err := syntax.Quote(word, syntax.LangPOSIX)
		if err != nil {
			return entry{}, fmt.Errorf("a hook's command cannot hold the path %q: %w", word, err)
		}
		words[i] = quoted
	}
	e := entry{Type: "command", Command: strings.Join(words, " "), Timeout: hostTimeout}
	// Elsewhere a missing binary would lock the person out of their prompt and their settings.
	if event == beforeTool {
		e.OnFailure = "block"
	}
	return e, nil
}

// Install leaves exactly one current entry for each event, and reports whether the file changed.
func (w Wiring) Install() (changed bool, err error) {
	return jsonedit.Update(w.Settings, func(d *jsonedit.Document) error {
		for _, event := range []string{beforeTool, afterTool, toolFailed, promptSubmitted, configChange} {
			if err := w.install(d, event); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w Wiring) install(d *jsonedit.Document, event string) error {
	e, err := w.entry(event)
	if err != nil {
		return err
	}
	wanted := group{[]entry{e}}
	current := func() *jsonedit.Node {
		for _, each := range d.Root.Get("hooks").Get(event).Items() {
			var found group
			if json.Unmarshal(each.Raw(), &found, json.RejectUnknownMembers(true)) == nil && slices.Equal(found.Hooks, wanted.Hooks) {
				return each
			}
		}
		return nil
	}
	// Adding before removing keeps the event's place among the keys.
	if current() == nil {
		if err := appendGroup(d, event, wanted); err != nil {
			return err
		}
	}
	return removeEntries(d, func(group *jsonedit.Node) bool { return group.Parent.Name == event && group != current() })
}

func appendGroup(d *jsonedit.Document, event string, added group) error {
	hooks := d.Root.Get("hooks")
	switch groups := hooks.Get(event); {
	case hooks == nil:
		return d.Append(d.Root, "hooks", map[string][]group{event: {added}})
	case hooks.Kind() != '{':
		return d.Fault(hooks, `"hooks" must be an object`)
	case groups == nil:
		return d.Append(hooks, event, []group{added})
	case groups.Kind() != '[':
		return d.Fault(groups, fmt.Sprintf("%q must be an array", event))
	default:
		return d.Append(groups, "", added)
	}
}

// Uninstall removes caveat's entries from a settings file, and reports whether there were any.
func Uninstall(settings string) (changed bool, err error) {
	return jsonedit.Update(settings, func(d *jsonedit.Document) error {
		return removeEntries(d, func(*jsonedit.Node) bool { return true })
	})
}

// removeEntries takes caveat's entries out of the chosen groups, with whatever held nothing else.
func removeEntries(d *jsonedit.Document, chosen func(group *jsonedit.Node) bool) error {
	for {
		all := entries(d)
		at := slices.IndexFunc(all, func(e *jsonedit.Node) bool {
			return runsCaveat(e.Get("command").Text()) && chosen(e.Parent.Parent)
		})
		if at < 0 {
			return nil
		}
		doomed := all[at]
		if len(doomed.Parent.Items()) == 1 {
			doomed = doomed.Parent.Parent
			for doomed.Parent != d.Root && len(doomed.Parent.Items()) == 1 {
				doomed = doomed.Parent
			}
		}
		if err := d.Remove(doomed); err != nil {
			return err
		}
	}
}

// entries returns the hooks of every event.
func entries(d *jsonedit.Document) []*jsonedit.Node {
	var all []*jsonedit.Node
	for _, event := range d.Root.Get("hooks").Items() {
		for _, group := range event.Items() {
			all = append(all, group.Get("hooks").Items()...)
		}
	}
	return all
}

// runsCaveat reports whether a command is caveat's hook and nothing more. Other tools also have a
// "hook claude", and a binary can be renamed, so either the name or the pinned flags must show.
func runsCaveat(command string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 {
		return false
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) < 3 || call.Args[1].Lit() != "hook" || call.Args[2].Lit() != Name {
		return false
	}
	has := func(flag string) bool {
		return slices.ContainsFunc(call.Args, func(arg *syntax.Word) bool { return arg.Lit() == flag })
	}
	program := strings.Trim(command[call.Args[0].Pos().Offset():call.Args[0].End().Offset()], `"'`)
	return filepath.Base(program) == "caveat" || has("--dir") && has("--home")
}
