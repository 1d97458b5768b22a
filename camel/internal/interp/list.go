package interp

import (
	"iter"
	"math"
	"slices"
)

// list is a list or a tuple.
type list struct {
	header
	items []Value
	tuple bool
	// shared is set when another list may see the same items: see extend.
	shared bool
	view   view
	width  int32 // of the tuples that its items stand for, in a flat list: see rows
}

// view says which of a dict's views a list stands in for, if any.
type view uint8

const (
	noView view = iota
	keysView
	valuesView
	itemsView
)

var viewNames = [...]string{"", "keys", "values", "items"}

func (m *machine) newList(items []Value) Value { return m.newSequence(items, false) }

func (m *machine) newTuple(items ...Value) Value { return m.newSequence(items, true) }

func (m *machine) newSequence(items []Value, tuple bool) Value {
	return Value{ref: &list{header: m.newHeader(!tuple), items: items, tuple: tuple}}
}

// newShortList returns an empty list with room for a few items, in one allocation.
func (m *machine) newShortList() *list {
	both := new(struct {
		list
		room [3]Value
	})
	both.header, both.items = m.newHeader(true), both.room[:0]
	return &both.list
}

func (m *machine) clone(items []Value) []Value {
	m.alloc(len(items), valueSize)
	return slices.Clone(items)
}

// grown is the room that a full container of n items gets: double, until that would waste much.
func grown(n int) int { return max(4, n+min(n, 1<<19+n/4)) }

// reserve makes room for n more items.
func (l *list) reserve(m *machine, n int) {
	if len(l.items)+n <= cap(l.items) {
		return
	}
	size := max(len(l.items)+n, grown(len(l.items)))
	m.alloc(size, valueSize)
	l.items, l.shared = append(make([]Value, 0, size), l.items...), false
}

func (l *list) push(m *machine, v Value) {
	if len(l.items) == cap(l.items) {
		l.reserve(m, 1)
	}
	l.items = append(l.items, v)
}

// extend appends the items of v. An empty list instead shares them with a longer
// one and takes over its spare room, so that xs = [*xs, x] does not copy.
func (l *list) extend(m *machine, v Value) {
	if from, ok := v.ref.(*list); ok && len(l.items) == 0 && len(from.items) > 8 {
		l.items, l.shared = from.items, true
		from.items, from.shared = slices.Clip(from.items), true
		return
	}
	items := m.items(v)
	l.reserve(m, len(items))
	m.step(len(items) / 8)
	l.items = append(l.items, items...)
}

// own must come before any change but an append.
func (l *list) own(m *machine) {
	if l.shared {
		l.items, l.shared = m.clone(l.items), false
	}
}

// splice replaces the items from i up to j.
func (l *list) splice(m *machine, i, j int, items ...Value) {
	l.own(m)
	if i == 0 && len(items) == 0 {
		clear(l.items[:j])
		l.items = l.items[j:]
		return
	}
	l.reserve(m, len(items))
	m.step((len(l.items) - i + len(items)) / 8)
	l.items = slices.Replace(l.items, i, j, items...)
}

// span is a range.
type span struct{ start, stop, step, size int64 }

func (m *machine) newSpan(start, stop, step int64) Value {
	if step == 0 {
		m.fail("ValueError", "range() arg 3 must not be zero")
	}
	var size uint64
	if step > 0 && start < stop {
		size = (uint64(stop-start)-1)/uint64(step) + 1
	} else if step < 0 && start > stop {
		size = (uint64(start-stop)-1)/uint64(-step) + 1
	}
	return Value{ref: &span{start, stop, step, int64(min(size, math.MaxInt64))}}
}

func (s *span) at(i int) Value { return Int(s.start + int64(i)*s.step) }

// items returns what iterating over v gives. The caller must not change the slice.
func (m *machine) items(v Value) []Value {
	var items []Value
	switch x := v.plain().ref.(type) {
	case *list:
		return x.items
	case *dict:
		m.alloc(x.size, valueSize)
		return x.keys()
	case *string:
		m.alloc(len(*x), valueSize+16)
		items = make([]Value, 0, v.n)
		for _, r := range *x {
			items = append(items, m.newStr(string(r), 1))
		}
	case *span:
		m.alloc(int(x.size), valueSize)
		items = make([]Value, x.size)
		for i := range items {
			items[i] = x.at(i)
		}
	case *Type:
		if x.kind != enumKind {
			m.misuse("TypeError", "'type' object is not iterable")
		}
		for _, e := range x.members {
			items = append(items, Value{ref: e})
		}
	default:
		m.misuse("TypeError", "'%s' object is not iterable", v.typeName())
	}
	return items
}

// each is items for an operation that need not hold a whole range.
func (m *machine) each(v Value) iter.Seq[Value] {
	s, ok := v.ref.(*span)
	if !ok {
		return slices.Values(m.items(v))
	}
	return func(yield func(Value) bool) {
		for i := range int(s.size) {
			if !yield(s.at(i)) {
				return
			}
		}
	}
}

func listMethod(l *list, name string) (reach, function) {
	switch name {
	case "index":
		return whole, listIndex
	case "count":
		return whole, func(m *machine, a args) Value {
			n, wanted := 0, a.one(m)
			for _, item := range a.list().items {
				if m.equal(item, wanted) {
					n++
				}
			}
			return count(n)
		}
	}
	if l.tuple || l.view != noView {
		return whole, nil
	}
	switch name {
	case "append":
		return stores, func(m *machine, a args) Value { a.list().push(m, a.one(m)); return Value{} }
	case "extend":
		return surface, func(m *machine, a args) Value { a.list().extend(m, a.one(m)); return Value{} }
	case "insert":
		return stores, func(m *machine, a args) Value {
			v := a.bind(m, 2, "index", "value")
			m.inspect(v[0])
			i := clamp(m.bound(v[0]), len(a.list().items))
			a.list().splice(m, i, i, v[1])
			return Value{}
		}
	case "pop":
		return surface, func(m *machine, a args) Value {
			l, at := a.list(), a.bind(m, 0, "index")[0].or(Int(-1))
			if len(l.items) == 0 {
				m.fail("IndexError", "pop from empty list")
			}
			i := m.position(at, len(l.items), "pop")
			v := l.items[i]
			l.splice(m, i, i+1)
			return v
		}
	case "remove":
		return whole, func(m *machine, a args) Value {
			i := m.find(a.list().items, a.one(m))
			if i < 0 {
				m.fail("ValueError", "list.remove(x): x not in list")
			}
			a.list().splice(m, i, i+1)
			return Value{}
		}
	case "clear":
		return surface, func(m *machine, a args) Value { a.bind(m, 0); a.list().items = nil; return Value{} }
	case "reverse":
		return surface, func(m *machine, a args) Value {
			a.bind(m, 0)
			a.list().items = m.reversed(a.self)
			return Value{}
		}
	case "sort":
		return whole, func(m *machine, a args) Value {
			v := a.bind(m, 0, "key", "reverse")
			a.list().items = m.sorted(a.list().items, v[0], v[1])
			return Value{}
		}
	case "copy":
		return surface, func(m *machine, a args) Value { a.bind(m, 0); return m.newList(m.clone(a.list().items)) }
	}
	return whole, nil
}

func (a args) list() *list { return a.self.ref.(*list) }

func listIndex(m *machine, a args) Value {
	v, items := a.bind(m, 1, "value", "start", "stop"), a.list().items
	from, to := m.window(v[1], v[2], len(items))
	if from < to {
		if i := m.find(items[from:to], v[0]); i >= 0 {
			return count(from + i)
		}
	}
	m.fail("ValueError", "%s is not in list", m.repr(v[0]))
	return Value{}
}

func (m *machine) find(items []Value, wanted Value) int {
	return slices.IndexFunc(items, func(item Value) bool { return m.equal(item, wanted) })
}

func (m *machine) reversed(v Value) []Value {
	items := m.clone(m.items(v))
	slices.Reverse(items)
	return items
}
