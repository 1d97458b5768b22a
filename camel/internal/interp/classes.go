package interp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
)

// record is an instance of a BaseModel or a dataclass.
type record struct {
	header
	class  *Type
	fields []Value
}

// field is a field of a record class, and also what Field(...) returns.
type field struct {
	name, doc string
	typ       *Type
	fallback  Value // the default; missing if the field is required
	omit      bool  // None is left out of JSON, as the host's schema has no null
	bounds    []limit
	pattern   *regexp.Regexp
}

// limit is a constraint of Field(...), such as ge=1.
type limit struct {
	op     operator
	length bool
	value  Value
}

// maxFields bounds a class, whose fields are searched in order.
const maxFields = 1000

func (m *machine) newRecord(class *Type, fields []Value) Value {
	m.step(len(fields))
	return Value{ref: &record{m.newHeader(true), class, fields}}
}

func (t *Type) fieldIndex(name string) int {
	for i := range t.fields {
		if t.fields[i].name == name {
			return i
		}
	}
	return -1
}

func (t *Type) names() []string {
	names := make([]string, len(t.fields))
	for i, f := range t.fields {
		names[i] = f.name
	}
	return names
}

func (t *Type) fieldNames() string { return strings.Join(t.names(), ", ") }

func (m *machine) setField(holder Value, name string, v Value) {
	r, ok := holder.ref.(*record)
	if !ok || r.class.fieldIndex(name) < 0 {
		m.misuse("AttributeError", "'%s' object has no field '%s' to set%s", holder.typeName(), name, attributeHint(holder, name))
	}
	r.fields[r.class.fieldIndex(name)] = v
}

// class compiles a definition to an operation on its decorator, its bases, and
// the annotation and value of each line. So the class has the labels of them all.
func (c *compiler) class(n *node) expr {
	if len(n.Kids) == 2 && n.Kids[1] == nil {
		c.refuse(n, "a class needs a base; write class %s(BaseModel)", n.Text)
	}
	operands := c.exprs(n.Kids[1:])
	bases, doc := len(operands), ""
	var names []string
	for i, line := range n.Kids[0].Kids {
		switch {
		case line.Kind == syntax.String && i == 0:
			doc = strings.TrimSpace(line.Text)
			continue
		case line.Kind == syntax.String, line.Kind == syntax.Pass, line.Kind == syntax.Constant:
			continue
		case line.Kind == syntax.Annotated && line.Kids[0].Kind == syntax.Name:
			value := constant(Value{ref: absent{}})
			if line.Kids[2] != nil {
				value = c.expr(line.Kids[2])
			}
			names, operands = append(names, line.Kids[0].Text), append(operands, c.expr(c.annotation(line.Kids[1])), value)
		case line.Kind == syntax.Assign && len(line.Kids) == 2 && line.Kids[1].Kind == syntax.Name:
			names, operands = append(names, line.Kids[1].Text), append(operands, constant(Value{ref: absent{}}), c.expr(line.Kids[0]))
		default:
			c.refuse(line, "a class holds only fields; write 'name: type' or 'name: type = default'")
		}
	}
	return c.combine(n, whole, operands, func(m *machine, v []Value) Value {
		t := m.newClass(n.Text, v[0], v[1:bases])
		t.doc = doc
		for i, name := range names {
			m.addLine(t, name, v[bases+2*i], v[bases+2*i+1])
		}
		return Value{ref: t}
	})
}

// annotation checks that n only names types, and reads "Name" as Name.
func (c *compiler) annotation(n *node) *node {
	switch {
	case n.Kind == syntax.String && syntax.IsName(n.Text):
		n.Kind = syntax.Name
	case n.Kind == syntax.Index && n.Kids[0].Text == "Literal":
		n.Walk(func(part *node) bool {
			if part.Kind == syntax.Call {
				c.refuse(part, "Literal takes only constants; write Literal[\"a\", \"b\"]")
			}
			return true
		})
	case n.Kind == syntax.Name, n.Kind == syntax.Constant, n.Kind == syntax.Attribute, n.Kind == syntax.Index,
		n.Kind == syntax.Tuple, n.Kind == syntax.Binary && n.Text == "|":
		for _, kid := range n.Kids {
			c.annotation(kid)
		}
	default:
		c.refuse(n, "an annotation can only name types; write one such as str, list[int] or float | None")
	}
	return n
}

func (m *machine) newClass(name string, decorator Value, bases []Value) *Type {
	t := &Type{kind: recordKind, name: name}
	if b, ok := decorator.ref.(*builtin); ok && b.name == "dataclass" {
		t.dataclass = true
	} else if !decorator.IsNone() {
		m.misuse("TypeError", "the only decorator is @dataclass")
	}
	for i, v := range bases {
		base, _ := v.ref.(*Type)
		last := i == len(bases)-1
		switch {
		case base == nil:
		case base.kind == exceptionKind:
			m.misuse("TypeError", "a plan cannot define an exception; write raise ValueError(\"why\")")
		case base.kind == recordKind && len(bases) == 1:
			t.parent, t.fields = base, slices.Clone(base.fields)
			t.dataclass = t.dataclass || base.dataclass
			m.step(len(t.fields))
			if t.size = base.size + 1; t.size > maxTypeSize {
				m.tooDeep()
			}
			continue
		case !last && (base.kind == strKind || base.kind == intKind), last && base.kind >= strEnumKind:
			t.kind, t.mixin, t.bare = enumKind, true, last
			continue
		case last && base == &basics[enumKind]:
			t.kind = enumKind
			continue
		}
		m.misuse("TypeError", "a class derives from BaseModel, Enum or one class of yours; write class %s(BaseModel)", name)
	}
	return t
}

func (m *machine) addLine(t *Type, name string, annotation, v Value) {
	if m.step(len(t.fields) + len(t.members)); len(t.fields)+len(t.members) == maxFields {
		m.exceed("a class has more than %d fields; use a dict", maxFields)
	}
	if t.kind == enumKind {
		if v.missing() || typeOf(v).kind > strKind {
			m.misuse("TypeError", "a member of an enum is a string or a number; write %s = \"%[1]s\"", name)
		}
		t.members = append(t.members, &member{t, name, v})
		return
	}
	if annotation.missing() {
		m.misuse("TypeError", "the field '%s' needs a type; write '%[1]s: type = default'", name)
	}
	f := field{fallback: m.adopt(v)}
	if given, ok := v.ref.(*field); ok {
		f = *given
	}
	f.name, f.typ = name, m.typeFrom(annotation)
	if i := t.fieldIndex(name); i >= 0 {
		t.fields[i] = f
	} else {
		t.fields = append(t.fields, f)
	}
}

func newField(m *machine, a args) Value {
	v := a.bind(m, 0, "default", "default_factory", "description", "pattern",
		"ge", "gt", "le", "lt", "min_length", "max_length", "min_items", "max_items", "title", "examples", "example")
	f := &field{fallback: m.adopt(v[0])}
	if v[0].ref == &basics[ellipsisKind] {
		f.fallback = Value{ref: absent{}}
	}
	if v[1].given() {
		f.fallback = m.adopt(m.callback(v[1]))
	}
	if v[2].given() {
		f.doc = m.text(v[2])
	}
	if v[3].given() {
		var err error
		m.alloc(len(m.text(v[3])), 1<<16) // a repeat count multiplies the program by up to 1,000
		f.pattern, err = regexp.Compile(m.text(v[3]))
		m.must(err)
	}
	for i, op := range []operator{greaterOrEqual, greater, lessOrEqual, less, greaterOrEqual, lessOrEqual, greaterOrEqual, lessOrEqual} {
		if bound := v[4+i]; bound.given() {
			m.real(bound)
			f.bounds = append(f.bounds, limit{op, i >= 4, bound})
		}
	}
	return Value{ref: f}
}

// dataclass serves @dataclass(frozen=True) and the like, whose options change nothing here.
func dataclass(m *machine, a args) Value {
	if len(a.pos) > 0 {
		m.misuse("TypeError", "write @dataclass on the line above the class")
	}
	v, _ := predefined("dataclass")
	return v
}
