package interp

import "github.com/caveat-gate/caveat/camel/internal/syntax"

// comprehension compiles all four kinds. A generator is run at once into a list;
// for any, all and next, enough says whether an item is the last one needed.
func (c *compiler) comprehension(n *node, enough func(Value) (stop, looked bool)) expr {
	at, element := c.site(n), n.Kids[0]
	if element.Kind == syntax.Star || element.Kind == syntax.Spread {
		c.refuse(element, "a comprehension cannot unpack; add another 'for' to it")
	}
	first := c.iterable(n.Kids[1].Kids[1], n.Kids[1].Kids[0])
	c.scope = &scope{outer: c.scope, slots: map[string]int{}}
	var run clause
	r := c.region(func() {
		run = c.clauses(n.Kids[1:], nil, func() clause { return c.element(at, element, enough) })
	})
	c.scope = c.scope.outer
	sameLength := len(n.Kids) == 2 && len(n.Kids[1].Kids) == 2 && enough == nil
	return func(m *machine) Value {
		over := first(m)
		saved, b := m.pc, building{frame: m.pushFrame(r, false), size: r.size}
		switch n.Text {
		case "dict":
			b.out = m.newDict()
		case "set":
			b.out = m.setOf(nil).ref
		default:
			out := m.newShortList()
			if l, ok := over.ref.(*list); ok && sameLength {
				out.reserve(m, len(l.items)/max(1, int(l.width)))
			}
			b.out = out
		}
		run(m, b, over)
		// Marks on the heap since it was made say nothing of the new container.
		out := Value{ref: b.out}
		h, fresh := out.header(), m.newHeader(true)
		h.shape, h.era = m.join(h.shape, m.frames[b.frame].label), fresh.era
		m.dropFrames(b.frame)
		m.restore(saved)
		return out
	}
}

// building is a comprehension under way.
type building struct {
	out         any // a *list or a *dict
	frame, size int
}

// clause runs part of a comprehension, and reports whether to go on. The first is given what it runs over.
type clause func(m *machine, b building, over Value) bool

// clauses compiles 'for' clauses. The iterable of the first is nil, since it is
// evaluated outside the comprehension.
func (c *compiler) clauses(nodes []*node, iterable expr, last func() clause) clause {
	n := nodes[0]
	at, store, filters := c.site(n.Kids[1]), c.target(n.Kids[0]), c.exprs(n.Kids[2:])
	var inner clause
	if len(nodes) == 1 {
		inner = last()
	} else {
		inner = c.clauses(nodes[1:], c.iterable(nodes[1].Kids[1], nodes[1].Kids[0]), last)
	}
	return func(m *machine, b building, over Value) bool {
		if iterable != nil {
			over = iterable(m)
		}
		for it := m.iterate(at, over); ; {
			item, ok := it.next(m, b.frame, b.size)
			if !ok {
				return true
			}
			if store(m, item); m.passes(filters, b.frame) && !inner(m, b, Value{}) {
				return false
			}
		}
	}
}

func (m *machine) passes(filters []expr, frame int) bool {
	for _, filter := range filters {
		v := filter(m)
		if m.grow(frame, m.shallow(v)); !v.truth() {
			return false
		}
	}
	return true
}

func (c *compiler) element(at *site, n *node, enough func(Value) (stop, looked bool)) clause {
	if n.Kind == syntax.Pair {
		key, value := c.expr(n.Kids[0]), c.expr(n.Kids[1])
		return func(m *machine, b building, _ Value) bool {
			m.addEntry(at, b.out.(*dict), key(m), value(m))
			return true
		}
	}
	value := c.expr(n)
	return func(m *machine, b building, _ Value) bool {
		v := value(m)
		if set, ok := b.out.(*dict); ok {
			m.addEntry(at, set, v, Value{})
			return true
		}
		if b.out.(*list).push(m, v); enough == nil {
			return true
		}
		stop, looked := enough(v)
		if looked {
			m.grow(b.frame, m.shallow(v))
		}
		return !stop
	}
}
