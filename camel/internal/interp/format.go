package interp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/pytext"
)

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
	if !v.isNumber() && !is[*string](v) {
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
	case is[*string](v):
		text, err = s.Text(m.text(v))
	case v.isInt() && !s.WantsFloat():
		n := v.big()
		m.step(n.BitLen())
		text, err = s.Int(n)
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
