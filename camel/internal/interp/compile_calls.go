package interp

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
)

// argument is a compiled argument. Its kind is Star, Spread, Keyword or another.
type argument struct {
	kind  syntax.Kind
	name  string
	value expr
}

// mutates reports whether methods of this name change their receiver. They are
// known by name so that a change can be seen in a branch that does not run.
func mutates(method string) bool {
	switch method {
	case "append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "update", "setdefault",
		"popitem", "add", "discard", "difference_update", "intersection_update", "symmetric_difference_update":
		return true
	}
	return false
}

func (c *compiler) call(n *node) expr {
	c.effects.calls++
	at, callee := c.site(n), n.Kids[0]
	if callee.Kind == syntax.Attribute {
		return c.methodCall(n)
	}
	if tool := c.tool(callee); tool != nil {
		c.checkToolCall(n, tool)
	}
	if callee.Text == "getattr" && len(n.Kids) > 2 && n.Kids[2].Kind == syntax.String {
		c.attributeName(n.Kids[2])
	}
	function, arguments := c.expr(callee), c.arguments(n)
	return func(m *machine) Value {
		f, base := function(m), len(m.stack)
		m.stack = append(m.stack, Value{})
		names, spread := m.pushArguments(at, arguments)
		return m.invoke(at, f, base, names, spread)
	}
}

func (c *compiler) methodCall(n *node) expr {
	at, callee := c.site(n), n.Kids[0]
	receiver, name, arguments := c.expr(callee.Kids[0]), c.attributeName(callee), c.arguments(n)
	changes := mutates(name)
	if changes {
		c.change(callee.Kids[0])
	}
	var last methodCache
	return func(m *machine) Value {
		self, base := receiver(m), len(m.stack)
		method := last.methodOf(self, name)
		if method.fn == nil {
			f := m.watch(m.attributeOf(at, self, name))
			m.stack = append(m.stack, Value{})
			names, spread := m.pushArguments(at, arguments)
			return m.invoke(at, f, base, names, spread)
		}
		m.stack = append(m.stack, self)
		names, spread := m.pushArguments(at, arguments)
		return m.apply(at, method, base, names, spread, changes)
	}
}

// arguments compiles them in the order of evaluation: positional ones first.
func (c *compiler) arguments(call *node) []argument {
	var positional, named []argument
	for i, n := range call.Kids[1:] {
		switch n.Kind {
		case syntax.Keyword, syntax.Spread:
			if n.Kind == syntax.Keyword && slices.ContainsFunc(named, func(a argument) bool { return a.name == n.Text }) {
				c.refuse(n, "the argument '%s' is given twice; leave one out", n.Text)
			}
			if len(named) == maxNamed {
				c.refuse(n, "a call takes at most %d named arguments; pass a dict", maxNamed)
			}
			named = append(named, argument{n.Kind, n.Text, c.expr(n.Kids[0])})
		case syntax.Star:
			positional = append(positional, argument{kind: n.Kind, value: c.expr(n.Kids[0])})
		default:
			if len(named) > 0 {
				c.refuse(n, "a positional argument follows a named one; name it too")
			}
			if i == 0 {
				positional = append(positional, argument{value: c.firstArgument(call.Kids[0], n)})
			} else {
				positional = append(positional, argument{value: c.expr(n)})
			}
		}
	}
	return append(positional, named...)
}

// maxNamed bounds the quadratic search for a name that is given twice.
const maxNamed = 1000

// firstArgument stops a generator early for the builtins that would.
func (c *compiler) firstArgument(callee, n *node) expr {
	if callee.Kind != syntax.Name {
		return c.expr(n)
	}
	var enough func(Value) (stop, looked bool)
	switch callee.Text {
	case "any":
		enough = func(v Value) (bool, bool) { return v.truth(), true }
	case "all":
		enough = func(v Value) (bool, bool) { return !v.truth(), true }
	case "next":
		enough = func(Value) (bool, bool) { return true, false }
		if n.Kind != syntax.Loop && n.Kind != syntax.Call {
			c.refuse(n, "an iterator cannot be kept in a variable; write next(x for x in items if ...), or items[0]")
		}
	}
	if enough == nil || n.Kind != syntax.Loop || n.Text != "generator" {
		return c.expr(n)
	}
	e := c.comprehension(n, enough)
	return func(m *machine) Value { return m.watch(e(m)) }
}

// checkToolCall finds a wrong call before an earlier one has had its effect.
func (c *compiler) checkToolCall(n *node, tool *Func) {
	names, given := make([]string, len(tool.Params)), make([]bool, len(tool.Params))
	for i, p := range tool.Params {
		names[i] = p.Name
	}
	wrong := func(at *node, what, name string) {
		c.reject(at, "TypeError", "%s; write %s(%s)", strings.Replace(what, "%s", name, 1), tool.Name, strings.Join(names, ", "))
	}
	for i, arg := range n.Kids[1:] {
		switch arg.Kind {
		case syntax.Star, syntax.Spread:
			return
		case syntax.Keyword:
			if i = slices.Index(names, arg.Text); i < 0 {
				wrong(arg, "there is no parameter '%s'", arg.Text)
			}
		}
		if i >= len(names) {
			wrong(arg, "there are too many arguments", "")
		}
		if given[i] {
			wrong(arg, "the argument '%s' is given twice", names[i])
		}
		given[i] = true
	}
	for i, p := range tool.Params {
		if p.Required && !given[i] {
			wrong(n, "the argument '%s' is missing", p.Name)
		}
	}
}
