package interp

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"
)

// delta is a timedelta. Its micros are at least zero and less than a day.
type delta struct{ days, micros int64 }

const dayMicros = 86400e6

func deltaOf(days, micros int64) delta {
	carry, _ := smallArithmetic(floorDivide, micros, dayMicros)
	return delta{days + carry, micros - carry*dayMicros}
}

func (d delta) total() *big.Int {
	n := big.NewInt(d.days)
	return n.Add(n.Mul(n, big.NewInt(dayMicros)), big.NewInt(d.micros))
}

func (m *machine) deltaFrom(micros *big.Int) delta {
	m.step(16)
	days, rest := new(big.Int).DivMod(micros, big.NewInt(dayMicros), new(big.Int))
	if days.CmpAbs(big.NewInt(999999999)) > 0 {
		m.fail("OverflowError", "a timedelta must be at most 999999999 days")
	}
	return delta{days.Int64(), rest.Int64()}
}

// exact returns a number as a fraction.
func (m *machine) exact(v Value) *big.Rat {
	if v = v.plain(); v.isInt() {
		return new(big.Rat).SetInt(v.big())
	}
	m.truncate(m.real(v)) // refuses what is not finite
	return new(big.Rat).SetFloat64(v.float())
}

func newDelta(m *machine, a args) Value {
	units, total := [...]int64{dayMicros, 1e6, 1, 1e3, 60e6, 3600e6, 7 * dayMicros}, new(big.Rat)
	for i, v := range a.bind(m, 0, "days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks") {
		if !v.missing() {
			part := m.exact(v)
			total.Add(total, part.Mul(part, big.NewRat(units[i], 1)))
		}
	}
	return Value{ref: m.deltaFrom(m.nearest(total.Num(), total.Denom()))}
}

// scale multiplies or divides by a number.
func (m *machine) scale(d delta, by Value, inverse bool) delta {
	factor := m.exact(by)
	if inverse {
		if factor.Sign() == 0 {
			m.misuse("ZeroDivisionError", "division by zero")
		}
		factor.Inv(factor)
	}
	return m.deltaFrom(m.nearest(new(big.Int).Mul(d.total(), factor.Num()), factor.Denom()))
}

func (m *machine) shift(t *moment, by delta) Value {
	wall := t.wall.AddDate(0, 0, int(by.days))
	if t.kind == datetimeKind {
		wall = wall.Add(time.Duration(by.micros) * time.Microsecond)
	}
	if wall.Year() < 1 || wall.Year() > 9999 {
		m.fail("OverflowError", "date value out of range")
	}
	return Value{ref: &moment{t.kind, wall, t.zone}}
}

func (m *machine) timeArithmetic(op operator, a, b Value) (Value, bool) {
	if op == add && is[*moment](b) || op == multiply && is[delta](b) {
		a, b = b, a
	}
	if d, ok := a.ref.(delta); ok {
		return m.deltaArithmetic(op, d, b)
	}
	t, ok := a.ref.(*moment)
	if !ok || t.kind == timeKind || op > subtract {
		return Value{}, false
	}
	switch other := b.ref.(type) {
	case delta:
		if t.kind == dateKind {
			other.micros = 0
		}
		if op == subtract {
			other = deltaOf(-other.days, -other.micros)
		}
		return m.shift(t, other), true
	case *moment:
		if op == subtract && other.kind == t.kind {
			m.alike(t, other)
			return Value{ref: deltaOf(0, t.instant().UnixMicro()-other.instant().UnixMicro())}, true
		}
	}
	return Value{}, false
}

func (m *machine) deltaArithmetic(op operator, d delta, b Value) (Value, bool) {
	other, both := b.ref.(delta)
	if both {
		b = bigInt(other.total())
	}
	switch {
	case both && (op == divide || op == floorDivide):
		return m.intArithmetic(op, bigInt(d.total()), b), true
	case both && (op <= subtract || op == modulo), op == floorDivide && b.isInt():
		return Value{ref: m.deltaFrom(m.intArithmetic(op, bigInt(d.total()), b).big())}, true
	case !both && b.isNumber() && (op == multiply || op == divide):
		return Value{ref: m.scale(d, b, op == divide)}, true
	}
	return Value{}, false
}

func (d delta) attribute(name string) (Value, bool) {
	switch name {
	case "days":
		return Int(d.days), true
	case "seconds":
		return Int(d.micros / 1e6), true
	}
	return Int(d.micros % 1e6), name == "microseconds"
}

func (d delta) String() string {
	seconds := d.micros / 1e6
	text := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if d.micros%1e6 != 0 {
		text += fmt.Sprintf(".%06d", d.micros%1e6)
	}
	switch math.Abs(float64(d.days)) {
	case 0:
		return text
	case 1:
		return fmt.Sprintf("%d day, %s", d.days, text)
	}
	return fmt.Sprintf("%d days, %s", d.days, text)
}

func (d delta) repr() string {
	var parts []string
	for _, name := range []string{"days", "seconds", "microseconds"} {
		if v, _ := d.attribute(name); v.n != 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", name, v.n))
		}
	}
	if parts == nil {
		return "datetime.timedelta(0)"
	}
	return "datetime.timedelta(" + strings.Join(parts, ", ") + ")"
}

// iso spells an ISO 8601 duration.
func (d delta) iso() string {
	if d.days < 0 {
		return "-" + deltaOf(-d.days, -d.micros).iso()
	}
	unit := func(n int64, letter string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprint(n, letter)
	}
	clock := unit(d.micros/3600e6, "H") + unit(d.micros/60e6%60, "M")
	if rest := d.micros % 60e6; rest != 0 || d == (delta{}) {
		clock += strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%06d", rest/1e6, rest%1e6), "0"), ".") + "S"
	}
	return strings.TrimSuffix("P"+unit(d.days, "D")+"T"+clock, "T")
}
