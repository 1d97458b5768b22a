package interp

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
)

// Types holds the classes and enums that the host defines from JSON Schemas.
// The zero Types is ready. Define them all before NewSession.
type Types struct {
	named []*Type
}

// FromSchema returns the type that a JSON Schema describes. An object with
// properties becomes a record class, named by its title or else by name, and an
// enum under $defs becomes an enum class. Classes that are alike are one class.
// What it cannot express is Any. An empty schema gives nil, which is also Any.
func (ts *Types) FromSchema(schema jsontext.Value, name string) (t *Type, err error) {
	if len(schema) == 0 {
		return nil, nil
	}
	defer rescue(&err)
	r := ts.reader(schema)
	return r.read(r.root, name), nil
}

// Params returns the properties of an object's schema, in its order.
func (ts *Types) Params(schema jsontext.Value) (params []Param, err error) {
	if len(schema) == 0 {
		return nil, nil
	}
	defer rescue(&err)
	r := ts.reader(schema)
	for _, f := range r.fields(r.root) {
		if f.omit && f.typ.kind != anyKind {
			f.typ = r.read(part(part(r.root, "properties"), f.name), f.name)
		}
		params = append(params, Param{Name: f.name, Doc: f.doc, Type: f.typ, Required: f.fallback.missing()})
	}
	return params, nil
}

// Declarations spells every class in Python, for a planner to read.
func (ts *Types) Declarations() string {
	texts := make([]string, len(ts.named))
	for i, t := range ts.named {
		texts[i] = t.declaration()
	}
	return strings.Join(texts, "\n")
}

func (t *Type) declaration() string {
	text := fmt.Sprintf("class %s(%s):\n", t.name, basics[t.kind].name)
	for _, e := range t.members {
		text += fmt.Sprintf("    %s = %s\n", e.name, e.value.Repr())
	}
	for _, f := range t.fields {
		text += fmt.Sprintf("    %s: %s", f.name, f.typ)
		if f.doc != "" {
			text += "  # " + strings.Join(strings.Fields(f.doc), " ")
		}
		text += "\n"
	}
	return text
}

type schemaReader struct {
	*machine
	types *Types
	root  Value
	refs  map[string]*Type // a reference that is being read is Any, which ends a cycle
}

func (ts *Types) reader(schema jsontext.Value) schemaReader {
	m := detached()
	return schemaReader{m, ts, m.parseJSON(schema, nil), map[string]*Type{}}
}

func part(schema Value, key string) Value {
	v, _ := schema.Field(key)
	return v
}

func textPart(schema Value, key string) string {
	text, _ := part(schema, key).Text()
	return text
}

func (r schemaReader) read(schema Value, name string) *Type {
	defer r.nest().leave()
	r.step(100)
	if ref := textPart(schema, "$ref"); ref != "" {
		return r.follow(ref)
	}
	choices := part(schema, "enum").Items()
	if v, ok := schema.Field("const"); ok {
		choices = []Value{v}
	}
	if len(choices) > 0 {
		if slices.ContainsFunc(choices, func(v Value) bool { return v.header() != nil }) {
			return &basics[anyKind]
		}
		return &Type{kind: literalKind, name: "Literal", literals: choices}
	}
	var options []*Type
	kinds := part(schema, "type").Items()
	if kind := part(schema, "type"); is[*string](kind) {
		kinds = []Value{kind}
	}
	for _, kind := range kinds {
		options = append(options, r.ofType(schema, kind.String(), name))
	}
	others := append(part(schema, "anyOf").Items(), part(schema, "oneOf").Items()...)
	if all := part(schema, "allOf").Items(); len(all) == 1 {
		others = append(others, all[0])
	}
	for _, other := range others {
		if len(kinds) == 0 {
			options = append(options, r.read(other, name))
		}
	}
	if len(options) == 0 || slices.Contains(options, &basics[anyKind]) {
		return &basics[anyKind]
	}
	return r.union(options...)
}

func (r schemaReader) follow(ref string) *Type {
	if t, ok := r.refs[ref]; ok {
		return t
	}
	r.refs[ref] = &basics[anyKind]
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return r.refs[ref]
	}
	schema, name := r.root, ""
	for name = range jsontext.Pointer("/" + pointer).Tokens() {
		schema = part(schema, name)
	}
	t := r.read(schema, name)
	if t.kind == literalKind && len(t.literals) > 1 && !slices.ContainsFunc(t.literals, func(v Value) bool { return !is[*string](v) }) {
		enum := &Type{kind: enumKind, mixin: true, bare: true}
		for _, v := range t.literals {
			enum.members = append(enum.members, &member{enum, identifier(v.String()), v})
		}
		t = r.define(enum, cmp.Or(textPart(schema, "title"), name))
	}
	r.refs[ref] = t
	return t
}

func (r schemaReader) ofType(schema Value, kind, name string) *Type {
	switch kind {
	case "array":
		if prefix := part(schema, "prefixItems").Items(); len(prefix) > 0 {
			items := make([]*Type, len(prefix))
			for i, item := range prefix {
				items[i] = r.read(item, name+"Item")
			}
			return r.generic(tupleKind, items...)
		}
		return r.generic(listKind, r.read(part(schema, "items"), name+"Item"))
	case "object":
		fields, extra := r.fields(schema), part(schema, "additionalProperties")
		// A class would drop other keys, and could not name some.
		open := extra.truth() || is[*dict](extra) || slices.ContainsFunc(fields, func(f field) bool { return !syntax.IsName(f.name) })
		if len(fields) > 0 && !open {
			return r.define(&Type{kind: recordKind, fields: fields}, cmp.Or(textPart(schema, "title"), name))
		}
		if len(fields) > 0 {
			extra = Value{}
		}
		return r.generic(dictKind, &basics[strKind], r.read(extra, name+"Value"))
	}
	found := anyKind
	for k := deltaKind; k > anyKind; k-- {
		// An address from the host is taken as it is.
		if typ, format := jsonType(k); typ == kind && k != emailKind && k != naiveKind {
			if format == textPart(schema, "format") {
				return &basics[k]
			}
			found = k
		}
	}
	return &basics[found]
}

func (r schemaReader) fields(schema Value) []field {
	properties, ok := part(schema, "properties").ref.(*dict)
	if !ok {
		return nil
	}
	required := part(schema, "required").Items()
	var fields []field
	for key, property := range properties.all {
		f := field{name: key.String(), doc: textPart(property, "description"), typ: r.read(property, key.String())}
		fallback, hasDefault := property.Field("default")
		valid, p := validator{machine: r.machine}.check(fallback, f.typ)
		switch {
		case r.find(required, key) >= 0:
			f.fallback.ref = absent{}
		case hasDefault && p == nil:
			f.fallback = valid
		case f.typ.includes(Value{}):
			f.omit = true
		default:
			f.typ, f.omit = r.union(f.typ, &basics[noneKind]), true
		}
		fields = append(fields, f)
	}
	return fields
}

// define names a class, or returns one that is defined already and is alike.
func (r schemaReader) define(t *Type, title string) *Type {
	var base string
	for word := range strings.SplitSeq(identifier(title), "_") {
		if letters := []rune(word); len(letters) > 0 {
			base += string(unicode.ToUpper(letters[0])) + string(letters[1:])
		}
	}
	if !Nameable(base) {
		base = "Tool" + base
	}
	for n := 2; ; n++ {
		t.name = cmp.Or(t.name, base)
		i := slices.IndexFunc(r.types.named, func(other *Type) bool { return other.name == t.name })
		if r.step(len(r.types.named)); i < 0 {
			r.types.named = append(r.types.named, t)
			return t
		}
		if other := r.types.named[i]; other.declaration() == t.declaration() {
			return other
		}
		t.name = base + strconv.Itoa(n)
	}
}

func identifier(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, text)
	if !syntax.IsName(text) {
		return "_" + text
	}
	return text
}
