package interp

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/pytext"
)

func numberFunction(name string) function {
	switch name {
	case "abs":
		return absolute
	case "round":
		return round
	case "sum":
		return sum
	case "divmod":
		return func(m *machine, a args) Value {
			v := a.bind(m, 2, "x", "y")
			return m.newTuple(m.arithmetic(floorDivide, v[0], v[1]), m.arithmetic(modulo, v[0], v[1]))
		}
	case "pow":
		return func(m *machine, a args) Value {
			v := a.bind(m, 2, "base", "exp")
			return m.arithmetic(power, v[0], v[1])
		}
	case "bin", "oct", "hex":
		return func(m *machine, a args) Value {
			m.bound(a.one(m))
			return Str(m.format(a.one(m), "#"+strings.Replace(a.name[:1], "h", "x", 1)))
		}
	}
	return nil
}

func numberMethod(self Value, name string) function {
	switch {
	case name == "is_integer":
		return func(m *machine, a args) Value {
			a.bind(m, 0)
			return Bool(a.self.plain().isInt() || math.Mod(a.self.float(), 1) == 0)
		}
	case name == "bit_length" && self.isInt():
		return func(m *machine, a args) Value { a.bind(m, 0); return count(a.self.big().BitLen()) }
	}
	return nil
}

func absolute(m *machine, a args) Value {
	v := a.one(m).plain()
	d, _ := v.ref.(delta)
	switch {
	case is[float](v):
		return Float(math.Abs(v.float()))
	case v.isInt() && v.big().Sign() < 0, d.days < 0:
		return m.unary("-", v)
	}
	return m.unary("+", v)
}

// sum compensates for rounding while it adds floats, as Python has since 3.12.
func sum(m *machine, a args) Value {
	v := a.bind(m, 1, "iterable", "start")
	total, lost := v[1].or(Int(0)), 0.0
	switch x := total.ref.(type) {
	case *string:
		m.misuse("TypeError", "sum() can't sum strings; use ''.join(items)")
	case *list:
		total = m.newSequence(m.clone(x.items), x.tuple) // new, whether or not there are items
	}
	for item := range m.each(v[0]) {
		m.step(1)
		if is[small](total) && is[small](item) {
			if n, ok := smallArithmetic(add, total.n, item.n); ok {
				total.n = n
				continue
			}
		}
		if is[float](total) && is[float](item) {
			larger, smaller := total.float(), item.float()
			if math.Abs(larger) < math.Abs(smaller) {
				larger, smaller = smaller, larger
			}
			lost += larger - (larger + smaller) + smaller
		}
		total = m.arithmetic(add, total, item)
	}
	if lost != 0 && !math.IsInf(lost, 0) && !math.IsNaN(lost) {
		return Float(total.float() + lost)
	}
	return total
}

func round(m *machine, a args) Value {
	v := a.bind(m, 1, "number", "ndigits")
	x := v[0].plain()
	if !v[1].given() {
		if x.isInt() {
			return m.unary("+", x)
		}
		return m.truncate(math.RoundToEven(m.real(x)))
	}
	digits := m.bound(v[1])
	if x.isInt() {
		return bigInt(m.roundTo(new(big.Rat).SetInt(x.big()), max(0, -digits)))
	}
	f := m.real(x)
	switch {
	case math.IsInf(f, 0), math.IsNaN(f), digits > 323:
	case digits < 0:
		f = math.Copysign(m.real(bigInt(m.roundTo(new(big.Rat).SetFloat64(f), min(-digits, 400)))), f)
	default:
		m.step(10 + digits)
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', digits, 64), 64)
	}
	return Float(f)
}

// roundTo rounds to a multiple of 10**zeros.
func (m *machine) roundTo(x *big.Rat, zeros int) *big.Int {
	unit := m.intArithmetic(power, Int(10), count(zeros)).big()
	n := m.nearest(x.Num(), new(big.Int).Mul(x.Denom(), unit))
	return n.Mul(n, unit)
}

// nearest divides, and rounds a half to the even neighbour.
func (m *machine) nearest(x, y *big.Int) *big.Int {
	m.step(8 + x.BitLen()/8)
	q, r := new(big.Int).QuoRem(x, y, new(big.Int))
	if c := r.Lsh(r, 1).CmpAbs(y); c > 0 || c == 0 && q.Bit(0) == 1 {
		q.Add(q, big.NewInt(int64(x.Sign()*y.Sign())))
	}
	return q
}

func (m *machine) truncate(f float64) Value {
	switch {
	case math.Abs(f) < 1<<62:
		return Int(int64(f))
	case math.IsNaN(f):
		m.fail("ValueError", "cannot convert float NaN to integer")
	case math.IsInf(f, 0):
		m.fail("OverflowError", "cannot convert float infinity to integer")
	}
	n, _ := big.NewFloat(f).Int(nil)
	return bigInt(n)
}

func toInt(m *machine, a args) Value {
	v := a.bind(m, 0, "x", "base")
	x := v[0].or(Int(0)).plain()
	switch {
	case is[*string](x) || !v[1].missing():
		base := m.integer(v[1].or(Int(10)))
		n, ok := m.parseInt(m.text(x), base)
		if !ok {
			m.fail("ValueError", "invalid literal for int() with base %d: %s", base, m.repr(x))
		}
		return n
	case x.isInt():
		return m.unary("+", x)
	}
	return m.truncate(m.real(x))
}

func toFloat(m *machine, a args) Value {
	x := a.bind(m, 0, "x")[0].or(Int(0)).plain()
	if !is[*string](x) {
		return Float(m.real(x))
	}
	f, ok := parseFloat(m.text(x))
	if !ok {
		m.fail("ValueError", "could not convert string to float: %s", m.repr(x))
	}
	return f
}

func (m *machine) parseInt(text string, base int) (Value, bool) {
	sign, digits, base, ok := pytext.IntDigits(text, base)
	if !ok {
		return Value{}, false
	}
	if n, err := strconv.ParseInt(sign+digits, base, 64); err == nil {
		return Int(n), true
	}
	m.needBits(int64(float64(len(digits)-1) * math.Log2(float64(base))))
	m.step(4 * len(digits))
	n, _ := new(big.Int).SetString(sign+digits, base)
	return bigInt(n), true
}

func parseFloat(text string) (Value, bool) {
	text, ok := pytext.FloatDigits(text)
	f, err := strconv.ParseFloat(text, 64)
	return Float(f), ok && (err == nil || errors.Is(err, strconv.ErrRange))
}
