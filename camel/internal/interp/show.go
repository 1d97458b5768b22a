package interp

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/caveat-gate/caveat/camel/internal/pytext"
)

// appendText is append within the limits.
func (m *machine) appendText(b []byte, texts ...string) []byte {
	for _, text := range texts {
		if len(b)+len(text) > cap(b) {
			size := max(64, len(b)+len(b)/2+len(text))
			m.alloc(size, 1)
			b = append(make([]byte, 0, size), b...)
		}
		m.scan(len(text))
		b = append(b, text...)
	}
	return b
}

// convert applies !s, !r or !a.
func (m *machine) convert(v Value, conversion string) Value {
	switch conversion {
	case "s":
		return m.strOf(m.str(v))
	case "r":
		return Str(m.repr(v))
	case "a":
		text := m.repr(v)
		m.alloc(len(text), 5)
		return Str(pytext.ASCII(text))
	}
	return v
}

func (m *machine) str(v Value) string {
	switch x := v.ref.(type) {
	case *string:
		m.scan(len(*x))
		return *x
	case small:
		return strconv.FormatInt(v.n, 10)
	case *member:
		if x.class.bare {
			return m.str(x.value)
		}
		return x.class.name + "." + x.name
	case *exception:
		return x.message
	case *moment:
		return x.iso(" ", "auto")
	case delta:
		return x.String()
	case *zone:
		return x.String()
	case *record:
		if !x.class.dataclass {
			p := printer{machine: m}
			p.fields(x, " ")
			return string(p.out)
		}
	}
	return m.repr(v)
}

func (m *machine) repr(v Value) string {
	p := printer{machine: m}
	p.value(v)
	return string(p.out)
}

type printer struct {
	*machine
	out  []byte
	open []*header // the containers being printed, to notice one inside itself
}

func (p *printer) write(texts ...string) { p.out = p.appendText(p.out, texts...) }

func (p *printer) value(v Value) {
	h := v.header()
	if h == nil {
		p.write(p.scalar(v))
		return
	}
	defer p.nest().leave()
	before, after := brackets(v)
	if p.write(before); slices.Contains(p.open, h) {
		p.write("...", after)
		return
	}
	p.open = append(p.open, h)
	gap := ""
	if r, ok := v.ref.(*record); ok {
		p.fields(r, ", ")
	} else if d, ok := v.ref.(*dict); ok && !d.set {
		for key, item := range d.all {
			p.write(gap)
			p.value(key)
			p.write(": ")
			p.value(item)
			gap = ", "
		}
	} else {
		for _, item := range p.items(v) {
			p.write(gap)
			p.value(item)
			gap = ", "
		}
	}
	p.open = p.open[:len(p.open)-1]
	p.write(after)
}

func brackets(v Value) (before, after string) {
	switch x := v.ref.(type) {
	case *record:
		return x.class.name + "(", ")"
	case *dict:
		if x.set && x.size == 0 {
			return "set(", ")"
		}
		return "{", "}"
	}
	switch l := v.ref.(*list); {
	case l.view != noView:
		return "dict_" + viewNames[l.view] + "([", "])"
	case !l.tuple:
		return "[", "]"
	case len(l.items) == 1:
		return "(", ",)"
	}
	return "(", ")"
}

func (p *printer) fields(r *record, gap string) {
	for i, f := range r.class.fields {
		if i > 0 {
			p.write(gap)
		}
		p.write(f.name, "=")
		p.value(r.fields[i])
	}
}

func (p *printer) scalar(v Value) string {
	switch x := v.ref.(type) {
	case nil:
		return "None"
	case boolean:
		return [...]string{"False", "True"}[v.n]
	case small:
		return strconv.FormatInt(v.n, 10)
	case *big.Int:
		p.step(x.BitLen())
		return x.String()
	case float:
		return pytext.Float(v.float())
	case *string:
		p.alloc(len(*x), 4)
		return pytext.Quote(*x)
	case *member:
		return fmt.Sprintf("<%s.%s: %s>", x.class.name, x.name, p.scalar(x.value))
	case *span:
		if x.step == 1 {
			return fmt.Sprintf("range(%d, %d)", x.start, x.stop)
		}
		return fmt.Sprintf("range(%d, %d, %d)", x.start, x.stop, x.step)
	case *exception:
		if x.message == "" || x.kind == "KeyError" {
			return x.kind + "(" + x.message + ")"
		}
		return x.kind + "(" + p.scalar(Str(x.message)) + ")"
	case *Type:
		return p.class(x)
	case interface{ repr() string }:
		return x.repr()
	}
	return "<" + v.typeName() + ">"
}

func (p *printer) class(t *Type) string {
	switch {
	case t.kind == ellipsisKind:
		return "Ellipsis"
	case t.args != nil || t.literals != nil:
		return t.spell(p.machine)
	case t.kind == enumKind:
		return "<enum '" + t.name + "'>"
	case t.kind >= datetimeKind && t.kind <= deltaKind, t.kind == zoneKind:
		return "<class 'datetime." + t.name + "'>"
	}
	return "<class '" + t.name + "'>"
}
