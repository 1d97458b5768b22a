package interp

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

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
		return Str(m.str(v))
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
	case string:
		m.scan(len(x))
		return x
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
	switch x := v.ref.(type) {
	case *list:
		for _, item := range x.items {
			p.write(gap)
			p.value(item)
			gap = ", "
		}
	case *dict:
		for key, item := range x.all {
			p.write(gap)
			if p.value(key); !x.set {
				p.write(": ")
				p.value(item)
			}
			gap = ", "
		}
	case *record:
		p.fields(x, ", ")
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
	case l.view != "":
		return l.view + "([", "])"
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
	case string:
		p.alloc(len(x), 4)
		return pytext.Quote(x)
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

// format is Python's format(v, spec).
func (m *machine) format(v Value, spec string) string {
	if spec == "" {
		return m.str(v)
	}
	switch x := v.ref.(type) {
	case *moment:
		return m.strftime(x, spec)
	case *member:
		if v = x.value; !x.class.bare {
			v = Str(m.str(Value{ref: x}))
		}
	}
	if !v.isNumber() && !is[string](v) {
		m.misuse("TypeError", "unsupported format string passed to %s; write {value!s:...}", v.typeName())
	}
	s, err := pytext.ParseSpec(spec)
	m.must(err)
	return m.formatWith(v, s)
}

func (m *machine) formatWith(v Value, s pytext.Spec) string {
	m.alloc(s.Width+max(s.Precision, 0), 16)
	m.step(8 + s.Width/4)
	var text string
	var err error
	switch {
	case is[string](v):
		text, err = s.Text(m.text(v))
	case v.isInt() && !s.WantsFloat():
		m.step(v.big().BitLen())
		text, err = s.Int(v.big())
	default:
		text, err = s.Float(m.real(v))
	}
	m.must(err)
	return text
}

// percent is Python's template % values.
func (m *machine) percent(template string, operand Value) string {
	values := []Value{operand}
	if l, ok := operand.ref.(*list); ok && l.tuple {
		values = l.items
	}
	var out []byte
	for {
		text, rest, found := strings.Cut(template, "%")
		if out = m.appendText(out, text); !found {
			break
		}
		if name, after, ok := strings.Cut(rest, ")"); strings.HasPrefix(rest, "(") && ok {
			values, rest = []Value{m.item(Value{ref: m.mapping(operand)}, Str(name[1:]))}, after
		}
		s, after, err := pytext.ParsePercent(rest)
		m.must(err)
		if template = after; s.Verb == '%' {
			out = append(out, '%')
			continue
		}
		if len(values) == 0 {
			m.misuse("TypeError", "not enough arguments for format string")
		}
		out, values = m.appendText(out, m.percentField(values[0], s)), values[1:]
	}
	if len(values) > 0 && !is[*dict](operand) && typeOf(operand).kind != listKind {
		m.misuse("TypeError", "not all arguments converted during string formatting")
	}
	return string(out)
}

func (m *machine) percentField(v Value, s pytext.Spec) string {
	switch s.Verb {
	case 's', 'r', 'a':
		return m.formatWith(m.convert(v, string(s.Verb)), s.ForText())
	case 'd':
		if !v.plain().isInt() {
			v = m.truncate(m.real(v))
		}
	case 'x', 'X', 'o':
		m.bound(v)
	default:
		m.real(v)
	}
	return m.formatWith(v.plain(), s)
}

// template serves str.format. A field can index its argument and read its data
// attributes, which are a plan's own values and never the host's.
type template struct {
	*machine
	args
	auto, manual int
}

func (t *template) expand(text string, depth int) string {
	var out []byte
	for text != "" {
		i := strings.IndexAny(text, "{}")
		if i < 0 {
			return string(t.appendText(out, text))
		}
		if i+1 < len(text) && text[i+1] == text[i] {
			out, text = t.appendText(out, text[:i+1]), text[i+2:]
			continue
		}
		end := i + pytext.Closing(text[i:])
		if end <= i || depth > 1 {
			t.fail("ValueError", "the braces in the format string do not match; write '{{' and '}}' for plain ones")
		}
		out, text = t.appendText(out, text[:i], t.field(text[i+1:end], depth)), text[end+1:]
	}
	return string(out)
}

func (t *template) field(text string, depth int) string {
	text, spec, _ := strings.Cut(text, ":")
	text, conversion, converts := strings.Cut(text, "!")
	if converts && conversion != "s" && conversion != "r" && conversion != "a" {
		t.fail("ValueError", "a conversion must be !r, !s or !a")
	}
	name, path := cutAccess(text)
	v := t.argument(name)
	for path != "" {
		kind := path[0]
		name, path = cutAccess(path[1:])
		if kind == '[' {
			key := Str(strings.TrimSuffix(name, "]"))
			if i, err := strconv.ParseUint(key.String(), 10, 62); err == nil {
				key = Int(int64(i))
			}
			v = t.item(v, key)
			continue
		}
		inner, ok := attribute(v, name)
		if !ok {
			t.fail("AttributeError", "'%s' object has no attribute '%s'", v.typeName(), name)
		}
		v = inner
	}
	return t.format(t.convert(v, conversion), t.expand(spec, depth+1))
}

func cutAccess(text string) (name, rest string) {
	if i := strings.IndexAny(text, ".["); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func (t *template) argument(name string) Value {
	i, err := strconv.Atoi(name)
	switch {
	case name == "":
		i = t.auto
		t.auto++
	case err == nil && i >= 0:
		t.manual++
	default:
		if t.step(len(t.names)); !slices.Contains(t.names, name) {
			t.noKey(Str(name))
		}
		return t.named[slices.Index(t.names, name)]
	}
	if t.auto > 0 && t.manual > 0 {
		t.fail("ValueError", "cannot mix automatic and manual field numbering")
	}
	if i >= len(t.pos) {
		t.fail("IndexError", "Replacement index %d out of range for positional args tuple", i)
	}
	return t.pos[i]
}
