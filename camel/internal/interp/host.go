package interp

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel/label"
)

// Func is a tool: a function of the host that a plan may call.
type Func struct {
	Name   string
	Params []Param
	// Halts marks a function whose failure an attacker can provoke, such as the
	// quarantined model. In strict mode its arguments join the control context
	// for the rest of the session.
	Halts bool
	// Call runs the tool. Its result is copied and joined with the labels of the
	// arguments. An *Error is raised in the plan, which may catch it. Any other
	// error, such as a denial, ends the run: no plan can catch it, and Run
	// returns it unchanged.
	Call func(context.Context, *Call) (Value, error)
}

// Param is a parameter of a Func. It can be given by position or by name.
type Param struct {
	Name     string
	Doc      string
	Type     *Type // arguments are validated and coerced to it; nil takes anything
	Required bool
}

// Call is one call of a Func.
type Call struct {
	Args    []Arg       // only those that the plan wrote, in the order of Params
	Context label.Label // the conditions that led to the call
	Line    int
}

// Arg is a named argument.
type Arg struct {
	Name  string
	Value Value
}

// Arg returns the argument for a parameter, if the plan gave one.
func (c *Call) Arg(name string) (Value, bool) {
	for _, a := range c.Args {
		if a.Name == name {
			return a.Value, true
		}
	}
	return Value{}, false
}

// Label joins the deep labels of all the arguments.
func (c *Call) Label() label.Label { return c.object().Deep() }

// JSON returns the arguments as one object.
func (c *Call) JSON() (jsontext.Value, error) { return c.object().JSON() }

func (c *Call) object() Value {
	m := detached()
	d := m.newDict()
	for _, a := range c.Args {
		d.put(m, Str(a.Name), a.Value)
	}
	return Value{ref: d}
}

// builtin wraps the function so that it is called like any other.
func (f *Func) builtin() *builtin {
	names := make([]string, len(f.Params))
	for i, p := range f.Params {
		names[i] = p.Name
	}
	return &builtin{name: f.Name, tool: f, fn: func(m *machine, a args) Value {
		call := &Call{Context: m.pc, Line: m.at.line()}
		for i, v := range a.bind(m, 0, names...) {
			p := f.Params[i]
			switch {
			case !v.missing():
				call.Args = append(call.Args, Arg{p.Name, m.validate(m.adopt(v), p.Type, f.Name+"."+p.Name)})
			case p.Required:
				m.misuse("TypeError", "%s() is missing the argument '%s'", f.Name, p.Name)
			}
		}
		return m.callHost(f, call)
	}}
}

func (m *machine) callHost(f *Func, call *Call) Value {
	m.checkpoint()
	if f.Halts && m.strict {
		m.keep(m.read)
	}
	start := time.Now()
	result, err := f.Call(m.ctx, call)
	m.deadline = m.deadline.Add(time.Since(start))
	if raised := (*Error)(nil); errors.As(err, &raised) {
		e := *raised
		e.Label = m.join(e.Label, m.read)
		m.raise(&e)
	} else if err != nil {
		panic(fatal{err})
	}
	return m.adopt(result)
}

// adopt copies a value that crosses to or from the host, labels included, so
// that neither side can change what the other holds.
func (m *machine) adopt(v Value) Value {
	m.step(1)
	if v.header() == nil {
		return v
	}
	defer m.nest().leave()
	out := Value{label: v.label}
	switch x := v.ref.(type) {
	case *list:
		out.ref = m.newSequence(m.adoptAll(x.items), x.tuple).ref
	case *dict:
		d := m.copyDict(x)
		for i := range d.entries {
			d.entries[i].value = m.adopt(d.entries[i].value)
		}
		out.ref = d
	case *record:
		out.ref = m.newRecord(x.class, m.adoptAll(x.fields)).ref
	}
	from := *v.header()
	out.header().extent, from.extent = from.extent, label.Label{}
	out.header().shape = m.shape(&from)
	return out
}

func (m *machine) adoptAll(items []Value) []Value {
	m.alloc(len(items), valueSize)
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = m.adopt(item)
	}
	return items
}
