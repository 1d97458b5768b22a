package interp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
	"github.com/caveat-gate/caveat/camel/label"
)

type (
	expr func(*machine) Value
	stmt func(*machine) jump
	// target stores a value.
	target func(*machine, Value)
	node   = syntax.Node
)

type jump uint8

const (
	onward jump = iota
	breakOut
	skipRest
)

// compiler checks a plan as it turns it into closures.
type compiler struct {
	session  *Session
	source   string
	globals  map[string]int   // new in this plan; the session gets them if the check passes
	unbound  map[string]*node // first reads of names that nothing has defined so far
	scope    *scope
	sites    []site // taken in batches to save allocations
	effects  region // running totals
	unpacked *node  // see iterable
	loops    int
	watched  int // how many tries and lambdas enclose the code
	handler  int
}

// scope holds the variables of a comprehension or a lambda.
type scope struct {
	outer  *scope
	slots  map[string]int
	lambda *lambdaCode // nil for a comprehension
}

func newCompiler(s *Session, source string) *compiler {
	return &compiler{session: s, source: source, globals: map[string]int{}, unbound: map[string]*node{}}
}

func (c *compiler) plan(block *node) *Plan {
	p, body := &Plan{session: c.session}, block.Kids
	var last *node
	if n := len(body); n > 0 && body[n-1].IsExpression() {
		body, last = body[:n-1], body[n-1]
	}
	p.body = c.statements(body)
	if last != nil {
		p.result = c.expr(last)
	}
	if len(c.unbound) > 0 {
		c.undefined(slices.MinFunc(slices.Collect(maps.Values(c.unbound)), func(a, b *node) int { return a.Start - b.Start }))
	}
	maps.Copy(c.session.globals, c.globals)
	return p
}

func (c *compiler) site(n *node) *site {
	if len(c.sites) == cap(c.sites) {
		c.sites = make([]site, 0, 12)
	}
	c.sites = append(c.sites, site{c.source, n.Span, n == c.unpacked})
	return &c.sites[len(c.sites)-1]
}

func (c *compiler) reject(n *node, kind, format string, a ...any) {
	panic(c.site(n).locate(&Error{Type: kind, Message: fmt.Sprintf(format, a...)}))
}

func (c *compiler) refuse(n *node, format string, a ...any) { c.reject(n, "SyntaxError", format, a...) }

func (c *compiler) undefined(n *node) {
	instead := "assign it first, or use one of the tools and builtins"
	switch n.Text {
	case "true", "false", "null", "none":
		instead = "write True, False or None"
	case "exit", "quit":
		instead = "use if/else to skip the rest, or raise ValueError(\"why\")"
	case "vars":
		instead = "write value.model_dump()"
	case "open", "input", "eval", "exec", "compile", "globals", "locals", "__import__":
		instead = "a plan reaches the world only through its tools"
	case "setattr":
		instead = "write value.name = ..."
	case "frozenset":
		instead = "use set or tuple"
	}
	instead = cmp.Or(insteadOf(n.Text), instead)
	c.reject(n, "NameError", "name '%s' is not defined; %s", n.Text, instead)
}

func (c *compiler) newSlot(v Value) int {
	m := c.session.m
	m.slots = append(m.slots, v)
	return len(m.slots) - 1
}

// global returns the slot of a variable. It starts as what is predefined by that
// name, if anything, since a plan may well call its own variable sum or date.
func (c *compiler) global(name string) (slot int, known bool) {
	if slot, ok := c.session.globals[name]; ok {
		return slot, true
	}
	if slot, ok := c.globals[name]; ok {
		return slot, true
	}
	v, ok := c.session.host[name]
	if !ok {
		v, ok = predefined(name)
	}
	c.globals[name] = c.newSlot(v)
	return c.globals[name], ok
}

// local finds a variable of an enclosing scope, and has the lambdas between capture it.
func (c *compiler) local(name string) (int, bool) {
	for s := c.scope; s != nil; s = s.outer {
		slot, ok := s.slots[name]
		if !ok {
			continue
		}
		for inner := c.scope; inner != s; inner = inner.outer {
			if l := inner.lambda; l != nil {
				l.captures, inner.slots[name] = append(l.captures, slot), slot
			}
		}
		return slot, true
	}
	return 0, false
}

func (c *compiler) declare(name string) int {
	slot, ok := c.scope.slots[name]
	if !ok {
		slot = c.newSlot(Value{ref: absent{}})
		c.scope.slots[name] = slot
		if l := c.lambda(); l != nil {
			l.locals = append(l.locals, slot)
		}
	}
	return slot
}

// lambda returns the innermost lambda being compiled, or nil.
func (c *compiler) lambda() *lambdaCode {
	for s := c.scope; s != nil; s = s.outer {
		if s.lambda != nil {
			return s.lambda
		}
	}
	return nil
}

// tool returns the tool that an expression names, or nil.
func (c *compiler) tool(n *node) *Func {
	if b, ok := c.session.host[n.Text].ref.(*builtin); ok && n.Kind == syntax.Name {
		if _, shadowed := c.local(n.Text); !shadowed {
			return b.tool
		}
	}
	return nil
}

func (c *compiler) read(n *node) expr {
	slot, ok := c.local(n.Text)
	if !ok {
		if slot, ok = c.global(n.Text); !ok {
			c.unbound[n.Text] = n
		}
	}
	return func(m *machine) Value {
		v := &m.slots[slot]
		if v.missing() {
			m.unassigned(c.site(n), v.label, n.Text)
		}
		return *v
	}
}

func (m *machine) unassigned(at *site, l label.Label, name string) {
	m.at, m.read = at, l
	m.misuse("NameError", "name '%s' has no value yet; assign it first, on every path", name)
}

// write returns the slot of a global variable that is being assigned.
func (c *compiler) write(n *node) int {
	if b, ok := c.session.host[n.Text].ref.(*builtin); ok {
		c.refuse(n, "'%s' is a tool and cannot be assigned to; choose another name", b.name)
	}
	c.noteEffect(n)
	slot, _ := c.global(n.Text)
	delete(c.unbound, n.Text)
	c.effects.assigns = append(c.effects.assigns, slot)
	return slot
}

// change notes that the container which n evaluates to is changed in place.
func (c *compiler) change(n *node) {
	c.noteEffect(n)
	if _, local := c.local(n.Text); n.Kind != syntax.Name || local {
		c.effects.strays++
		return
	}
	slot, _ := c.global(n.Text)
	c.effects.changes = append(c.effects.changes, slot)
}

// noteEffect keeps lambdas free of effects, so that all which a region can
// change is written in the region itself.
func (c *compiler) noteEffect(n *node) {
	if c.lambda() != nil {
		c.refuse(n, "a lambda cannot assign or change anything; use a for loop")
	}
}

// region returns what the code compiled by f can do.
func (c *compiler) region(f func()) *region {
	from := c.effects
	f()
	to := c.effects
	return &region{to.assigns[len(from.assigns):], to.changes[len(from.changes):], counts{
		to.strays - from.strays, to.calls - from.calls, to.exits - from.exits, to.raises - from.raises, to.size - from.size,
	}}
}

// target compiles the left side of an assignment. Names are local to the
// current scope if there is one.
func (c *compiler) target(n *node) target {
	c.effects.size++
	at := c.site(n)
	switch n.Kind {
	case syntax.Name:
		var slot int
		if c.scope != nil {
			slot = c.declare(n.Text)
		} else {
			slot = c.write(n)
		}
		return func(m *machine, v Value) { m.slots[slot] = m.assigned(v) }
	case syntax.Tuple, syntax.List:
		return c.unpacking(n)
	case syntax.Attribute, syntax.Index:
		holder, key := c.place(n)
		return func(m *machine, v Value) { m.store(at, n.Kind, holder(m), key(m), v) }
	}
	c.refuse(n, "this cannot be assigned to; assign to a name, and compare with '=='")
	return nil
}

// place compiles the two parts of a[b] or a.b, which is about to be changed.
func (c *compiler) place(n *node) (holder, key expr) {
	holder = c.expr(n.Kids[0])
	c.change(n.Kids[0])
	if n.Kind == syntax.Attribute {
		return holder, constant(Str(c.attributeName(n)))
	}
	return holder, c.expr(n.Kids[1])
}

func (m *machine) store(at *site, kind syntax.Kind, holder, key, v Value) {
	m.operate(at, keyed, []Value{holder, key}, func() Value {
		if kind == syntax.Attribute {
			m.setField(holder, m.text(key), v)
		} else {
			m.setItem(holder, key, v)
		}
		m.changed(holder)
		return Value{}
	})
}

func (c *compiler) unpacking(n *node) target {
	at, star := c.site(n), -1
	targets := make([]target, len(n.Kids))
	for i, kid := range n.Kids {
		if kid.Kind == syntax.Star && star < 0 {
			star, kid = i, kid.Kids[0]
		}
		targets[i] = c.target(kid)
	}
	return func(m *machine, v Value) {
		base := len(m.stack)
		var from label.Label
		if l, ok := v.ref.(*list); ok && star < 0 && len(l.items) == len(targets) && m.shallow(v).IsZero() {
			m.stack = append(m.stack, l.items...) // nothing can fail, and there is nothing to join
		} else {
			from = m.operate(at, surface, []Value{v}, func() Value {
				m.unpack(m.items(v), len(targets), star)
				return Value{}
			}).label
		}
		for i, store := range targets {
			store(m, m.with(m.stack[base+i], from))
		}
		m.stack = m.stack[:base]
	}
}

// unpack pushes n values. The one at star, unless that is -1, takes the surplus.
func (m *machine) unpack(items []Value, n, star int) {
	switch {
	case star >= 0 && len(items) >= n-1:
		end := len(items) - (n - 1 - star)
		m.stack = append(append(append(m.stack, items[:star]...), m.newList(m.clone(items[star:end]))), items[end:]...)
	case len(items) < n:
		m.fail("ValueError", "not enough values to unpack (expected %d, got %d)", n, len(items))
	case len(items) > n:
		m.fail("ValueError", "too many values to unpack (expected %d)", n)
	default:
		m.stack = append(m.stack, items...)
	}
}
