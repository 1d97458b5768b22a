package interp

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

func (m *machine) comparison(at *site, op operator, a, b Value) Value {
	// With equal labels there is nothing to join.
	if is[small](a) && is[small](b) && a.label == b.label && op <= greaterOrEqual {
		v := Bool(holds(op, cmp.Compare(a.n, b.n)))
		v.label = a.label
		return v
	}
	r := whole
	if op == identical || op == notIdentical {
		r = surface
	} else if op >= within && is[*dict](b) {
		r = keyed
	}
	return m.operate(at, r, []Value{b, a}, func() Value { return Bool(m.compare(op, a, b)) })
}

func holds(op operator, c int) bool {
	switch op {
	case equals:
		return c == 0
	case differs:
		return c != 0
	case less:
		return c < 0
	case lessOrEqual:
		return c <= 0
	case greater:
		return c > 0
	}
	return c >= 0
}

func (m *machine) compare(op operator, a, b Value) bool {
	switch op {
	case equals, differs:
		return m.equal(a, b) == (op == equals)
	case identical, notIdentical:
		return m.same(a, b) == (op == identical)
	case within, notWithin:
		return m.contains(b, a) == (op == within)
	}
	c, ok := m.order(op, a, b)
	return ok && holds(op, c)
}

// same is Python's is, but for strings and numbers by value.
func (m *machine) same(a, b Value) bool {
	if a.n != b.n {
		return false
	}
	x, isText := a.ref.(*string)
	if y, ok := b.ref.(*string); ok && isText {
		m.scan(len(*x))
		return *x == *y
	}
	return a.ref == b.ref
}

func (m *machine) contains(holder, v Value) bool {
	switch x := holder.plain().ref.(type) {
	case *string:
		part, ok := v.plain().Text()
		if !ok {
			m.misuse("TypeError", "'in <string>' requires string as left operand, not %s", v.typeName())
		}
		m.scan(len(*x))
		return strings.Contains(*x, part)
	case *dict:
		return x.has(m, v)
	case *span:
		key := m.hashIfNumber(v)
		if key.ref != (small{}) || x.size == 0 {
			return false
		}
		last := x.at(int(x.size - 1)).n
		return min(x.start, last) <= key.n && key.n <= max(x.start, last) && (key.n-x.start)%x.step == 0
	}
	return m.find(m.items(holder), v) >= 0
}

func (m *machine) hashIfNumber(v Value) hashKey {
	if v.plain().isNumber() {
		return m.hash(v)
	}
	return hashKey{}
}

func (m *machine) equal(a, b Value) bool {
	m.step(1)
	a, b = a.plain(), b.plain()
	switch {
	case a.isNumber() && b.isNumber():
		c, ok := m.compareNumbers(a, b)
		return ok && c == 0
	case a.setLike() && b.setLike():
		x, y := m.asSet(a), m.asSet(b)
		return x.size == y.size && m.subset(x, y)
	}
	switch x := a.ref.(type) {
	case *string:
		y, ok := b.Text()
		m.scan(min(len(*x), len(y)))
		return ok && *x == y
	case *list:
		y, ok := b.ref.(*list)
		return ok && (x == y || x.tuple == y.tuple && m.equalItems(x.items, y.items))
	case *record:
		y, ok := b.ref.(*record)
		return ok && (x == y || x.class == y.class && m.equalItems(x.fields, y.fields))
	case *dict:
		y, ok := b.ref.(*dict)
		return ok && (x == y || x.set == y.set && x.size == y.size && m.equalEntries(x, y))
	case *span:
		y, ok := b.ref.(*span)
		return ok && x.size == y.size && (x.size == 0 || x.start == y.start && (x.size == 1 || x.step == y.step))
	case *Type:
		y, ok := b.ref.(*Type)
		return ok && (x == y || x.kind == exceptionKind && y.kind == exceptionKind && x.name == y.name)
	case *moment, *zone:
		return typeOf(a) == typeOf(b) && m.hash(a) == m.hash(b)
	}
	return a.ref == b.ref
}

func (m *machine) equalItems(a, b []Value) bool {
	defer m.nest().leave()
	return slices.EqualFunc(a, b, m.equal)
}

func (m *machine) equalEntries(a, b *dict) bool {
	defer m.nest().leave()
	for key, v := range a.all {
		if other, ok := b.get(m, key); !ok || !m.equal(v, other) {
			return false
		}
	}
	return true
}

// compareNumbers is exact, and fails only for NaN.
func (m *machine) compareNumbers(a, b Value) (int, bool) {
	if a.isSmall() && b.isSmall() {
		return cmp.Compare(a.n, b.n), true
	}
	if is[float](a) && math.IsNaN(a.float()) || is[float](b) && math.IsNaN(b.float()) {
		return 0, false
	}
	if x, ok := a.double(); ok {
		if y, ok := b.double(); ok {
			return cmp.Compare(x, y), true
		}
	}
	exact := func(v Value) *big.Float {
		if is[float](v) {
			return big.NewFloat(v.float())
		}
		m.step(len(v.big().Bits()))
		return new(big.Float).SetInt(v.big())
	}
	return exact(a).Cmp(exact(b)), true
}

// order compares two values. It fails for NaN, and for sets of which neither
// holds the other. op is only for the message.
func (m *machine) order(op operator, a, b Value) (int, bool) {
	if m.step(1); is[small](a) && is[small](b) {
		return cmp.Compare(a.n, b.n), true
	}
	a, b = a.plain(), b.plain()
	switch {
	case is[float](a) && is[float](b), a.isNumber() && b.isNumber():
		return m.compareNumbers(a, b)
	case a.setLike() && b.setLike():
		x, y := m.asSet(a), m.asSet(b)
		return cmp.Compare(x.size, y.size), m.subset(x, y) || m.subset(y, x)
	}
	switch x := a.ref.(type) {
	case *string:
		if y, ok := b.Text(); ok {
			m.scan(min(len(*x), len(y)))
			return strings.Compare(*x, y), true
		}
	case *list:
		if y, ok := b.ref.(*list); ok && x.tuple == y.tuple {
			return m.orderItems(op, x.items, y.items)
		}
	case *moment:
		if y, ok := b.ref.(*moment); ok && x.kind == y.kind {
			m.alike(x, y)
			return x.instant().Compare(y.instant()), true
		}
	case delta:
		if y, ok := b.ref.(delta); ok {
			return cmp.Or(cmp.Compare(x.days, y.days), cmp.Compare(x.micros, y.micros)), true
		}
	}
	m.misuse("TypeError", "'%s' not supported between instances of '%s' and '%s'", symbols[op], a.typeName(), b.typeName())
	return 0, false
}

func (m *machine) orderItems(op operator, a, b []Value) (int, bool) {
	defer m.nest().leave()
	for i := range min(len(a), len(b)) {
		if !m.equal(a[i], b[i]) {
			return m.order(op, a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b)), true
}
