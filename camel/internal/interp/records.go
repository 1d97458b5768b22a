package interp

import "slices"

func (a args) class() *Type { return a.self.ref.(*Type) }

func construct(m *machine, a args) Value {
	t, given := a.class(), m.newDict()
	if t.dataclass {
		for i, v := range a.bind(m, 0, t.names()...) {
			if !v.missing() {
				given.put(m, Str(t.fields[i].name), v)
			}
		}
	} else if given.update(m, args{names: a.names, named: a.named}); len(a.pos) > 0 {
		m.misuse("TypeError", "%s takes its fields by name; write %[1]s(name=value)", t.name)
	}
	return m.instantiate(t, Value{ref: given})
}

// instantiate always returns a new record.
func (m *machine) instantiate(t *Type, from Value) Value {
	r := validator{machine: m}.must(from, t, t.name).ref.(*record)
	return m.newRecord(r.class, slices.Clone(r.fields))
}

func classMethod(t *Type, name string) function {
	switch {
	case t.kind == strKind && strMethod(name) != nil:
		return func(m *machine, a args) Value {
			if len(a.pos) == 0 {
				m.misuse("TypeError", "str.%s() needs a string", a.name)
			}
			a.self, a.pos = Str(m.text(a.pos[0])), a.pos[1:]
			return strMethod(a.name)(m, a)
		}
	case t.kind == dictKind && name == "fromkeys":
		return func(m *machine, a args) Value {
			v, d := a.bind(m, 1, "keys", "value"), m.newDict()
			for _, key := range m.items(v[0]) {
				d.put(m, key, v[1].or(Value{}))
			}
			return Value{ref: d}
		}
	case t.kind != recordKind:
		return timeClassMethod(t.kind, name)
	}
	switch name {
	case "model_validate", "model_validate_strings":
		return func(m *machine, a args) Value { return m.instantiate(a.class(), a.one(m)) }
	case "model_validate_json":
		return func(m *machine, a args) Value {
			return m.instantiate(a.class(), m.parseJSON([]byte(m.text(a.one(m))), nil))
		}
	case "model_construct":
		return construct
	case "model_json_schema":
		return func(m *machine, a args) Value { a.bind(m, 0); return m.schema(a.class()) }
	}
	return nil
}

func recordMethod(name string) function {
	switch name {
	case "model_dump", "dict":
		return func(m *machine, a args) Value {
			v := a.options(m, "mode", "include", "exclude", "exclude_none")
			fields := m.chosen(a.self, v[1], v[2], v[3])
			if mode, _ := v[0].Text(); mode == "json" {
				return m.parseJSON(m.writeJSON(fields, 0), nil)
			}
			return fields
		}
	case "model_dump_json", "json":
		return func(m *machine, a args) Value {
			v, indent := a.options(m, "indent", "include", "exclude", "exclude_none"), 0
			if v[0].given() {
				indent = min(max(m.integer(v[0]), 0), 16)
			}
			return Str(string(m.writeJSON(m.chosen(a.self, v[1], v[2], v[3]), indent)))
		}
	case "model_copy", "copy":
		return func(m *machine, a args) Value {
			v, r := a.options(m, "update", "deep"), a.self.ref.(*record)
			out := m.newRecord(r.class, slices.Clone(r.fields))
			if v[1].given() && v[1].truth() {
				out = m.adopt(out)
			}
			if v[0].given() {
				for key, item := range m.mapping(v[0]).all {
					if r.class.fieldIndex(m.text(key)) < 0 {
						m.noKey(key)
					}
					m.setField(out, m.text(key), item)
				}
			}
			return out
		}
	}
	return nil
}

// chosen dumps those fields of a record that the options of model_dump leave.
func (m *machine) chosen(r, include, exclude, excludeNone Value) Value {
	if is[*dict](include) && !include.setLike() || is[*dict](exclude) && !exclude.setLike() {
		m.misuse("TypeError", "include and exclude take a set of field names")
	}
	out := m.dump(r, excludeNone.given() && excludeNone.truth())
	for _, name := range m.items(out) {
		if include.given() && !m.contains(include, name) || exclude.given() && m.contains(exclude, name) {
			out.ref.(*dict).remove(m, name)
		}
	}
	return out
}

// dump copies a value with every record as a dict.
func (m *machine) dump(v Value, withoutNone bool) Value {
	defer m.nest().leave()
	m.step(1)
	var d *dict
	switch x := v.ref.(type) {
	case *list:
		items := m.clone(x.items)
		for i := range items {
			items[i] = m.dump(items[i], withoutNone)
		}
		return m.newSequence(items, x.tuple)
	case *record:
		d = m.newDict()
		for i, f := range x.class.fields {
			if !withoutNone || !x.fields[i].IsNone() {
				d.put(m, Str(f.name), x.fields[i])
			}
		}
	case *dict:
		d = m.copyDict(x)
	default:
		return v
	}
	for i := range d.entries {
		d.entries[i].value = m.dump(d.entries[i].value, withoutNone)
	}
	return Value{ref: d}
}
