package interp

import (
	"math"
	"math/big"
)

func (m *machine) intArithmetic(op operator, a, b Value) Value {
	if a.isSmall() && b.isSmall() {
		if n, ok := smallArithmetic(op, a.n, b.n); ok {
			if op >= bitAnd && is[boolean](a) && is[boolean](b) {
				return Bool(n != 0)
			}
			return Int(n)
		}
	}
	if x, ok := a.double(); ok && op == divide {
		if y, ok := b.double(); ok && y != 0 {
			return Float(x / y)
		}
	}
	x, y := a.big(), b.big()
	m.step(4 + (len(x.Bits())+1)*(len(y.Bits())+1)/64 + len(x.Bits())/4 + len(y.Bits())/4)
	if op >= divide && op <= modulo && y.Sign() == 0 {
		m.misuse("ZeroDivisionError", "division by zero")
	}
	if op == divide {
		return Float(m.ratio(x, y))
	}
	if op == power && y.Sign() < 0 {
		return Float(m.floatArithmetic(power, m.real(a), m.real(b)))
	}
	z := m.bigArithmetic(op, x, y)
	m.needBits(int64(z.BitLen()))
	return bigInt(z)
}

func (m *machine) ratio(x, y *big.Int) float64 {
	m.step(x.BitLen() + y.BitLen())
	f, _ := new(big.Rat).SetFrac(x, y).Float64()
	if math.IsInf(f, 0) {
		m.fail("OverflowError", "integer division result too large for a float")
	}
	if x.Sign() == 0 && y.Sign() < 0 {
		return math.Copysign(0, -1)
	}
	return f
}

func (m *machine) bigArithmetic(op operator, x, y *big.Int) *big.Int {
	z := new(big.Int)
	switch op {
	case add:
		return z.Add(x, y)
	case subtract:
		return z.Sub(x, y)
	case multiply:
		return z.Mul(x, y)
	case floorDivide, modulo:
		q, r := z.QuoRem(x, y, new(big.Int))
		if r.Sign() != 0 && r.Sign() != y.Sign() {
			q.Sub(q, big.NewInt(1))
			r.Add(r, y)
		}
		if op == modulo {
			return r
		}
		return q
	case bitAnd:
		return z.And(x, y)
	case bitOr:
		return z.Or(x, y)
	case bitXor:
		return z.Xor(x, y)
	}
	if y.Sign() < 0 {
		m.fail("ValueError", "negative shift count")
	}
	n := int64(min(m.bound(bigInt(y)), math.MaxInt32))
	switch {
	case op == shiftRight:
		return z.Rsh(x, uint(n))
	case op == power:
		size := int64(max(0, x.BitLen()-1)) * n
		m.needBits(size)
		m.step(int(size)/4 + y.BitLen())
		return z.Exp(x, y, nil)
	case x.Sign() != 0:
		m.needBits(n)
		m.step(int(n / 256))
		z.Lsh(x, uint(n))
	}
	return z
}

// real returns a number as a float.
func (m *machine) real(v Value) float64 {
	switch x := v.plain(); {
	case x.isSmall():
		return float64(x.n)
	case is[float](x):
		return x.float()
	case x.isInt():
		f, _ := new(big.Float).SetInt(x.big()).Float64()
		if math.IsInf(f, 0) {
			m.fail("OverflowError", "int too large to convert to float")
		}
		return f
	}
	m.misuse("TypeError", "must be a number, not %s", v.typeName())
	return 0
}

func (m *machine) floatArithmetic(op operator, a, b float64) float64 {
	switch op {
	case add:
		return a + b
	case subtract:
		return a - b
	case multiply:
		return a * b
	case power:
		return m.floatPower(a, b)
	}
	if b == 0 {
		m.misuse("ZeroDivisionError", "float division by zero")
	}
	if op == divide {
		return a / b
	}
	m.step(16)
	r := math.Mod(a, b)
	q := (a - r) / b
	if r == 0 {
		r = math.Copysign(0, b)
	} else if (r < 0) != (b < 0) {
		q, r = q-1, r+b
	}
	switch {
	case op == modulo:
		return r
	case q == 0:
		return math.Copysign(0, a/b)
	case q-math.Floor(q) > 0.5:
		return math.Floor(q) + 1
	}
	return math.Floor(q)
}

func (m *machine) floatPower(a, b float64) float64 {
	finite := !math.IsInf(a, 0) && !math.IsInf(b, 0) && !math.IsNaN(a) && !math.IsNaN(b)
	if a == 0 && b < 0 && finite {
		m.misuse("ZeroDivisionError", "0.0 cannot be raised to a negative power")
	}
	f := math.Pow(a, b)
	switch {
	case !finite || f == 0:
	case math.IsNaN(f):
		m.fail("ValueError", "the result would be a complex number")
	case math.IsInf(f, 0):
		m.fail("OverflowError", "the result is too large for a float")
	case b != 0.5 && b != 2:
		m.step(400)
		f = math.Copysign(exactPower(math.Abs(a), b), f)
	case b == 2:
		f = a * a
	}
	return f
}
