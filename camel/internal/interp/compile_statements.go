package interp

import "github.com/caveat-gate/caveat/camel/internal/syntax"

func (c *compiler) block(n *node) stmt {
	if n == nil {
		return c.statements(nil)
	}
	return c.statements(n.Kids)
}

func (c *compiler) statements(nodes []*node) stmt {
	body := make([]stmt, len(nodes))
	for i, n := range nodes {
		body[i] = c.statement(n)
	}
	return sequence(body)
}

func sequence(body []stmt) stmt {
	if len(body) == 1 {
		return body[0]
	}
	return func(m *machine) jump {
		for _, s := range body {
			if j := s(m); j != onward {
				return j
			}
		}
		return onward
	}
}

func (c *compiler) statement(n *node) stmt {
	c.effects.size++
	switch n.Kind {
	case syntax.Assign:
		return c.assign(c.expr(n.Kids[0]), n.Kids[1:]...)
	case syntax.Annotated:
		if n.Kids[2] == nil {
			return c.block(nil)
		}
		return c.assign(c.expr(n.Kids[2]), n.Kids[0])
	case syntax.Augmented:
		return c.augmented(n)
	case syntax.If:
		return c.conditional(n.Kids[0], func() (stmt, stmt) { return c.block(n.Kids[1]), c.block(n.Kids[2]) })
	case syntax.Assert:
		return c.conditional(n.Kids[0], func() (stmt, stmt) { return c.block(nil), c.failedAssertion(n) })
	case syntax.For:
		return c.forLoop(n)
	case syntax.Break, syntax.Continue:
		return c.exit(n)
	case syntax.Pass:
		return c.block(nil)
	case syntax.Raise:
		return c.raise(n)
	case syntax.Try:
		return c.try(n)
	case syntax.Delete:
		return c.delete(n)
	case syntax.Class:
		return c.assign(c.class(n), &node{Span: n.Span, Kind: syntax.Name, Text: n.Text})
	case syntax.Import:
		return c.imports(n)
	}
	return c.assign(c.expr(n))
}

func (c *compiler) assign(value expr, to ...*node) stmt {
	if len(to) == 1 && to[0].Kind == syntax.Name {
		slot := c.write(to[0])
		return func(m *machine) jump {
			m.slots[slot] = m.assigned(value(m))
			return onward
		}
	}
	targets := make([]target, len(to))
	for i, n := range to {
		targets[i] = c.target(n)
	}
	return func(m *machine) jump {
		v := value(m)
		for _, store := range targets {
			store(m, v)
		}
		return onward
	}
}

func (c *compiler) augmented(n *node) stmt {
	at, to, op := c.site(n), n.Kids[0], operatorOf(n.Text)
	if to.Kind != syntax.Attribute && to.Kind != syntax.Index {
		old, operand := c.expr(to), c.expr(n.Kids[1])
		if to.Kind != syntax.Name {
			c.refuse(to, "'%s=' needs a name, an item or a field on its left", n.Text)
		}
		return c.assign(func(m *machine) Value { return m.inPlace(at, op, old(m), operand(m)) }, to)
	}
	holder, key := c.place(to)
	operand := c.expr(n.Kids[1])
	return func(m *machine) jump {
		h, k := holder(m), key(m)
		var old Value
		if to.Kind == syntax.Attribute {
			old = m.attributeOf(at, h, to.Text)
		} else {
			old = m.itemOf(at, h, k)
		}
		m.store(at, to.Kind, h, k, m.inPlace(at, op, m.watch(old), operand(m)))
		return onward
	}
}

func (c *compiler) conditional(condition *node, branches func() (then, otherwise stmt)) stmt {
	test := c.expr(condition)
	var then, otherwise stmt
	r := c.region(func() { then, otherwise = branches() })
	return func(m *machine) (j jump) {
		v := test(m)
		saved, taken := m.pc, otherwise
		if v.truth() {
			taken = then
		}
		m.decides(m.shallow(v), r)
		j = taken(m)
		m.restore(saved)
		return j
	}
}

func (c *compiler) forLoop(n *node) stmt {
	at, iterable := c.site(n.Kids[1]), c.iterable(n.Kids[1], n.Kids[0])
	var store target
	var body, otherwise stmt
	r := c.region(func() {
		store = c.target(n.Kids[0])
		exits := c.effects.exits
		c.loops++
		body = c.block(n.Kids[2])
		c.loops--
		c.effects.exits = exits
		otherwise = c.block(n.Kids[3])
	})
	return func(m *machine) jump {
		over, saved := iterable(m), m.pc
		frame, j := m.pushFrame(r, false), onward
		for it := m.iterate(at, over); j != breakOut; j = body(m) {
			item, ok := it.next(m, frame, r.size)
			if !ok {
				break
			}
			store(m, item)
		}
		// An exit in the else clause belongs to the next loop out.
		m.dropFrames(frame)
		if j == breakOut {
			j = onward
		} else {
			inner := m.pc
			j = otherwise(m)
			m.restore(inner)
		}
		m.restore(saved)
		return j
	}
}

func (c *compiler) exit(n *node) stmt {
	if c.loops == 0 {
		c.refuse(n, "'%s' is outside a loop; use if/else to skip statements", n.Text)
	}
	c.effects.exits++
	j := skipRest
	if n.Kind == syntax.Break {
		j = breakOut
	}
	return func(*machine) jump { return j }
}

func (c *compiler) delete(n *node) stmt {
	var steps []stmt
	for _, kid := range n.Kids {
		if kid.Kind != syntax.Index {
			c.refuse(kid, "only an item can be deleted, as in del d[key]; leave this out, or assign None")
		}
		at := c.site(kid)
		holder, key := c.place(kid)
		steps = append(steps, func(m *machine) jump {
			h, k := holder(m), key(m)
			m.operate(at, keyed, []Value{h, k}, func() Value {
				m.deleteItem(h, k)
				m.changed(h)
				return Value{}
			})
			return onward
		})
	}
	return sequence(steps)
}
