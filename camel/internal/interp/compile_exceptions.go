package interp

// noteRaise counts a raise that ends the plan. One inside a try is the try's concern.
func (c *compiler) noteRaise() {
	if c.watched == 0 {
		c.effects.raises++
	}
}

func (c *compiler) raise(n *node) stmt {
	c.noteRaise()
	at := c.site(n)
	if n.Kids[0] == nil {
		if c.handler == 0 {
			c.refuse(n, "a bare 'raise' is outside an except clause; write raise ValueError(\"why\")")
		}
		return func(m *machine) jump {
			m.at, m.read = at, m.handling.cause
			m.raise(m.handling)
			return onward
		}
	}
	value := c.expr(n.Kids[0])
	return func(m *machine) jump {
		v := value(m)
		m.operate(at, whole, []Value{v}, func() Value {
			if e, ok := v.ref.(*exception); ok {
				m.fail(e.kind, "%s", e.message)
			}
			if t, ok := v.ref.(*Type); ok && t.kind == exceptionKind {
				m.fail(t.name, "")
			}
			m.misuse("TypeError", "only an exception can be raised; write raise ValueError(\"why\")")
			return Value{}
		})
		return onward
	}
}

func (c *compiler) failedAssertion(n *node) stmt {
	c.noteRaise()
	at, message := c.site(n), constant(Str(""))
	if n.Kids[1] != nil {
		message = c.expr(n.Kids[1])
	}
	return func(m *machine) jump {
		v := message(m)
		m.operate(at, whole, []Value{v}, func() Value {
			m.fail("AssertionError", "%s", m.str(v))
			return Value{}
		})
		return onward
	}
}

// handler is an except clause.
type handler struct {
	at    *site
	kinds expr // nil catches all
	store target
	body  stmt
}

func (c *compiler) try(n *node) stmt {
	var body, otherwise stmt
	var handlers []handler
	r := c.region(func() {
		c.watched++
		body = c.block(n.Kids[0])
		c.watched--
		for _, clause := range n.Kids[2:] {
			handlers = append(handlers, c.except(clause))
		}
		otherwise = c.block(n.Kids[1])
	})
	return func(m *machine) jump {
		saved := m.pc
		frame := m.pushFrame(r, true)
		j, raised := m.attempt(frame, body)
		if raised != nil {
			j = m.handle(frame, raised, handlers)
		} else if j == onward {
			j = otherwise(m)
		}
		m.dropFrames(frame)
		m.restore(saved)
		return j
	}
}

func (c *compiler) except(n *node) handler {
	h := handler{at: c.site(n), store: func(*machine, Value) {}}
	if n.Kids[0] != nil {
		h.kinds = c.expr(n.Kids[0])
	}
	if n.Kids[1] != nil {
		h.store = c.target(n.Kids[1])
	}
	c.handler++
	h.body = c.block(n.Kids[2])
	c.handler--
	return h
}

// attempt runs the body of a try. Meanwhile, trying counts the frames up to its own.
func (m *machine) attempt(frame int, body stmt) (j jump, raised *Error) {
	trying, handling := m.trying, m.handling
	m.trying = frame + 1
	defer func() {
		if r := recover(); r != nil {
			e, ok := r.(*Error)
			if !ok {
				panic(r)
			}
			m.unwind(frame + 1)
			m.risk(e.cause)
			raised = e
		}
		m.trying, m.handling = trying, handling
	}()
	return body(m), nil
}

func (m *machine) handle(frame int, e *Error, handlers []handler) jump {
	at := m.raisedAt
	caught := Value{ref: &exception{e.Type, e.Message}, label: e.cause}
	for _, h := range handlers {
		if h.kinds != nil {
			kinds := h.kinds(m)
			match := m.operate(h.at, whole, []Value{kinds}, func() Value { return Bool(m.isInstance(caught, kinds)) })
			if m.grow(frame, match.label); !match.truth() {
				continue
			}
		}
		outer := m.handling
		m.handling = e
		h.store(m, caught)
		j := h.body(m)
		m.handling = outer
		return j
	}
	m.raisedAt = at
	panic(e)
}
