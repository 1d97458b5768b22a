package interp

import "github.com/caveat-gate/caveat/camel/label"

// reach says how far into its operands an operation looks. The zero reach is the
// safe one: an operation opts out only if it moves items without reading them,
// and those items keep their own labels.
type reach uint8

const (
	whole   reach = iota // everything in every operand
	surface              // each operand, but not its items
	keyed                // the surface of the first operand, and all of the second
	stores               // the surface of the first; the rest are only stored
)

// operate runs every operation: operators, subscripts, attributes, displays,
// builtins, methods, constructors and tools. What the operation can look at is
// joined into its result, into any error that it raises, and into a container
// that it changes.
func (m *machine) operate(at *site, r reach, operands []Value, op func() Value) Value {
	m.at = at
	var read label.Label
	for i := range operands {
		switch v := &operands[i]; {
		case v.bare():
		case r == whole, r == keyed && i == 1:
			read = m.join(read, m.deep(*v))
		case r == surface, i == 0:
			read = m.join(read, m.shallow(*v))
		}
	}
	m.read = read
	m.step(1)
	before := m.serial
	result := op()
	if m.read.IsZero() {
		return result
	}
	// Nothing else refers to a new container, so which one it is tells nothing.
	if h := result.header(); h != nil && h.serial > before {
		h.shape = m.join(h.shape, m.read)
		return result
	}
	return m.with(result, m.read)
}

// bare reports whether v has no label, and no parts that could have one.
func (v *Value) bare() bool {
	switch v.ref.(type) {
	case *list, *dict, *record:
		return false
	}
	return v.label.IsZero()
}

// inspect records that the operation under way looks further than its reach.
func (m *machine) inspect(v Value) { m.read = m.join(m.read, m.deep(v)) }

// changed must follow each change to the container v, and so reaches its aliases.
func (m *machine) changed(v Value) {
	h := v.header()
	if h == nil {
		return
	}
	h.shape = m.join(h.shape, m.read)
	if m.strict {
		h.shape = m.join(h.shape, m.pc)
		// Had the data differed, v might have been any other container.
		m.markHeap(v.label)
	}
}

// assigned returns a value as it is stored in a variable.
func (m *machine) assigned(v Value) Value {
	if m.strict {
		v.label = m.join(v.label, m.pc)
	}
	return v
}

func (m *machine) with(v Value, l label.Label) Value {
	v.label = m.join(v.label, l)
	return v
}

func (m *machine) join(a, b label.Label) label.Label {
	if a == b || b.IsZero() {
		return a
	}
	return m.joinDistinct(a, b)
}

func (m *machine) joinDistinct(a, b label.Label) label.Label {
	if a.IsZero() {
		return b
	}
	joined, ok := m.joins[[2]label.Label{a, b}]
	if !ok {
		if m.joins == nil || len(m.joins) > 1<<14 {
			m.joins = map[[2]label.Label]label.Label{}
		}
		joined = a.Join(b)
		m.joins[[2]label.Label{a, b}] = joined
		m.fuel -= 64
	}
	return joined
}

func (m *machine) shape(h *header) label.Label {
	if h.era == nil && h.extent.IsZero() {
		return h.shape
	}
	return m.wholeShape(h)
}

func (m *machine) wholeShape(h *header) label.Label {
	l := m.join(h.shape, h.extent)
	if h.era == nil {
		return l
	}
	return m.join(l, h.era.label)
}

func (m *machine) shallow(v Value) label.Label {
	if h := v.header(); h != nil {
		return m.join(v.label, m.shape(h))
	}
	return v.label
}

// deep visits each container once, so cycles and shared parts cost nothing more.
func (m *machine) deep(v Value) label.Label {
	if v.header() == nil {
		return v.label
	}
	m.walk++
	var l label.Label
	pending := make([]Value, 0, 8)
	visit := func(v *Value) {
		l = m.join(l, v.label)
		if h := v.header(); h != nil && m.firstVisit(h) {
			l = m.join(l, m.shape(h))
			pending = append(pending, *v)
		}
	}
	visits := 0
	for visit(&v); len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		var items []Value
		switch x := next.ref.(type) {
		case *list:
			items = x.items
		case *record:
			items = x.fields
		case *dict:
			visits += len(x.entries)
			for i := range x.entries {
				if e := &x.entries[i]; !e.key.bare() || !e.value.bare() {
					visit(&e.key)
					visit(&e.value)
				}
			}
		}
		visits += len(items)
		for i := range items {
			if !items[i].bare() {
				visit(&items[i])
			}
		}
	}
	m.fuel -= int64(visits)
	return l
}

func (m *machine) firstVisit(h *header) bool {
	if m.seen != nil {
		first := !m.seen[h]
		m.seen[h] = true
		return first
	}
	first := h.visited != m.walk
	h.visited = m.walk
	return first
}

// era groups the containers made between two markings of the heap, so that a
// marking need not find them.
type era struct {
	label label.Label
	prev  *era
	used  bool
}

func (m *machine) newHeader(mutable bool) header {
	m.serial++
	if !mutable || !m.strict {
		return header{serial: m.serial}
	}
	m.era.used = true
	return header{serial: m.serial, era: m.era}
}

// markHeap joins l into every container that exists now and can change.
func (m *machine) markHeap(l label.Label) {
	if l.IsZero() {
		return
	}
	if m.era.used {
		m.era = &era{prev: m.era}
	}
	// An older era has every label that a newer one has.
	for e := m.era.prev; e != nil && m.join(e.label, l) != e.label; e = e.prev {
		e.label = m.join(e.label, l)
		m.fuel--
	}
}
