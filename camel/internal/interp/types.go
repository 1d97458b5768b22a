package interp

import (
	"math/big"
	"slices"
	"strings"
)

// Type is a class, or an annotation such as list[str] | None.
type Type struct {
	kind typeKind
	name string
	args []*Type // of a container or a union; tuple[T, ...] ends in the ellipsis

	doc       string
	parent    *Type
	fields    []field // of a record class
	dataclass bool
	members   []*member // of an enum
	mixin     bool      // an enum whose members are also strings or ints
	bare      bool      // an enum whose members print as their values
	literals  []Value
	size      int // of the annotation written out, which doubling could explode
}

type typeKind uint8

const (
	anyKind typeKind = iota
	noneKind
	boolKind
	intKind
	floatKind
	strKind
	emailKind
	listKind
	tupleKind
	setKind
	dictKind
	datetimeKind
	naiveKind
	dateKind
	timeKind
	deltaKind
	unionKind
	literalKind
	recordKind
	enumKind
	// The rest have no JSON form.
	optionalKind
	ellipsisKind
	zoneKind
	rangeKind
	typeTypeKind
	functionKind
	moduleKind
	fieldKind
	sliceKind
	exceptionKind
	strEnumKind
	intEnumKind
)

// basics are the types without parameters. Nothing writes to them.
var basics = [...]Type{
	{kind: anyKind, name: "Any"}, {kind: noneKind, name: "NoneType"}, {kind: boolKind, name: "bool"},
	{kind: intKind, name: "int"}, {kind: floatKind, name: "float"}, {kind: strKind, name: "str"},
	{kind: emailKind, name: "EmailStr"}, {kind: listKind, name: "list"}, {kind: tupleKind, name: "tuple"},
	{kind: setKind, name: "set"}, {kind: dictKind, name: "dict"}, {kind: datetimeKind, name: "datetime"},
	{kind: naiveKind, name: "NaiveDatetime"}, {kind: dateKind, name: "date"}, {kind: timeKind, name: "time"},
	{kind: deltaKind, name: "timedelta"}, {kind: unionKind, name: "Union"}, {kind: literalKind, name: "Literal"},
	{kind: recordKind, name: "BaseModel"}, {kind: enumKind, name: "Enum"}, {kind: optionalKind, name: "Optional"},
	{kind: ellipsisKind, name: "..."}, {kind: zoneKind, name: "timezone"}, {kind: rangeKind, name: "range"},
	{kind: typeTypeKind, name: "type"}, {kind: functionKind, name: "function"}, {kind: moduleKind, name: "module"},
	{kind: fieldKind, name: "FieldInfo"}, {kind: sliceKind, name: "slice"}, {kind: exceptionKind, name: "Exception"},
	{kind: strEnumKind, name: "StrEnum"}, {kind: intEnumKind, name: "IntEnum"},
}

const maxTypeSize = 200

// member is a member of an enum.
type member struct {
	class *Type
	name  string
	value Value
}

func basic(kind typeKind) Value { return Value{ref: &basics[kind]} }

func typeOf(v Value) *Type {
	kind := functionKind
	switch x := v.ref.(type) {
	case nil, absent:
		kind = noneKind
	case boolean:
		kind = boolKind
	case small, *big.Int:
		kind = intKind
	case float:
		kind = floatKind
	case *string:
		kind = strKind
	case *list:
		if kind = listKind; x.tuple {
			kind = tupleKind
		}
	case *dict:
		if kind = dictKind; x.set {
			kind = setKind
		}
	case *record:
		return x.class
	case *member:
		return x.class
	case *exception:
		return &Type{kind: exceptionKind, name: x.kind}
	case *moment:
		kind = x.kind
	case delta:
		kind = deltaKind
	case *zone:
		kind = zoneKind
	case *span:
		kind = rangeKind
	case *Type:
		kind = typeTypeKind
	case *module:
		kind = moduleKind
	case *field:
		kind = fieldKind
	case *slice:
		kind = sliceKind
	}
	return &basics[kind]
}

// String spells the type as an annotation.
func (t *Type) String() string {
	if t == nil {
		return "Any"
	}
	return Value{ref: t}.show(func(m *machine, _ Value) string { return t.spell(m) })
}

func (t *Type) spell(m *machine) string {
	var parts []string
	for _, arg := range t.args {
		parts = append(parts, arg.spell(m))
	}
	for _, v := range t.literals {
		parts = append(parts, m.repr(v))
	}
	switch {
	case t.kind == noneKind:
		return "None"
	case parts == nil:
		return t.name
	case t.kind == unionKind:
		return strings.Join(parts, " | ")
	}
	return t.name + "[" + strings.Join(parts, ", ") + "]"
}

func (t *Type) hasSchema() bool {
	return t.kind < unionKind || t.kind <= enumKind && t != &basics[t.kind]
}

// arg returns a parameter of a container type, or nil for any.
func (t *Type) arg(i int) *Type {
	if t.variadic() && t.kind != dictKind {
		i = 0
	}
	if i < len(t.args) {
		return t.args[i]
	}
	return nil
}

// variadic is false only for a tuple of fixed length.
func (t *Type) variadic() bool {
	return t.kind != tupleKind || len(t.args) == 0 || t.args[len(t.args)-1].kind == ellipsisKind
}

func (m *machine) typeFrom(v Value) *Type {
	if v.IsNone() {
		return &basics[noneKind]
	}
	t, ok := v.AsType()
	if !ok {
		m.misuse("TypeError", "this is not a type for data; write one such as str, list[int], float | None or a BaseModel class")
	}
	return t
}

func (m *machine) generic(kind typeKind, args ...*Type) *Type {
	t := &Type{kind: kind, name: basics[kind].name, args: args}
	for _, arg := range args {
		t.size += arg.size + 1
	}
	if m.step(t.size); t.size > maxTypeSize {
		m.exceed("a type has more than %d parts; define classes for some of them", maxTypeSize)
	}
	return t
}

func (m *machine) union(options ...*Type) *Type {
	var flat []*Type
	for _, t := range options {
		inner := []*Type{t}
		if t.kind == unionKind {
			inner = t.args
		}
		for _, option := range inner {
			if m.step(len(flat)); !slices.Contains(flat, option) {
				flat = append(flat, option)
			}
		}
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return m.generic(unionKind, flat...)
}

// parameterize evaluates t[key].
func (m *machine) parameterize(t *Type, key Value) Value {
	if t.kind == enumKind {
		name, _ := key.Text()
		v, ok := t.member(name)
		if !ok {
			m.noKey(key)
		}
		return v
	}
	given := []Value{key}
	if l, ok := key.ref.(*list); ok && l.tuple {
		given = l.items
	}
	if t == &basics[literalKind] && !slices.ContainsFunc(given, func(v Value) bool { return typeOf(v.plain()).kind > strKind }) {
		return Value{ref: &Type{kind: literalKind, name: t.name, literals: m.clone(given)}}
	}
	args := make([]*Type, len(given))
	for i, v := range given {
		if args[i], _ = v.ref.(*Type); args[i] != &basics[ellipsisKind] || t.kind != tupleKind || i != 1 {
			args[i] = m.typeFrom(v)
		}
	}
	switch n := len(args); {
	case t != &basics[t.kind]:
	case t.kind == optionalKind && n == 1:
		return Value{ref: m.union(args[0], &basics[noneKind])}
	case t.kind == unionKind && n > 0:
		return Value{ref: m.union(args...)}
	case (t.kind == listKind || t.kind == setKind) && n == 1, t.kind == dictKind && n == 2,
		t.kind == tupleKind && (n <= 2 || args[1].kind != ellipsisKind):
		return Value{ref: m.generic(t.kind, args...)}
	}
	m.misuse("TypeError", "%s does not take these parameters; write one such as list[T], dict[K, V] or Optional[T]", t.name)
	return Value{}
}

func (t *Type) member(name string) (Value, bool) {
	for _, e := range t.members {
		if e.name == name {
			return Value{ref: e}, true
		}
	}
	return Value{}, false
}

func (t *Type) attribute(name string) (Value, bool) {
	switch {
	case name == "__name__":
		return Str(t.name), true
	case t.kind == zoneKind && name == "utc":
		return Value{ref: &utc}, true
	case (t.kind == datetimeKind || t.kind == dateKind || t.kind == timeKind) && (name == "min" || name == "max"):
		return timeLimit(t.kind, name), true
	case t.kind == datetimeKind:
		// datetime.timedelta is written with and without "import datetime".
		return (&module{"datetime"}).attribute(name)
	}
	return t.member(name)
}

func (m *machine) isInstance(v, of Value) bool {
	if l, ok := of.ref.(*list); ok && l.tuple {
		defer m.nest().leave()
		return slices.ContainsFunc(l.items, func(each Value) bool { return m.isInstance(v, each) })
	}
	t, ok := of.ref.(*Type)
	if !ok {
		m.misuse("TypeError", "expected a type or a tuple of types, not %s", of.typeName())
	}
	m.step(1 + t.size)
	return t.includes(v)
}

func (t *Type) includes(v Value) bool {
	actual := typeOf(v)
	switch t.kind {
	case unionKind:
		return slices.ContainsFunc(t.args, func(option *Type) bool { return option.includes(v) })
	case exceptionKind:
		return actual.kind == exceptionKind && derives(actual.name, t.name)
	case recordKind, enumKind:
		if t == &basics[t.kind] {
			return actual.kind == t.kind && !actual.dataclass
		}
		for actual != nil && actual != t {
			actual = actual.parent
		}
		return actual == t
	}
	kind := typeOf(v.plain()).kind
	return t.kind == anyKind || t.kind == kind || t.kind == intKind && kind == boolKind || t.kind == dateKind && kind == datetimeKind
}
