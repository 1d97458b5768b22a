package mcp

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/internal/secret"
)

// pins has what the proxy knows of its server's tools.
type pins struct {
	ledger           *ledger.Ledger
	identity, server string
	// tools has a tool by its name, for those that this proxy has seen listed.
	tools sync.Map
}

// A tool is what a call needs of its definition.
type tool struct {
	hints    action.Hints
	unpinned bool
	// digest is that of the latest definition.
	digest string
	// arguments has the name of each in the schema, as it is and folded. The value says which.
	arguments map[string]bool
}

// see pins the tools of a list, and tells of each that has changed.
func (p *pins) see(definitions []jsontext.Value, tell func(string, ...any)) (err error) {
	for _, definition := range definitions {
		name := wire.Text(wire.Get(definition, "name"))
		seen := ledger.Pin{Server: shown(p.server), Tool: shown(name), Pinned: define(definition)}
		pin, failed := p.ledger.SeeTool(p.identity, name, seen)
		if pin.Unpinned() {
			tell("the tool %s has changed since it was pinned; review it with `caveat pins accept %s`", seen.Tool, seen.Server)
		}
		p.tools.Store(name, toolOf(&pin))
		err = cmp.Or(err, failed)
	}
	return err
}

// of returns what is known of a tool, which a client may call from a list that it kept.
func (p *pins) of(name string) *tool {
	known, listed := p.tools.Load(name)
	if listed && !known.(*tool).unpinned {
		return known.(*tool)
	}
	pin := p.ledger.Pin(p.identity, name)
	// A person may have accepted the change. If it could not even be saved, it stands.
	if listed && (pin.Unpinned() || pin.Pinned.Digest != known.(*tool).digest) {
		return known.(*tool)
	}
	return toolOf(&pin)
}

func toolOf(pin *ledger.Pin) *tool {
	latest := pin.Pinned
	if pin.Unpinned() {
		latest = pin.Changed
	}
	t := &tool{hints: warier(pin.Pinned.Hints, pin.Changed.Hints), unpinned: pin.Unpinned(), digest: latest.Digest, arguments: map[string]bool{}}
	_ = wire.Members(wire.Get(latest.Text, "inputSchema", "properties"), func(name string, _ jsontext.Value) {
		t.arguments[name] = true
		if folded := wire.Fold(name); !t.arguments[folded] {
			t.arguments[folded] = false
		}
	})
	return t
}

// warier takes from two sets of hints whichever calls for more caution.
func warier(a, b action.Hints) action.Hints {
	pick := func(a, b *bool, wary bool) *bool {
		if b != nil && *b == wary {
			return b
		}
		return a
	}
	return action.Hints{
		ReadOnly: pick(a.ReadOnly, b.ReadOnly, false), Destructive: pick(a.Destructive, b.Destructive, true), OpenWorld: pick(a.OpenWorld, b.OpenWorld, true),
	}
}

// vet refuses an argument that a Go server would take for one in its schema, and the gate for an unknown one.
func (t *tool) vet(arguments jsontext.Value) (err error) {
	if len(t.arguments) == 0 {
		return nil
	}
	_ = wire.Members(arguments, func(name string, _ jsontext.Value) {
		if _, like := t.arguments[wire.Fold(name)]; like && !t.arguments[name] {
			err = fmt.Errorf("the argument %q differs only by case from one in the tool's schema", shown(name))
		}
	})
	return err
}

// define digests all of a definition but its _meta, which servers use for what varies.
func define(text jsontext.Value) (definition ledger.Definition) {
	members := wire.Object{}
	_ = wire.Members(text, func(name string, value jsontext.Value) {
		if name != "_meta" {
			members[name] = value
		}
	})
	canonical, err := json.Marshal(members)
	if err != nil || (*jsontext.Value)(&canonical).Canonicalize() != nil {
		// Parsers would differ over it, so only the very same text is the same.
		canonical = text
	} else if longest := 1 << 20; len(canonical) <= longest {
		definition.Text = canonical
	}
	definition.Digest = fmt.Sprintf("%x", sha256.Sum256(canonical))
	hint := func(name string) *bool {
		if kind := wire.Get(text, "annotations", name).Kind(); kind == 't' || kind == 'f' {
			return new(kind == 't')
		}
		return nil
	}
	definition.Hints = action.Hints{ReadOnly: hint("readOnlyHint"), Destructive: hint("destructiveHint"), OpenWorld: hint("openWorldHint")}
	return definition
}

// shown makes a server's name for something fit for a receipt that cannot be erased.
func shown(name string) string {
	const longest = 128 // the protocol's limit for a tool
	if len(name) > longest || secret.Within(name) {
		return "(not shown)"
	}
	return action.Printable(name)
}
