// Package playwright follows a browser through the results of Playwright's MCP server, so that a
// call is judged by the page's address and the control's own words, and not by what the agent says of them.
package playwright

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

const toolPrefix = "browser_"

// A Browser is what is known of one. It is safe for concurrent use.
type Browser struct {
	mu sync.Mutex
	// dirs are those that the path of a snapshot's file may start from.
	dirs []string
	page
	// leaving counts the calls under way that may replace the page.
	leaving int
}

// A page is the current tab, as far as it is known.
type page struct {
	url   string
	nodes snapshot
	// dialog is the message of the one that is open.
	dialog string
}

// New returns a browser of which nothing is known. Its server runs in dir.
func New(dir string) *Browser { return &Browser{dirs: []string{dir}} }

// Describe makes a browser event of a call that acts on a page. Its label is empty where the control is not known.
func (b *Browser) Describe(event *action.Event) {
	verb, found := strings.CutPrefix(event.Tool, toolPrefix)
	if !found {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	current, arguments := b.page, event.Arguments
	if b.leaving > 0 {
		current = page{}
	}
	nodes, label, url := current.nodes, "", current.url
	switch verb {
	case "navigate", "tabs":
		if verb, url = "navigate", wire.Text(wire.Get(arguments, "url")); url == "" {
			return
		}
	case "click", "check", "uncheck", "select_option", "hover":
		label = nodes.label(nodes.target(arguments, "target", "ref"))
	case "type", "press_sequentially":
		at := nodes.target(arguments, "target", "ref")
		if verb == "press_sequentially" {
			at = nodes.focus()
		}
		verb, label = "type", nodes.label(at)
		if wire.Get(arguments, "submit").Kind() == 't' || strings.ContainsAny(wire.Text(wire.Get(arguments, "text")), "\r\n") && keyed(event) {
			verb, label = "submit", nodes.submitLabel(at)
		}
	case "press_key", "keydown":
		verb, label = nodes.press(wire.Text(wire.Get(arguments, "key")))
	case "fill_form":
		verb, label = "fill", nodes.fieldLabels(wire.Elements(wire.Get(arguments, "fields")))
	case "drag":
		label = nodes.label(nodes.target(arguments, "endTarget", "endRef"))
	case "handle_dialog":
		if wire.Get(arguments, "accept").Kind() == 'f' {
			return
		}
		verb, label = "click", current.dialog
	case "mouse_click_xy", "mouse_drag_xy", "mouse_down", "mouse_up":
		verb = "click"
	case "evaluate", "run_code", "run_code_unsafe", "file_upload", "drop":
	default:
		return
	}
	event.Runtime, event.Action, event.URL, event.Label = action.RuntimeBrowser, verb, url, label
}

// target finds the node that the arguments name. Older servers call it a ref, and newer ones ignore that, so the two must agree.
func (s snapshot) target(arguments jsontext.Value, name, older string) int {
	target, ref := wire.Text(wire.Get(arguments, name)), wire.Text(wire.Get(arguments, older))
	if target != "" && ref != "" && target != ref || wire.Get(arguments, "selector") != nil {
		return -1
	}
	return s.find(cmp.Or(target, ref))
}

func (s snapshot) focus() int { return slices.IndexFunc(s, func(n node) bool { return n.active }) }

// keyed reports whether text is typed key by key, so that a line break in it presses Enter.
func keyed(event *action.Event) bool {
	return event.Tool == toolPrefix+"press_sequentially" || wire.Get(event.Arguments, "slowly").Kind() == 't'
}

// press says what a key does to the control that has the focus.
func (s snapshot) press(key string) (verb, label string) {
	switch key = key[strings.LastIndexByte(key, '+')+1:]; key {
	case "Enter", "NumpadEnter", "\n", "\r":
		return "submit", s.submitLabel(s.focus())
	case "Space", " ":
		if at := s.focus(); at < 0 || !s[at].isField() {
			return "click", s.label(at)
		}
	}
	return "press", ""
}

func (s snapshot) fieldLabels(fields []jsontext.Value) string {
	labels := make([]string, len(fields))
	for i, field := range fields {
		if labels[i] = s.label(s.target(field, "target", "ref")); labels[i] == "" {
			return ""
		}
	}
	return strings.Join(labels, ", ")
}

// A Step is a call to one of the browser's tools that is under way.
type Step struct {
	browser *Browser
	began   time.Time
	effect  effect
	// partial says that its snapshot shows only a part of the page.
	partial bool
	// focus is the target that it types into, if any.
	focus string
}

// An effect says what a tool can do to the page, and so how far its result is believed.
type effect int

const (
	// echoes is a tool whose result repeats text from the agent or the network, which could pose as a snapshot.
	echoes effect = iota
	// stays shows the page, or changes it a little.
	stays
	// focuses moves the focus, and may not show where to.
	focuses
	// acts may lead to another page, and leaves is meant to.
	acts
	leaves
)

func effectOf(verb string, arguments jsontext.Value) effect {
	submits := wire.Get(arguments, "submit").Kind() == 't'
	switch verb {
	case "snapshot", "hover", "wait_for", "resize":
		return stays
	case "type", "press_sequentially", "fill_form", "press_key", "keydown", "check", "uncheck":
		if submits {
			return acts
		}
		return focuses
	case "click", "select_option", "drag", "drop", "file_upload", "handle_dialog", "mouse_click_xy", "mouse_drag_xy", "mouse_down", "mouse_up":
		return acts
	case "tabs":
		if wire.Text(wire.Get(arguments, "action")) == "list" {
			return echoes
		}
		return leaves
	case "navigate", "navigate_back", "navigate_forward", "reload", "close", "tab_new", "tab_select", "tab_close":
		return leaves
	}
	return echoes
}

// Begin notes that a call goes to the server. It returns nil for a tool that is not the browser's.
func (b *Browser) Begin(tool string, arguments jsontext.Value) *Step {
	verb, found := strings.CutPrefix(tool, toolPrefix)
	if !found {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &Step{browser: b, began: time.Now(), effect: effectOf(verb, arguments)}
	s.partial = verb == "snapshot" && (wire.Get(arguments, "target") != nil || wire.Get(arguments, "depth") != nil)
	if verb == "type" {
		s.focus = cmp.Or(wire.Text(wire.Get(arguments, "target")), wire.Text(wire.Get(arguments, "ref")))
	}
	// With a _meta among its arguments, the server answers in another form.
	if wire.Get(arguments, "_meta") != nil {
		s.effect, b.page = echoes, page{}
	}
	if s.effect >= acts {
		b.leaving++
	}
	return s
}

// End learns from a call's result, which is nil if there was none. It does nothing for a nil step.
func (s *Step) End(result jsontext.Value) {
	if s == nil {
		return
	}
	b := s.browser
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.effect >= acts {
		b.leaving--
	}
	said := readReport(wire.Texts(result))
	moved := said.url != "" && said.url != b.url
	if s.effect == echoes {
		if moved {
			b.page = page{}
		}
		b.dialog = cmp.Or(b.dialog, said.dialog)
		return
	}
	nodes, shown := b.snapshotIn(&said, s.began)
	// A call that failed, as a click on a stale ref does, leaves the page as it was.
	unseen := s.effect == acts && wire.Get(result, "isError").Kind() != 't' && said.dialog == ""
	if moved || s.effect == leaves {
		b.page = page{url: said.url}
	} else if shown && !s.partial || unseen {
		b.nodes = nil
	}
	if s.effect == focuses && !shown {
		at := b.nodes.find(s.focus)
		for i := range b.nodes {
			b.nodes[i].active = i == at
		}
	}
	b.dialog, b.nodes = said.dialog, slices.Concat(nodes, b.nodes.without(nodes))
}

// without returns the nodes whose refs are not among some newer ones.
func (s snapshot) without(newer snapshot) snapshot {
	if len(newer) == 0 {
		return s
	}
	refs := map[string]bool{}
	for _, n := range newer {
		refs[n.ref] = n.ref != ""
	}
	// The gap keeps them from seeming to lie within the last of the newer ones.
	return append(snapshot{{depth: -1}}, slices.DeleteFunc(s, func(n node) bool { return refs[n.ref] || n.depth < 0 })...)
}
