package interp

import (
	"math"
	"math/big"

	"github.com/caveat-gate/caveat/camel/label"
)

// slice is the a:b:c in a subscript. A bound that is left out is None.
type slice struct{ start, stop, step Value }

func (m *machine) newSlice(v []Value) Value { return Value{ref: &slice{v[0], v[1], v[2]}} }

// integer returns v, which must be an int that fits a machine word.
func (m *machine) integer(v Value) int {
	if v = v.plain(); is[*big.Int](v) {
		m.fail("OverflowError", "the int is too large to use here")
	} else if !v.isSmall() {
		m.misuse("TypeError", "'%s' object cannot be interpreted as an integer", v.typeName())
	}
	return int(v.n)
}

// bound is integer for the end of a slice, where any size will do.
func (m *machine) bound(v Value) int {
	const far = math.MaxInt64 / 4
	if n, ok := v.ref.(*big.Int); ok {
		return n.Sign() * far
	}
	return min(max(m.integer(v), -far), far)
}

func clamp(i, size int) int {
	if i < 0 {
		return max(0, i+size)
	}
	return min(i, size)
}

// window resolves the optional start and end of a search. A start past the end stays there.
func (m *machine) window(start, end Value, size int) (from, to int) {
	to = size
	if start.given() {
		if from = m.bound(start); from < 0 {
			from = clamp(from, size)
		}
	}
	if end.given() {
		to = clamp(m.bound(end), size)
	}
	return from, to
}

func (m *machine) position(v Value, size int, what string) int {
	if !v.plain().isInt() {
		m.misuse("TypeError", "%s indices must be integers or slices, not %s", what, v.typeName())
	}
	i := m.bound(v)
	if i < 0 {
		i += size
	}
	if i < 0 || i >= size {
		m.misuse("IndexError", "%s index out of range", what)
	}
	return i
}

// resolve returns the first index, the step and how many items a slice picks.
func (m *machine) resolve(s *slice, size int) (start, step, n int) {
	if step = 1; s.step.given() {
		if step = m.bound(s.step); step == 0 {
			m.fail("ValueError", "slice step cannot be zero")
		}
	}
	low, high := 0, size
	start, stop := low, high
	if step < 0 {
		low, high = -1, size-1
		start, stop = high, low
	}
	place := func(v Value, otherwise int) int {
		if !v.given() {
			return otherwise
		}
		i := m.bound(v)
		if i < 0 {
			i += size
		}
		return min(max(i, low), high)
	}
	start, stop = place(s.start, start), place(s.stop, stop)
	return start, step, int(m.newSpan(int64(start), int64(stop), int64(step)).ref.(*span).size)
}

func pick[T any](items []T, start, step, n int) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = items[start+i*step]
	}
	return out
}

func (m *machine) itemOf(at *site, holder, key Value) Value {
	if l, ok := holder.ref.(*list); ok && !l.extent.IsZero() && key.isSmall() && !m.strict {
		bare := *l
		bare.extent = label.Label{}
		holder.ref = &bare
	}
	return m.operate(at, keyed, []Value{holder, key}, func() Value { return m.item(holder.plain(), key) })
}

func (m *machine) item(holder, key Value) Value {
	s, sliced := key.ref.(*slice)
	switch x := holder.ref.(type) {
	case *list:
		if is[small](key) && uint64(key.n) < uint64(len(x.items)) {
			return x.items[key.n]
		}
		if !sliced {
			return x.items[m.position(key, len(x.items), holder.typeName())]
		}
		start, step, n := m.resolve(s, len(x.items))
		m.alloc(n, valueSize)
		return m.newSequence(pick(x.items, start, step, n), x.tuple)
	case *string:
		if !sliced {
			i := m.position(key, int(holder.n), "string")
			return m.newStr(m.substring(holder, i, i+1), 1)
		}
		start, step, n := m.resolve(s, int(holder.n))
		if step == 1 {
			return m.newStr(m.substring(holder, start, start+n), int64(n))
		}
		m.alloc(len(*x), 8)
		return Str(string(pick([]rune(*x), start, step, n)))
	case *span:
		if !sliced {
			return x.at(m.position(key, int(x.size), "range object"))
		}
		start, step, n := m.resolve(s, int(x.size))
		return m.newSpan(x.at(start).n, x.at(start+n*step).n, x.step*int64(step))
	case *dict:
		if !x.set {
			v, ok := x.get(m, key)
			if !ok {
				m.noKey(key)
			}
			return v
		}
	case *Type:
		return m.parameterize(x, key)
	case *record:
		m.misuse("TypeError", "'%s' object is not subscriptable; read a field as value.name", x.class.name)
	}
	m.misuse("TypeError", "'%s' object is not subscriptable", holder.typeName())
	return Value{}
}

// changeable returns the list or else the dict that an item is set in or deleted from.
func (m *machine) changeable(holder Value) (*list, *dict) {
	if l, ok := holder.ref.(*list); ok && !l.tuple && l.view == noView {
		l.own(m)
		return l, nil
	}
	d, ok := holder.ref.(*dict)
	if !ok || d.set {
		m.misuse("TypeError", "'%s' object does not support changing an item; build a new one", holder.typeName())
	}
	return nil, d
}

func (m *machine) setItem(holder, key, v Value) {
	l, d := m.changeable(holder)
	s, sliced := key.ref.(*slice)
	switch {
	case d != nil:
		d.put(m, key, v)
	case !sliced:
		l.items[m.position(key, len(l.items), "list assignment")] = v
	default:
		m.read = m.join(m.read, m.shallow(v))
		start, step, n := m.resolve(s, len(l.items))
		items := m.clone(m.items(v))
		if step == 1 {
			l.splice(m, start, start+n, items...)
			return
		}
		if len(items) != n {
			m.fail("ValueError", "attempt to assign sequence of size %d to extended slice of size %d", len(items), n)
		}
		for i, item := range items {
			l.items[start+i*step] = item
		}
	}
}

func (m *machine) deleteItem(holder, key Value) {
	l, d := m.changeable(holder)
	s, sliced := key.ref.(*slice)
	switch {
	case d != nil:
		if _, ok := d.remove(m, key); !ok {
			m.noKey(key)
		}
	case !sliced:
		i := m.position(key, len(l.items), "list assignment")
		l.splice(m, i, i+1)
	default:
		start, step, n := m.resolve(s, len(l.items))
		m.step(len(l.items))
		kept := l.items[:0]
		for i, item := range l.items {
			if k := (i - start) / step; (i-start)%step != 0 || k < 0 || k >= n {
				kept = append(kept, item)
			}
		}
		l.items = kept
	}
}

// substring takes characters from i up to j.
func (m *machine) substring(v Value, i, j int) string {
	s := *v.ref.(*string)
	if int(v.n) == len(s) {
		return s[i:j]
	}
	m.step(j / 4)
	from, n := len(s), 0
	for at := range s {
		if n == i {
			from = at
		}
		if n == j {
			return s[from:at]
		}
		n++
	}
	return s[from:]
}
