package interp

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Schema returns the type's JSON Schema, laid out as pydantic does: classes other
// than the outermost are under $defs. It holds the class's descriptions and
// defaults, so it has the label of the value that named the type.
func (t *Type) Schema() (data jsontext.Value, err error) {
	defer rescue(&err)
	m := detached()
	return m.writeJSON(m.schema(t), 0), nil
}

// Answer returns the class that a quarantined model fills in to give a t: an
// object with have_enough_information, and then t as output, which may be null.
func (t *Type) Answer() *Type {
	output := &Type{kind: unionKind, name: "Union", args: []*Type{t, &basics[noneKind]}}
	return &Type{kind: recordKind, name: "Answer", fields: []field{
		{name: "have_enough_information", typ: &basics[boolKind], fallback: Value{ref: absent{}}},
		{name: "output", typ: output, fallback: Value{ref: absent{}}},
	}}
}

type schemaWriter struct {
	*machine
	defs  *dict
	names map[*Type]string
}

func (m *machine) schema(t *Type) Value {
	w := schemaWriter{m, m.newDict(), map[*Type]string{}}
	root := w.body(t)
	if w.defs.size > 0 {
		w.set(root, "$defs", Value{ref: w.defs})
	}
	return Value{ref: root}
}

func (w schemaWriter) set(d *dict, key string, v Value) { d.put(w.machine, Str(key), v) }

func (w schemaWriter) reference(t *Type) *dict {
	if t == nil || t.kind != recordKind && t.kind != enumKind {
		return w.body(t)
	}
	name, known := w.names[t]
	if !known {
		// A class that was defined again shares its name with the old one.
		if name = t.name; w.defs.has(w.machine, Str(name)) {
			name += "_" + strconv.Itoa(w.defs.size)
		}
		w.names[t] = name
		w.set(w.defs, name, Value{})
		w.set(w.defs, name, Value{ref: w.body(t)})
	}
	d := w.newDict()
	w.set(d, "$ref", Str("#/$defs/"+name))
	return d
}

func (w schemaWriter) references(types []*Type) Value {
	items := make([]Value, len(types))
	for i, t := range types {
		items[i].ref = w.reference(t)
	}
	return w.newList(items)
}

// jsonType returns the type and format of a kind in JSON Schema.
func jsonType(kind typeKind) (name, format string) {
	if kind > recordKind {
		return "", ""
	}
	return [...]string{"", "null", "boolean", "integer", "number", "string", "string", "array", "array", "array", "object",
			"string", "string", "string", "string", "string", "", "", "object"}[kind],
		[recordKind + 1]string{emailKind: "email", datetimeKind: "date-time", naiveKind: "date-time", dateKind: "date",
			timeKind: "time", deltaKind: "duration"}[kind]
}

func (w schemaWriter) body(t *Type) *dict {
	defer w.nest().leave()
	d := w.newDict()
	if t == nil {
		return d
	}
	name, format := jsonType(t.kind)
	w.setText(d, "type", name)
	w.setText(d, "format", format)
	w.setText(d, "description", t.doc)
	switch t.kind {
	case listKind, setKind, tupleKind:
		if t.variadic() {
			w.set(d, "items", Value{ref: w.reference(t.arg(0))})
			break
		}
		w.set(d, "prefixItems", w.references(t.args))
		w.set(d, "minItems", count(len(t.args)))
		w.set(d, "maxItems", count(len(t.args)))
	case dictKind:
		w.set(d, "additionalProperties", Value{ref: w.reference(t.arg(1))})
	case unionKind:
		w.set(d, "anyOf", w.references(t.args))
	case literalKind, enumKind:
		w.choices(d, t)
	case recordKind:
		w.properties(d, t)
	}
	return d
}

func (w schemaWriter) setText(d *dict, key, text string) {
	if text != "" {
		w.set(d, key, Str(text))
	}
}

func (w schemaWriter) choices(d *dict, t *Type) {
	values := w.clone(t.literals)
	for _, e := range t.members {
		values = append(values, e.value)
		w.setText(d, "title", t.name)
	}
	w.set(d, "enum", w.newList(values))
	if len(values) > 0 && !slices.ContainsFunc(values, func(v Value) bool { return typeOf(v) != typeOf(values[0]) }) {
		name, _ := jsonType(typeOf(values[0].plain()).kind)
		w.setText(d, "type", name)
	}
}

func (w schemaWriter) properties(d *dict, t *Type) {
	properties := w.newDict()
	var required []Value
	for _, f := range t.fields {
		p := w.reference(f.typ)
		w.setText(p, "description", f.doc)
		if f.fallback.missing() {
			required = append(required, Str(f.name))
		} else if !f.omit {
			w.set(p, "default", w.dump(f.fallback, false))
		}
		if f.pattern != nil {
			w.setText(p, "pattern", f.pattern.String())
		}
		for _, b := range f.bounds {
			w.set(p, b.keyword(f.typ), b.value)
		}
		w.set(properties, f.name, Value{ref: p})
	}
	w.setText(d, "title", t.name)
	w.set(d, "properties", Value{ref: properties})
	if required != nil {
		w.set(d, "required", w.newList(required))
	}
}

func (b limit) keyword(t *Type) string {
	if !b.length {
		return [...]string{"exclusiveMaximum", "maximum", "exclusiveMinimum", "minimum"}[b.op-less]
	}
	end := "max"
	if b.op == greaterOrEqual {
		end = "min"
	}
	if t.includes(Str("")) {
		return end + "Length"
	}
	return end + "Items"
}
