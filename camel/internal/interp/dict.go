package interp

import "slices"

// dict is a dict or a set. Both keep their entries in the order of insertion. The labels of the
// keys are always part of its shape.
type dict struct {
	header
	entries []entry
	table
	size int
	set  bool
}

// entry has a missing key once it is deleted.
type entry struct {
	key, value Value
	digest     uint64
}

const entrySize = 2*valueSize + 8

func (m *machine) newDict() *dict { return &dict{header: m.newHeader(true)} }

func (m *machine) setOf(items []Value) Value {
	d := m.newDict()
	d.set = true
	for _, item := range items {
		d.put(m, item, Value{})
	}
	return Value{ref: d}
}

func (m *machine) copyDict(from *dict) *dict {
	d := m.newDict()
	d.set = from.set
	d.reserve(m, from.size)
	d.merge(m, from)
	return d
}

// mapping returns v, which must be a dict.
func (m *machine) mapping(v Value) *dict {
	d, ok := v.ref.(*dict)
	if !ok || d.set {
		m.misuse("TypeError", "'%s' object is not a dict", v.typeName())
	}
	return d
}

func (d *dict) get(m *machine, key Value) (Value, bool) {
	if i, _ := d.find(m, key, m.digest(key)); i >= 0 {
		return d.entries[i].value, true
	}
	return Value{}, false
}

func (d *dict) has(m *machine, key Value) bool {
	_, ok := d.get(m, key)
	return ok
}

func (d *dict) put(m *machine, key, v Value) { d.insert(m, &entry{key, v, m.digest(key)}) }

func (d *dict) insert(m *machine, e *entry) {
	m.step(2)
	if i, _ := d.find(m, e.key, e.digest); i >= 0 {
		d.entries[i].value = e.value
		return
	}
	if len(d.entries) == cap(d.entries) {
		d.reserve(m, grown(len(d.entries)))
	}
	d.entries = append(d.entries, *e)
	d.size++
	d.indexLast(m)
}

// reserve makes room for this many entries in all.
func (d *dict) reserve(m *machine, size int) {
	m.alloc(size, entrySize)
	d.entries = append(make([]entry, 0, size), d.entries...)
}

func (d *dict) merge(m *machine, from *dict) {
	for _, e := range from.entries {
		if !e.key.missing() {
			text, _ := e.key.Text()
			m.scan(len(text))
			d.insert(m, &e)
		}
	}
}

func (d *dict) remove(m *machine, key Value) (Value, bool) {
	i, slot := d.find(m, key, m.digest(key))
	if i < 0 {
		return Value{}, false
	}
	v := d.entries[i].value
	if slot != nil {
		*slot = vacated
	}
	d.entries[i] = entry{key: Value{ref: absent{}}}
	for d.size--; len(d.entries) > 0 && d.entries[len(d.entries)-1].key.missing(); {
		d.entries = d.entries[:len(d.entries)-1]
	}
	if len(d.entries) > 2*d.size+8 {
		d.replace(m.copyDict(d))
	}
	return v, true
}

// replace takes over the content of a dict that is not used again.
func (d *dict) replace(from *dict) { d.entries, d.table, d.size = from.entries, from.table, from.size }

func (d *dict) all(yield func(key, v Value) bool) {
	for _, e := range d.entries {
		if !e.key.missing() && !yield(e.key, e.value) {
			return
		}
	}
}

func (d *dict) keys() []Value {
	keys := make([]Value, 0, d.size)
	for key := range d.all {
		keys = append(keys, key)
	}
	if d.set {
		arrange(keys)
	}
	return keys
}

// update does what dict(...) and dict.update(...) do with their arguments.
func (d *dict) update(m *machine, a args) {
	names, named := a.names, a.named
	a.names, a.named = nil, nil
	source := a.bind(m, 0, "items")[0]
	switch x, _ := source.ref.(*dict); {
	case x != nil && !x.set:
		m.read = m.join(m.read, m.shallow(source))
		d.merge(m, x)
	case is[*record](source):
		m.inspect(source)
		r := source.ref.(*record)
		for i, f := range r.class.fields {
			d.put(m, Str(f.name), r.fields[i])
		}
	case !source.missing():
		m.inspect(source)
		for _, item := range m.items(source) {
			pair := m.items(item)
			if len(pair) != 2 {
				m.fail("ValueError", "a dict needs pairs, but an item has length %d", len(pair))
			}
			d.put(m, pair[0], pair[1])
		}
	}
	for i, name := range names {
		d.put(m, Str(name), named[i])
	}
}

func (a args) dict() *dict { return a.self.ref.(*dict) }

// lookup binds a key and a default, and looks the key up.
func (a args) lookup(m *machine) (key, fallback, found Value, ok bool) {
	v := a.bind(m, 1, "key", "default")
	m.inspect(v[0])
	found, ok = a.dict().get(m, v[0])
	return v[0], v[1], found, ok
}

func dictMethod(d *dict, name string) (reach, function) {
	switch {
	case name == "copy":
		return surface, func(m *machine, a args) Value { a.bind(m, 0); return Value{ref: m.copyDict(a.dict())} }
	case name == "clear":
		return surface, func(m *machine, a args) Value { a.bind(m, 0); a.dict().replace(&dict{}); return Value{} }
	case d.set:
		return setMethod(name)
	}
	switch name {
	case "keys", "values", "items":
		return surface, dictView
	case "get":
		return stores, func(m *machine, a args) Value {
			_, fallback, found, ok := a.lookup(m)
			if ok {
				return found
			}
			return fallback.or(Value{})
		}
	case "setdefault":
		return stores, func(m *machine, a args) Value {
			key, fallback, found, ok := a.lookup(m)
			if !ok {
				found = fallback.or(Value{})
				a.dict().put(m, key, found)
			}
			return found
		}
	case "pop":
		return stores, func(m *machine, a args) Value {
			key, fallback, found, ok := a.lookup(m)
			if ok {
				a.dict().remove(m, key)
				return found
			}
			if fallback.missing() {
				m.noKey(key)
			}
			return fallback
		}
	case "popitem":
		return surface, func(m *machine, a args) Value { e := a.popLast(m); return m.newTuple(e.key, e.value) }
	case "update":
		return stores, func(m *machine, a args) Value { a.dict().update(m, a); return Value{} }
	}
	return whole, nil
}

func (m *machine) noKey(key Value) { m.fail("KeyError", "%s", m.repr(key)) }

func (a args) popLast(m *machine) entry {
	d := a.dict()
	if a.bind(m, 0); d.size == 0 {
		m.fail("KeyError", "'%s(): %s is empty'", a.name, a.self.typeName())
	}
	e := d.entries[len(d.entries)-1]
	d.remove(m, e.key)
	return e
}

func dictView(m *machine, a args) Value {
	a.bind(m, 0)
	d, kind, width := a.dict(), view(slices.Index(viewNames[:], a.name)), 1
	if kind == itemsView {
		width = 2
	}
	m.alloc(d.size, width*valueSize)
	cells := make([]Value, 0, d.size*width)
	for key, v := range d.all {
		if kind != valuesView {
			cells = append(cells, key)
		}
		if kind != keysView {
			cells = append(cells, v)
		}
	}
	out := &list{items: cells}
	if kind == itemsView {
		out = m.rows(cells, width)
	}
	out.header, out.view = m.newHeader(false), kind
	return Value{ref: out}
}
