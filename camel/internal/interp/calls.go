package interp

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
	"github.com/caveat-gate/caveat/camel/label"
)

// builtin is a function or a method written in Go.
type builtin struct {
	name  string
	reach reach
	fn    function
	tool  *Func
}

// function must not keep the slices in its arguments, which are on the stack.
type function func(*machine, args) Value

type args struct {
	name  string // of the function
	self  Value
	pos   []Value
	names []string
	named []Value
}

// bound is a method together with its receiver.
type bound struct {
	builtin
	self Value
}

// lambdaCode is a compiled lambda. Its variables have fixed slots, which a call
// saves and restores.
type lambdaCode struct {
	params   []string
	locals   []int // the parameters first
	captures []int
	body     expr
	size     int
	height   int
}

type lambda struct {
	*lambdaCode
	captured []Value
}

// pushArguments returns the names of the last ones, and the label of what was
// unpacked, which decides how many there are.
func (m *machine) pushArguments(at *site, arguments []argument) (names []string, spread label.Label) {
	for i := range arguments {
		a := &arguments[i]
		v := a.value(m)
		switch a.kind {
		case syntax.Star, syntax.Spread:
			from := m.operate(at, surface, []Value{v}, func() Value {
				if a.kind == syntax.Star {
					items := m.items(v)
					m.alloc(len(m.stack)+len(items), valueSize)
					m.stack = append(m.stack, items...)
				} else {
					names = m.pushNamed(names, m.mapping(v))
				}
				return Value{}
			})
			spread = m.join(spread, from.label)
			continue
		case syntax.Keyword:
			names = append(names, a.name)
		}
		m.stack = append(m.stack, v)
	}
	return names, spread
}

func (m *machine) pushNamed(names []string, d *dict) []string {
	for key, v := range d.all {
		names, m.stack = append(names, m.text(key)), append(m.stack, v)
	}
	m.step(d.size)
	return names
}

// invoke calls f. The stack holds, from base, a place for the receiver and then
// the arguments; invoke pops them.
func (m *machine) invoke(at *site, f Value, base int, names []string, spread label.Label) Value {
	// Data that chose the function is a condition of all that the function does.
	saved := m.pc
	m.pc = m.join(m.pc, f.label)
	m.mayPrint(f.label)
	m.at, m.read = at, m.join(f.label, spread)
	var v Value
	switch x := f.ref.(type) {
	case *builtin:
		v = m.apply(at, x, base, names, m.read, false)
	case *bound:
		m.stack[base] = x.self
		v = m.apply(at, &x.builtin, base, names, m.read, false)
	case *Type:
		b := x.constructor()
		m.stack[base] = Value{ref: x}
		v = m.apply(at, &b, base, names, m.read, false)
	case *lambda:
		v = m.callLambda(x, base, names, spread)
	default:
		m.misuse("TypeError", "'%s' object is not callable", f.typeName())
	}
	m.restore(saved)
	return m.with(v, f.label)
}

func (m *machine) apply(at *site, b *builtin, base int, names []string, extra label.Label, changes bool) Value {
	operands := m.stack[base:]
	if !extra.IsZero() {
		for i := 1; i < len(operands); i++ {
			operands[i] = m.with(operands[i], extra)
		}
	}
	v := m.operate(at, b.reach, operands, func() Value {
		m.read = m.join(m.read, extra)
		split := len(operands) - len(names)
		v := b.fn(m, args{b.name, operands[0], operands[1:split], names, operands[split:]})
		if changes {
			m.changed(operands[0])
		}
		return v
	})
	m.stack = m.stack[:base]
	return v
}

// callback calls f for the builtin under way, whose operands decide how often.
func (m *machine) callback(f Value, arguments ...Value) Value {
	at, read, saved, base := m.at, m.read, m.pc, len(m.stack)
	m.pc = m.join(m.pc, read)
	m.stack = append(m.stack, Value{})
	for _, v := range arguments {
		m.stack = append(m.stack, m.with(v, read))
	}
	v := m.nest().invoke(at, f, base, nil, label.Label{})
	m.leave()
	m.restore(saved)
	m.at, m.read = at, m.join(read, m.deep(v))
	return v
}

func (c *compiler) lambdaExpr(n *node) expr {
	code := &lambdaCode{height: n.Height()}
	c.scope = &scope{outer: c.scope, slots: map[string]int{}, lambda: code}
	for _, p := range n.Kids[1:] {
		if c.declare(p.Text); len(code.locals) == len(code.params) {
			c.refuse(p, "the parameter '%s' is named twice", p.Text)
		}
		code.params = append(code.params, p.Text)
	}
	c.watched++ // it may be called inside a try
	code.size = c.region(func() { code.body = c.expr(n.Kids[0]) }).size
	c.watched--
	c.scope = c.scope.outer
	return func(m *machine) Value {
		m.step(len(code.captures))
		l := &lambda{lambdaCode: code}
		for _, slot := range code.captures {
			l.captured = append(l.captured, m.slots[slot])
		}
		return Value{ref: l}
	}
}

func (m *machine) callLambda(l *lambda, base int, names []string, spread label.Label) Value {
	defer m.nest().leave()
	if m.calls += l.height; m.calls > maxCalls {
		m.tooDeep()
	}
	m.step(l.size + len(l.locals))
	split := len(m.stack) - len(names)
	a := args{name: "<lambda>", pos: m.stack[base+1 : split], names: names, named: m.stack[split:]}
	values := a.bind(m, len(l.params), l.params...)
	kept := len(m.stack)
	for i, slot := range l.locals {
		if m.stack = append(m.stack, m.slots[slot]); i < len(values) {
			m.slots[slot] = m.with(values[i], spread)
		}
	}
	for i, slot := range l.captures {
		m.stack, m.slots[slot] = append(m.stack, m.slots[slot]), l.captured[i]
	}
	v := l.body(m)
	for i, slot := range l.locals {
		m.slots[slot] = m.stack[kept+i]
	}
	for i, slot := range l.captures {
		m.slots[slot] = m.stack[kept+len(l.locals)+i]
	}
	m.stack, m.calls = m.stack[:base], m.calls-l.height
	return v
}

// bind matches arguments to parameters, of which the first few are required.
// One that is left out is missing.
func (m *machine) bind(a *args, required int, params []string) []Value {
	function := a.name
	if len(a.pos) > len(params) {
		m.misuse("TypeError", "%s() takes at most %d arguments: (%s)", function, len(params), strings.Join(params, ", "))
	}
	base := len(m.stack)
	for i := range params {
		if i < len(a.pos) {
			m.stack = append(m.stack, a.pos[i])
		} else {
			m.stack = append(m.stack, Value{ref: absent{}})
		}
	}
	values := m.stack[base:len(m.stack):len(m.stack)]
	for i, name := range a.names {
		m.step(len(params))
		at := slices.Index(params, name)
		if at < 0 || !values[at].missing() {
			m.fail("TypeError", "%s() got an unexpected or repeated argument '%s'; it takes (%s)", function, name, strings.Join(params, ", "))
		}
		values[at] = a.named[i]
	}
	for i, v := range values[:required] {
		if v.missing() {
			m.misuse("TypeError", "%s() is missing the argument '%s'", function, params[i])
		}
	}
	return values
}

func (a *args) bind(m *machine, required int, params ...string) []Value {
	if len(a.pos) == len(params) && len(a.names) == 0 {
		return a.pos
	}
	return m.bind(a, required, params)
}

// one returns the only argument.
func (a *args) one(m *machine) Value { return a.bind(m, 1, "value")[0] }

// options binds the named arguments of a function that takes any number of others.
func (a args) options(m *machine, params ...string) []Value {
	a.pos = nil
	return a.bind(m, 0, params...)
}
