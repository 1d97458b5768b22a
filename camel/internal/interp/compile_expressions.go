package interp

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
)

func constant(v Value) expr { return func(*machine) Value { return v } }

func none(*machine) Value { return Value{} }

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
		out[i] = none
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
		if len(n.Kids) == 1 {
			return c.expr(n.Kids[0])
		}
		return c.combine(n, whole, c.exprs(n.Kids), func(m *machine, parts []Value) Value { return m.joinText("", parts) })
	case syntax.Formatted:
		return c.formatted(n)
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

// formatted compiles a field of an f-string.
func (c *compiler) formatted(n *node) expr {
	at, parts, conversion := c.site(n), c.exprs(n.Kids), n.Text
	return func(m *machine) Value {
		v := parts[0](m)
		if is[*string](v) && conversion == "" && n.Kids[1] == nil {
			return v
		}
		spec := parts[1](m)
		return m.operate(at, whole, []Value{v, spec}, func() Value {
			text, _ := spec.Text()
			return m.strOf(m.format(m.convert(v, conversion), text))
		})
	}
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
		d.reserve(m, len(entries))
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
