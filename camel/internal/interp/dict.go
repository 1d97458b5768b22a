package interp

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
)

// dict is a dict or a set. Both keep the order of insertion. The labels of the
// keys are always part of its shape.
type dict struct {
	header
	entries []entry
	index   map[hashKey]int
	size    int
	set     bool
}

// entry has a missing key once it is deleted.
type entry struct {
	key, value Value
	hash       hashKey
}

const entrySize = 2*valueSize + 24 + 48 // with its place in the index

// hashKey is equal for values that are equal.
type hashKey struct {
	ref any
	n   int64
}

// encoded is the hashKey of a value that Go cannot compare.
type encoded string

func (m *machine) hash(v Value) hashKey {
	v = v.plain()
	switch x := v.ref.(type) {
	case string:
		m.scan(len(x))
		return hashKey{ref: v.ref}
	case small, boolean:
		return hashKey{small{}, v.n}
	case float:
		if f := v.float(); f == math.Trunc(f) && !math.IsInf(f, 0) {
			return m.hash(m.truncate(f))
		}
	case *big.Int:
		m.scan(x.BitLen())
		return hashKey{ref: encoded(x.Text(16))}
	case *moment:
		return hashKey{encoded(fmt.Sprint(x.kind, x.zone != nil)), x.instant().UnixMicro()}
	case *zone:
		return hashKey{encoded("zone"), int64(x.offset)}
	case *span:
		return hashKey{ref: *x}
	case *list, *dict, *record:
		return hashKey{ref: encoded(m.encodeKey(nil, v))}
	}
	return hashKey{v.ref, v.n}
}

func (m *machine) encodeKey(b []byte, v Value) []byte {
	if v.header() != nil {
		l, ok := v.ref.(*list)
		if !ok || !l.tuple {
			m.misuse("TypeError", "unhashable type: '%s'", v.typeName())
		}
		defer m.nest().leave()
		b = append(b, '(')
		for _, item := range l.items {
			b = m.encodeKey(b, item)
		}
		return append(b, ')')
	}
	m.step(1)
	key := m.hash(v)
	b = strconv.AppendInt(b, key.n, 10)
	switch x := key.ref.(type) {
	case small:
	case string:
		b = m.appendText(strconv.AppendInt(append(b, 's'), int64(len(x)), 10), ":", x)
	case nil, float, encoded, delta, span:
		b = fmt.Appendf(b, "%T%v", x, x)
	default:
		b = fmt.Appendf(b, "@%p", x)
	}
	return m.appendText(b, ",")
}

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
	if i, ok := d.index[m.hash(key)]; ok {
		return d.entries[i].value, true
	}
	return Value{}, false
}

func (d *dict) has(m *machine, key Value) bool {
	_, ok := d.get(m, key)
	return ok
}

func (d *dict) put(m *machine, key, v Value) { d.insert(m, entry{key, v, m.hash(key)}) }

func (d *dict) insert(m *machine, e entry) {
	m.step(2)
	if i, ok := d.index[e.hash]; ok {
		d.entries[i].value = e.value
		return
	}
	if d.index == nil {
		d.index = map[hashKey]int{}
	}
	if len(d.entries) == cap(d.entries) {
		m.alloc(len(d.entries)+4, entrySize)
	}
	d.index[e.hash] = len(d.entries)
	d.entries = append(d.entries, e)
	d.size++
}

func (d *dict) merge(m *machine, from *dict) {
	for _, e := range from.entries {
		if !e.key.missing() {
			text, _ := e.key.Text()
			m.scan(len(text))
			d.insert(m, e)
		}
	}
}

func (d *dict) remove(m *machine, key Value) (Value, bool) {
	hash := m.hash(key)
	i, ok := d.index[hash]
	if !ok {
		return Value{}, false
	}
	v := d.entries[i].value
	delete(d.index, hash)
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
func (d *dict) replace(from *dict) { d.entries, d.index, d.size = from.entries, from.index, from.size }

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
	m.alloc(a.dict().size, 6*valueSize)
	items := make([]Value, 0, a.dict().size)
	for key, v := range a.dict().all {
		switch a.name {
		case "keys":
			v = key
		case "items":
			v = m.newTuple(key, v)
		}
		items = append(items, v)
	}
	return Value{ref: &list{header: m.newHeader(false), items: items, view: "dict_" + a.name}}
}
