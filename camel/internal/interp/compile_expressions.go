package interp

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
)

func constant(v Value) expr { return func(*machine) Value { return v } }

func (c *compiler) expr(n *node) expr {
	c.effects.size++
	e := c.unwatched(n)
	if c.watched == 0 {
		return e
	}
	return func(m *machine) Value { return m.watch(e(m)) }
}

func (c *compiler) exprs(nodes []*node) []expr {
	out := make([]expr, len(nodes))
	for i, n := range nodes {
		out[i] = constant(Value{})
		if n != nil {
			out[i] = c.expr(n)
		}
	}
	return out
}

func (c *compiler) unwatched(n *node) expr {
	switch n.Kind {
	case syntax.Name:
		return c.read(n)
	case syntax.Constant, syntax.Integer, syntax.Float, syntax.String:
		return constant(c.literal(n))
	case syntax.FString:
		return c.combine(n, whole, c.exprs(n.Kids), func(m *machine, parts []Value) Value { return m.joinText("", parts) })
	case syntax.Formatted:
		return c.combine(n, whole, c.exprs(n.Kids), func(m *machine, v []Value) Value {
			spec, _ := v[1].Text()
			return Str(m.format(m.convert(v[0], n.Text), spec))
		})
	case syntax.List, syntax.Tuple, syntax.Set:
		return c.display(n)
	case syntax.Dict:
		return c.dict(n)
	case syntax.Loop:
		return c.comprehension(n, nil)
	case syntax.Attribute:
		at, holder, name := c.site(n), c.expr(n.Kids[0]), c.attributeName(n)
		return func(m *machine) Value { return m.attributeOf(at, holder(m), name) }
	case syntax.Index:
		at, holder, key := c.site(n), c.expr(n.Kids[0]), c.expr(n.Kids[1])
		return func(m *machine) Value { return m.itemOf(at, holder(m), key(m)) }
	case syntax.Slice:
		return c.combine(n, whole, c.exprs(n.Kids), (*machine).newSlice)
	case syntax.Call:
		return c.call(n)
	case syntax.Unary:
		return c.combine(n, surface, c.exprs(n.Kids), func(m *machine, v []Value) Value { return m.unary(n.Text, v[0]) })
	case syntax.Binary:
		at, op, left, right := c.site(n), operatorOf(n.Text), c.expr(n.Kids[0]), c.expr(n.Kids[1])
		return func(m *machine) Value { return m.binary(at, op, left(m), right(m)) }
	case syntax.Logical:
		return c.logical(n)
	case syntax.Compare:
		first, rest := c.expr(n.Kids[0]), c.comparisons(c.site(n), n.Kids[1:])
		return func(m *machine) Value { return rest(m, first(m)) }
	case syntax.Ternary:
		return c.ternary(n)
	case syntax.Walrus:
		value, slot := c.expr(n.Kids[1]), c.write(n.Kids[0])
		return func(m *machine) Value {
			v := m.assigned(value(m))
			m.slots[slot] = v
			return v
		}
	case syntax.Lambda:
		return c.lambdaExpr(n)
	}
	c.refuse(n, "'*' and '**' unpack only inside a call, a list, a tuple, a set or a dict")
	return nil
}

// combine compiles an operation on a fixed number of operands.
func (c *compiler) combine(n *node, r reach, operands []expr, op func(*machine, []Value) Value) expr {
	at := c.site(n)
	return func(m *machine) Value {
		base := len(m.stack)
		for _, e := range operands {
			v := e(m)
			m.stack = append(m.stack, v)
		}
		values := m.stack[base:]
		v := m.operate(at, r, values, func() Value { return op(m, values) })
		m.stack = m.stack[:base]
		return v
	}
}

func (c *compiler) literal(n *node) Value {
	switch {
	case n.Kind == syntax.String:
		return Str(n.Text)
	case n.Kind == syntax.Float:
		f, _ := strconv.ParseFloat(n.Text, 64) // out of range is infinite, as in Python
		return Float(f)
	case n.Kind == syntax.Integer:
		if i, err := strconv.ParseInt(n.Text, 0, 64); err == nil {
			return Int(i)
		}
		if bits := c.session.m.limits.IntBits; len(n.Text) > bits/4 {
			c.reject(n, LimitError, "this integer may have more than %d bits; use a float", bits)
		}
		i, _ := new(big.Int).SetString(n.Text, 0)
		return bigInt(i)
	case n.Text == "None":
		return Value{}
	case n.Text == "...":
		return basic(ellipsisKind)
	}
	return Bool(n.Text == "True")
}

func (c *compiler) attributeName(n *node) string {
	if strings.HasPrefix(n.Text, "__") && n.Text != "__name__" {
		c.refuse(n, "'%s' is not available; use the value's fields and ordinary methods", n.Text)
	}
	return n.Text
}

func (c *compiler) logical(n *node) expr {
	left, stopsOn := c.expr(n.Kids[0]), n.Text == "or"
	var right expr
	r := c.region(func() { right = c.expr(n.Kids[1]) })
	return func(m *machine) Value {
		v := left(m)
		saved, l := m.pc, m.shallow(v)
		if m.decides(l, r); v.truth() != stopsOn {
			v = right(m)
		}
		m.restore(saved)
		return m.with(v, l)
	}
}

func (c *compiler) ternary(n *node) expr {
	test := c.expr(n.Kids[0])
	var branches []expr
	r := c.region(func() { branches = c.exprs(n.Kids[1:]) })
	return func(m *machine) Value {
		v := test(m)
		saved, taken := m.pc, branches[1]
		if v.truth() {
			taken = branches[0]
		}
		m.decides(m.shallow(v), r)
		v = taken(m)
		v = m.with(v, m.pc)
		m.restore(saved)
		return v
	}
}

// comparisons compiles the links of a chain, each of which guards the rest.
func (c *compiler) comparisons(at *site, links []*node) func(m *machine, left Value) Value {
	op, operand := operatorOf(links[0].Text), c.expr(links[0].Kids[0])
	if len(links) == 1 {
		return func(m *machine, left Value) Value { return m.comparison(at, op, left, operand(m)) }
	}
	var rest func(*machine, Value) Value
	r := c.region(func() { rest = c.comparisons(at, links[1:]) })
	return func(m *machine, left Value) Value {
		right := operand(m)
		v := m.comparison(at, op, left, right)
		saved, l := m.pc, v.label
		if m.decides(l, r); v.truth() {
			v = rest(m, right)
		}
		m.restore(saved)
		return m.with(v, l)
	}
}

// display compiles a list, tuple or set. Items keep their own labels.
func (c *compiler) display(n *node) expr {
	at := c.site(n)
	items, starred := make([]expr, len(n.Kids)), make([]bool, len(n.Kids))
	for i, kid := range n.Kids {
		if starred[i] = kid.Kind == syntax.Star; starred[i] {
			kid = kid.Kids[0]
		}
		items[i] = c.expr(kid)
	}
	return func(m *machine) Value {
		out := m.newSequence(nil, n.Kind != syntax.List)
		l := out.ref.(*list)
		if len(items) > 0 && !starred[0] {
			l.items = make([]Value, 0, len(items))
		}
		for i, item := range items {
			v := item(m)
			if !starred[i] {
				l.push(m, v)
				continue
			}
			from := m.operate(at, surface, []Value{v}, func() Value { l.extend(m, v); return Value{} })
			l.shape = m.join(l.shape, from.label)
		}
		if n.Kind == syntax.Set {
			return m.operate(at, whole, []Value{out}, func() Value { return m.setOf(l.items) })
		}
		return out
	}
}

func (c *compiler) dict(n *node) expr {
	at := c.site(n)
	entries := make([][]expr, len(n.Kids))
	for i, kid := range n.Kids {
		entries[i] = c.exprs(kid.Kids)
	}
	return func(m *machine) Value {
		d := m.newDict()
		for _, entry := range entries {
			first := entry[0](m)
			if len(entry) == 2 {
				m.addEntry(at, d, first, entry[1](m))
				continue
			}
			from := m.operate(at, surface, []Value{first}, func() Value {
				d.merge(m, m.mapping(first))
				return Value{}
			})
			d.shape = m.join(d.shape, from.label)
		}
		return Value{ref: d}
	}
}

// addEntry adds to a dict or set that nothing refers to yet.
func (m *machine) addEntry(at *site, d *dict, key, v Value) {
	from := m.operate(at, whole, []Value{key}, func() Value { d.put(m, key, v); return Value{} })
	d.shape = m.join(d.shape, from.label)
}

// comprehension compiles all four kinds. A generator is run at once into a list;
// for any, all and next, enough says whether an item is the last one needed.
func (c *compiler) comprehension(n *node, enough func(Value) (stop, looked bool)) expr {
	at, element := c.site(n), n.Kids[0]
	if element.Kind == syntax.Star || element.Kind == syntax.Spread {
		c.refuse(element, "a comprehension cannot unpack; add another 'for' to it")
	}
	first := c.expr(n.Kids[1].Kids[1])
	c.scope = &scope{outer: c.scope, slots: map[string]int{}}
	var run clause
	r := c.region(func() {
		run = c.clauses(n.Kids[1:], nil, func() clause { return c.element(at, element, enough) })
	})
	c.scope = c.scope.outer
	return func(m *machine) Value {
		over := first(m)
		saved, b := m.pc, building{over: over, frame: m.pushFrame(r, false), size: r.size}
		switch n.Text {
		case "dict":
			b.out = Value{ref: m.newDict()}
		case "set":
			b.out = m.setOf(nil)
		default:
			b.out = m.newList(nil)
		}
		run(m, &b)
		// Marks on the heap since it was made say nothing of the new container.
		h, fresh := b.out.header(), m.newHeader(true)
		h.shape, h.era = m.join(h.shape, m.frames[b.frame].label), fresh.era
		m.dropFrames(b.frame)
		m.restore(saved)
		return b.out
	}
}

// building is a comprehension under way.
type building struct {
	over, out   Value
	frame, size int
}

// clause runs part of a comprehension, and reports whether to go on.
type clause func(*machine, *building) bool

// clauses compiles 'for' clauses. The iterable of the first is nil, since it is
// evaluated outside the comprehension.
func (c *compiler) clauses(nodes []*node, iterable expr, last func() clause) clause {
	n := nodes[0]
	at, store, filters := c.site(n.Kids[1]), c.target(n.Kids[0]), c.exprs(n.Kids[2:])
	var inner clause
	if len(nodes) == 1 {
		inner = last()
	} else {
		inner = c.clauses(nodes[1:], c.expr(nodes[1].Kids[1]), last)
	}
	return func(m *machine, b *building) bool {
		over := b.over
		if iterable != nil {
			over = iterable(m)
		}
		for it := m.iterate(at, over); ; {
			item, ok := it.next(m, b.frame, b.size)
			if !ok {
				return true
			}
			if store(m, item); m.passes(filters, b.frame) && !inner(m, b) {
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
		return func(m *machine, b *building) bool {
			m.addEntry(at, b.out.ref.(*dict), key(m), value(m))
			return true
		}
	}
	value := c.expr(n)
	return func(m *machine, b *building) bool {
		v := value(m)
		if set, ok := b.out.ref.(*dict); ok {
			m.addEntry(at, set, v, Value{})
			return true
		}
		if b.out.ref.(*list).push(m, v); enough == nil {
			return true
		}
		stop, looked := enough(v)
		if looked {
			m.grow(b.frame, m.shallow(v))
		}
		return !stop
	}
}
