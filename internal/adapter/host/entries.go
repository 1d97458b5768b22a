package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

// An Entry is one hook in a host's settings. Each host uses some of its members.
type Entry struct {
	Type       string `json:"type,omitzero"`
	Name       string `json:"name,omitzero"`
	Command    string `json:"command,omitzero"`
	Bash       string `json:"bash,omitzero"`
	Timeout    int    `json:"timeout,omitzero"`
	TimeoutSec int    `json:"timeoutSec,omitzero"`
	OnFailure  string `json:"onFailure,omitzero"`
	FailClosed bool   `json:"failClosed,omitzero"`
}

// Blocking is the entry of Claude Code and Codex.
func Blocking(command string, moment Moment) Entry {
	e := Entry{Type: "command", Command: command, Timeout: Timeout}
	// Elsewhere a missing binary would lock the person out of their prompt and their settings.
	if moment == Before {
		e.OnFailure = "block"
	}
	return e
}

// Entries is the format in which an object "hooks" has a list for each event.
type Entries struct {
	Entry func(command string, moment Moment) Entry
	// Flat says that a list holds entries, beside a "version". Otherwise it holds groups of them.
	Flat bool
	// File reads and replaces the file.
	File jsonedit.Syntax
}

// A group has no matcher, so that every tool is seen.
type group struct {
	Hooks []Entry `json:"hooks"`
}

func (f Entries) wanted(w Wiring, event Event) (Entry, error) {
	command, err := w.Command(event)
	return f.Entry(command, event.Moment), err
}

// Text implements [Format].
func (f Entries) Text(w Wiring) (string, error) {
	d, err := jsonedit.Parse([]byte("{}\n"))
	if err == nil {
		err = f.install(d, w)
	}
	if err != nil {
		return "", err
	}
	return string(d.Root.Raw()) + "\n", nil
}

// Install implements [Editor].
func (f Entries) Install(w Wiring) (bool, error) {
	return f.File.Update(w.Settings, func(d *jsonedit.Document) error { return f.install(d, w) })
}

func (f Entries) install(d *jsonedit.Document, w Wiring) error {
	if f.Flat && d.Root.Get("version") == nil {
		if err := d.Append(d.Root, "version", 1); err != nil {
			return err
		}
	}
	for _, event := range w.Host.Events {
		wanted, err := f.wanted(w, event)
		if err != nil {
			return err
		}
		// Adding before removing keeps the event's place among the keys.
		if f.current(d, event, wanted) == nil {
			if err := f.append(d, event.Name, wanted); err != nil {
				return err
			}
		}
		stale := func(e found) bool { return e.event == event.Name && e.Node != f.current(d, event, wanted) }
		if err := f.remove(d, w, stale); err != nil {
			return err
		}
	}
	return nil
}

// append never inserts, since Codex trusts a hook by its place in the list.
func (f Entries) append(d *jsonedit.Document, event string, entry Entry) error {
	var added any = group{[]Entry{entry}}
	if f.Flat {
		added = entry
	}
	hooks := d.Root.Get("hooks")
	switch list := hooks.Get(event); {
	case hooks == nil:
		return d.Append(d.Root, "hooks", map[string][]any{event: {added}})
	case hooks.Kind() != '{':
		return d.Fault(hooks, `"hooks" must be an object`)
	case list == nil:
		return d.Append(hooks, event, []any{added})
	case list.Kind() != '[':
		return d.Fault(list, fmt.Sprintf("%q must be an array", event))
	default:
		return d.Append(list, "", added)
	}
}

// Uninstall implements [Editor].
func (f Entries) Uninstall(w Wiring) (bool, error) {
	empty := false
	changed, err := f.File.Update(w.Settings, func(d *jsonedit.Document) error {
		err := f.remove(d, w, func(found) bool { return true })
		empty = !slices.ContainsFunc(d.Root.Items(), func(n *jsonedit.Node) bool { return n.Name != "version" })
		return err
	})
	if changed && err == nil && empty && filepath.Base(w.Settings) == "caveat.json" {
		err = os.Remove(w.Settings)
	}
	return changed, err
}

// remove takes out the chosen ones of caveat's entries, with whatever held nothing else.
func (f Entries) remove(d *jsonedit.Document, w Wiring, chosen func(found) bool) error {
	for {
		all := f.all(d)
		at := slices.IndexFunc(all, func(e found) bool { return w.Own(e.command()) != nil && chosen(e) })
		if at < 0 {
			return nil
		}
		doomed := all[at].Node
		if len(doomed.Parent.Items()) == 1 {
			doomed = all[at].item
			for doomed.Parent != d.Root && len(doomed.Parent.Items()) == 1 {
				doomed = doomed.Parent
			}
		}
		if err := d.Remove(doomed); err != nil {
			return err
		}
	}
}

// A found is an entry in a document, and the item of an event's list that is or holds it.
type found struct {
	*jsonedit.Node
	item  *jsonedit.Node
	event string
}

func (e found) command() string { return e.Get("command").Text() + e.Get("bash").Text() }

func (f Entries) all(d *jsonedit.Document) []found {
	var all []found
	for _, event := range d.Root.Get("hooks").Items() {
		for _, item := range event.Items() {
			if f.Flat {
				all = append(all, found{item, item, event.Name})
			}
			for _, entry := range item.Get("hooks").Items() {
				all = append(all, found{entry, item, event.Name})
			}
		}
	}
	return all
}

// current returns the entry that does what the wanted one would. A person may give it more time, or a
// message; any other member, such as a matcher or "async", could narrow it.
func (f Entries) current(d *jsonedit.Document, event Event, wanted Entry) *jsonedit.Node {
	for _, e := range f.all(d) {
		var has struct {
			Entry
			Message jsontext.Value `json:"statusMessage"`
		}
		if e.event != event.Name || e.item.Get("matcher").Text() != "" || json.Unmarshal(e.Raw(), &has, json.RejectUnknownMembers(true)) != nil {
			continue
		}
		has.Timeout, has.TimeoutSec = min(has.Timeout, wanted.Timeout), min(has.TimeoutSec, wanted.TimeoutSec)
		if has.Entry == wanted {
			return e.Node
		}
	}
	return nil
}

// Current implements [Format].
func (f Entries) Current(w Wiring, event Event) bool { return f.Find(w, event) != nil }

// Find returns the current entry for an event, or nil.
func (f Entries) Find(w Wiring, event Event) *jsonedit.Node {
	d, err := f.File.Load(w.Settings)
	wanted, fault := f.wanted(w, event)
	if err != nil || fault != nil {
		return nil
	}
	return f.current(d, event, wanted)
}

// Commands implements [Format].
func (f Entries) Commands(w Wiring) ([][]string, error) {
	d, err := f.File.Load(w.Settings)
	if err != nil {
		return nil, err
	}
	var commands [][]string
	for _, e := range f.all(d) {
		if args := w.Own(e.command()); args != nil {
			commands = append(commands, args)
		}
	}
	return commands, nil
}
