package interp

import (
	"cmp"
	"slices"
)

// arranged bounds the sets that arrange puts in order.
const arranged = 76

// arrange puts a few ints in the order of their slots in a table of the size that CPython's set would have.
// Unless two of them want the same slot, that is the order in which CPython gives them.
func arrange(keys []Value) {
	if len(keys) > arranged || slices.ContainsFunc(keys, func(v Value) bool { return !v.isSmall() }) {
		return
	}
	mask := int64(7)
	for int64(len(keys))*5 >= mask*3 {
		mask = mask<<2 | 3
	}
	slices.SortStableFunc(keys, func(a, b Value) int { return cmp.Compare(a.n&mask, b.n&mask) })
}

func popMember(m *machine, a args) Value {
	d := a.dict()
	if d.size == 0 || d.size > arranged {
		return a.popLast(m).key
	}
	a.bind(m, 0)
	first := m.items(a.self)[0]
	d.remove(m, first)
	return first
}

func setMethod(name string) (reach, function) {
	switch name {
	case "add":
		return keyed, func(m *machine, a args) Value { a.dict().put(m, a.one(m), Value{}); return Value{} }
	case "remove", "discard":
		return keyed, func(m *machine, a args) Value {
			if _, ok := a.dict().remove(m, a.one(m)); !ok && a.name == "remove" {
				m.noKey(a.one(m))
			}
			return Value{}
		}
	case "pop":
		return surface, popMember
	case "update":
		return stores, func(m *machine, a args) Value {
			a.options(m)
			for _, other := range a.pos {
				m.inspect(other)
				a.dict().merge(m, m.asSet(other))
			}
			return Value{}
		}
	case "union", "intersection", "difference", "symmetric_difference",
		"intersection_update", "difference_update", "symmetric_difference_update":
		return whole, setAlgebra
	case "issubset":
		return whole, func(m *machine, a args) Value { return Bool(m.subset(a.dict(), m.asSet(a.one(m)))) }
	case "issuperset":
		return whole, func(m *machine, a args) Value { return Bool(m.subset(m.asSet(a.one(m)), a.dict())) }
	case "isdisjoint":
		return whole, func(m *machine, a args) Value {
			return Bool(m.combineSets(bitAnd, a.dict(), m.asSet(a.one(m))).size == 0)
		}
	}
	return whole, nil
}

func setAlgebra(m *machine, a args) Value {
	a.options(m)
	var op operator
	switch a.name[0] {
	case 'u':
		op = bitOr
	case 'i':
		op = bitAnd
	case 'd':
		op = subtract
	default:
		op = bitXor
	}
	out := m.copyDict(a.dict())
	for _, other := range a.pos {
		out = m.combineSets(op, out, m.asSet(other))
	}
	if mutates(a.name) {
		a.dict().replace(out)
		return Value{}
	}
	return Value{ref: out}
}

func (m *machine) asSet(v Value) *dict {
	if d, ok := v.ref.(*dict); ok && d.set {
		return d
	}
	return m.setOf(m.items(v)).ref.(*dict)
}

// setLike reports whether set operators apply to v.
func (v Value) setLike() bool {
	switch x := v.ref.(type) {
	case *dict:
		return x.set
	case *list:
		return x.view == keysView || x.view == itemsView
	}
	return false
}

func (m *machine) combineSets(op operator, a, b *dict) *dict {
	out := m.asSet(m.setOf(nil))
	for key := range a.all {
		if m.step(1); op == bitOr || b.has(m, key) == (op == bitAnd) {
			out.put(m, key, Value{})
		}
	}
	if op == bitOr || op == bitXor {
		for key := range b.all {
			if m.step(1); !a.has(m, key) {
				out.put(m, key, Value{})
			}
		}
	}
	return out
}

func (m *machine) subset(a, b *dict) bool {
	for key := range a.all {
		if m.step(1); !b.has(m, key) {
			return false
		}
	}
	return true
}
