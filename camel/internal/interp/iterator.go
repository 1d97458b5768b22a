package interp

import "github.com/caveat-gate/caveat/camel/internal/syntax"

// iterator serves a loop. It sees a list grow or shrink, and never builds a range.
type iterator struct {
	at    *site
	over  Value
	items []Value
	i     int
	row   *list // serves as each tuple of a flat list in turn
}

func (m *machine) iterate(at *site, over Value) iterator {
	it := iterator{at: at, over: over}
	if l, ok := over.ref.(*list); ok && l.width > 0 {
		it.row = &list{tuple: true}
	} else if !ok && !is[*span](over) {
		m.operate(at, surface, []Value{over}, func() Value { it.items = m.items(over); return Value{} })
	}
	return it
}

// next also makes the iterable a condition of the frame, and charges for one round.
func (it *iterator) next(m *machine, frame, cost int) (Value, bool) {
	l := m.shallow(it.over)
	if !l.IsZero() {
		m.grow(frame, l)
	}
	m.at = it.at
	m.step(cost)
	i, items := it.i, it.items
	it.i++
	switch x := it.over.ref.(type) {
	case *span:
		return Value{small{}, x.start + int64(i)*x.step, l}, int64(i) < x.size
	case *list:
		if items = x.items; it.row != nil && i*int(x.width) < len(items) {
			it.row.items = items[i*int(x.width):][:x.width]
			return Value{ref: it.row, label: l}, true
		} else if it.row != nil {
			return Value{}, false
		}
	case *dict:
		if x.size != len(items) {
			m.read = l
			m.misuse("RuntimeError", "%s changed size during iteration; loop over list(...) of it", it.over.typeName())
		}
	}
	if i >= len(items) {
		return Value{}, false
	}
	return m.with(items[i], l), true
}

// iterable compiles what a loop with this target runs over.
func (c *compiler) iterable(n, target *node) expr {
	if n.Kind == syntax.Call && (target.Kind == syntax.Tuple || target.Kind == syntax.List) {
		c.unpacked = n
	}
	return c.expr(n)
}

// rows returns the list of tuples that cells make, width to each. If the call under way gives it straight to
// a loop that unpacks each tuple, as in for i, x in enumerate(xs), none need be made: the list is left flat.
func (m *machine) rows(cells []Value, width int) *list {
	// At any other depth the call is a builtin's callback, which has the builtin's site.
	if m.at != nil && m.at.unpacked && m.depth == 0 {
		return &list{header: m.newHeader(true), items: cells, width: int32(width)}
	}
	n := len(cells) / max(width, 1)
	m.alloc(n, 4*valueSize)
	items, tuples := make([]Value, n), make([]list, n)
	for i := range items {
		tuples[i] = list{header: m.newHeader(false), items: cells[i*width : (i+1)*width : (i+1)*width], tuple: true}
		items[i].ref = &tuples[i]
	}
	return &list{header: m.newHeader(true), items: items}
}
