package interp

import (
	"math"
	"math/bits"
	"slices"
	"strings"
)

type operator uint8

const (
	add operator = iota
	subtract
	multiply
	divide
	floorDivide
	modulo
	power
	shiftLeft
	shiftRight
	bitAnd
	bitOr
	bitXor
	equals
	differs
	less
	lessOrEqual
	greater
	greaterOrEqual
	identical
	notIdentical
	within
	notWithin
)

var symbols = [...]string{"+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^",
	"==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"}

func operatorOf(symbol string) operator { return operator(slices.Index(symbols[:], symbol)) }

func (m *machine) binary(at *site, op operator, a, b Value) Value {
	// With equal labels there is nothing to join.
	if is[small](a) && is[small](b) && a.label == b.label {
		if n, ok := smallArithmetic(op, a.n, b.n); ok {
			a.n = n
			return a
		}
	}
	if x, ok := a.double(); ok && a.label == b.label && (op == divide || op < divide && (is[float](a) || is[float](b))) {
		if y, ok := b.double(); ok && y != 0 {
			return Value{float{}, Float(m.floatArithmetic(op, x, y)).n, a.label}
		}
	}
	r := whole
	if op == add || op == multiply {
		r = surface
	}
	return m.operate(at, r, []Value{a, b}, func() Value { return m.arithmetic(op, a, b) })
}

// inPlace is binary for +=, which changes a container that other names may
// share. Strict mode gives a new one instead: whether += changes anything depends
// on its operand's type, so a branch that does not run could not be marked.
func (m *machine) inPlace(at *site, op operator, a, b Value) Value {
	if a.header() == nil {
		return m.binary(at, op, a, b)
	}
	l, _ := a.ref.(*list)
	if l != nil && (l.tuple || l.view != noView) {
		return m.binary(at, op, a, b)
	}
	if l != nil && op == add {
		return m.operate(at, surface, []Value{a, b}, func() Value {
			if m.strict {
				return m.concatenate(l, b)
			}
			l.extend(m, b)
			m.changed(a)
			return a
		})
	}
	v := m.binary(at, op, a, b)
	if m.strict {
		return v
	}
	if l != nil {
		l.items, l.shared = v.ref.(*list).items, false
	} else {
		a.ref.(*dict).replace(v.ref.(*dict))
	}
	m.changed(a)
	return a
}

// smallArithmetic fails for a result that is not a small int.
func smallArithmetic(op operator, a, b int64) (int64, bool) {
	switch op {
	case add:
		return a + b, (a+b > a) == (b > 0)
	case subtract:
		return a - b, (a-b < a) == (b > 0)
	case multiply:
		high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
		return a * b, high == 0 && low <= math.MaxInt64
	case floorDivide, modulo:
		if b == 0 || b == -1 {
			return 0, false
		}
		q, r := a/b, a%b
		if r != 0 && (r < 0) != (b < 0) {
			q, r = q-1, r+b
		}
		if op == modulo {
			return r, true
		}
		return q, true
	case shiftLeft:
		return a << uint64(b), b >= 0 && b < 63 && a<<uint64(b)>>uint64(b) == a
	case shiftRight:
		return a >> uint64(b), b >= 0
	case bitAnd:
		return a & b, true
	case bitOr:
		return a | b, true
	case bitXor:
		return a ^ b, true
	}
	return 0, false
}

func (m *machine) arithmetic(op operator, a, b Value) Value {
	a, b = a.plain(), b.plain()
	var v Value
	ok := true
	switch {
	case op == add && is[*string](a) && is[*string](b):
		v = m.newStr(m.concat(*a.ref.(*string), *b.ref.(*string)), a.n+b.n)
	case a.isInt() && b.isInt():
		v = m.intArithmetic(op, a, b)
	case a.isNumber() && b.isNumber() && op <= power:
		v = Float(m.floatArithmetic(op, m.real(a), m.real(b)))
	case op == multiply && a.isInt() && !is[delta](b):
		v, ok = m.repeat(b, a)
	case op == multiply && b.isInt() && !is[delta](a):
		v, ok = m.repeat(a, b)
	default:
		v, ok = m.objectArithmetic(op, a, b)
	}
	if !ok {
		m.misuse("TypeError", "unsupported operand type(s) for %s: '%s' and '%s'", symbols[op], a.typeName(), b.typeName())
	}
	return v
}

func (m *machine) objectArithmetic(op operator, a, b Value) (Value, bool) {
	if a.setLike() && b.setLike() && (op == subtract || op >= bitAnd) {
		return Value{ref: m.combineSets(op, m.asSet(a), m.asSet(b))}, true
	}
	switch x := a.ref.(type) {
	case *string:
		if op == modulo {
			return Str(m.percent(*x, b)), true
		}
	case *list:
		if y, ok := b.ref.(*list); ok && op == add && x.tuple == y.tuple {
			return m.concatenate(x, b), true
		}
	case *dict:
		if y, ok := b.ref.(*dict); ok && op == bitOr && !x.set && !y.set {
			d := m.copyDict(x)
			d.merge(m, y)
			return Value{ref: d}, true
		}
	case *Type, nil:
		if op == bitOr && (is[*Type](b) || b.IsNone() && x != nil) {
			return Value{ref: m.union(m.typeFrom(a), m.typeFrom(b))}, true
		}
	}
	return m.timeArithmetic(op, a, b)
}

func (m *machine) concatenate(first *list, rest Value) Value {
	out := m.newSequence(nil, first.tuple)
	out.ref.(*list).extend(m, Value{ref: first})
	out.ref.(*list).extend(m, rest)
	return out
}

// concat keeps the last few long results in builders with room to spare, so that
// text = text + line in a loop does not copy the text each time.
func (m *machine) concat(a, b string) string {
	if len(a) < 256 {
		m.alloc(len(a)+len(b), 1)
		return a + b
	}
	i := slices.IndexFunc(m.builders[:], func(w *strings.Builder) bool { return w != nil && w.String() == a })
	if i < 0 || m.builders[i].Cap() < len(a)+len(b) {
		size := len(a) + len(b) + len(a)/2
		m.alloc(size, 1)
		if i < 0 {
			i = len(m.builders) - 1
		}
		m.builders[i] = new(strings.Builder)
		m.builders[i].Grow(size)
		m.builders[i].WriteString(a)
	}
	m.step(1 + len(b)/32 + len(a)>>14) // an equal text at another address is compared in full
	w := m.builders[i]
	w.WriteString(b)
	copy(m.builders[1:i+1], m.builders[:i])
	m.builders[0] = w
	return w.String()
}

func (m *machine) repeat(v, times Value) (Value, bool) {
	switch x := v.ref.(type) {
	case *string:
		n := max(0, m.integer(times))
		if *x != "" {
			m.alloc(n, len(*x))
		}
		return m.newStr(strings.Repeat(*x, n), v.n*int64(n)), true
	case *list:
		n := max(0, m.integer(times))
		if len(x.items) == 0 {
			n = 0
		}
		m.alloc(n, len(x.items)*valueSize)
		return m.newSequence(slices.Repeat(x.items, n), x.tuple), true
	}
	return Value{}, false
}

func (m *machine) unary(op string, v Value) Value {
	x := v.plain()
	switch {
	case op == "not":
		return Bool(!v.truth())
	case x.isInt() && op == "~":
		return m.intArithmetic(subtract, Int(-1), x)
	case op == "~", !x.isNumber() && !is[delta](x):
		m.misuse("TypeError", "bad operand type for unary %s: '%s'", op, v.typeName())
	case op == "-":
		return m.arithmetic(multiply, x, Int(-1))
	}
	return m.arithmetic(multiply, x, Int(1))
}
