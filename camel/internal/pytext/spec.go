package pytext

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Spec is a format spec, such as >10,.2f.
type Spec struct {
	Width     int
	Precision int // -1 if not given
	Verb      byte

	fill                 string
	align, sign, group   byte
	alternate, zero, abs bool // #, 0 and z
	minDigits            int
}

// cursor reads a text from its start.
type cursor string

// take reads one of the bytes in set, or returns 0.
func (c *cursor) take(set string) byte {
	if *c == "" || strings.IndexByte(set, (*c)[0]) < 0 {
		return 0
	}
	b := (*c)[0]
	*c = (*c)[1:]
	return b
}

// digits reads up to most digits.
func (c *cursor) digits(most int) (n, length int) {
	for ; length < most; length++ {
		d := c.take("0123456789")
		if d == 0 {
			break
		}
		n = n*10 + int(d-'0')
	}
	return n, length
}

// ParseSpec reads what follows the colon in a field.
func ParseSpec(text string) (Spec, error) {
	s, c := Spec{Precision: -1}, cursor(text)
	if _, size := utf8.DecodeRuneInString(text); len(text) > size && strings.IndexByte("<>^=", text[size]) >= 0 {
		s.fill, c = text[:size], c[size:]
	}
	s.align, s.sign = c.take("<>^="), c.take("+- ")
	s.abs, s.alternate = c.take("z") != 0, c.take("#") != 0
	s.zero = s.fill == "" && c.take("0") != 0
	s.Width, _ = c.digits(12)
	s.group = c.take(",_")
	length := 1
	if c.take(".") != 0 {
		s.Precision, length = c.digits(12)
	}
	if s.Verb = c.take("sbcdoxXneEfFgG%"); c != "" || length == 0 {
		return s, fmt.Errorf("invalid format specifier %s", Quote(text))
	}
	return s, nil
}

// ParsePercent reads what follows a % in a template, and returns the rest.
func ParsePercent(text string) (Spec, string, error) {
	s, c := Spec{Precision: -1}, cursor(text)
	for flag := c.take("-+ #0"); flag != 0; flag = c.take("-+ #0") {
		switch flag {
		case '-':
			s.align = '<'
		case '#':
			s.alternate = true
		case '0':
			s.zero = true
		default:
			s.sign = max(s.sign, flag)
		}
	}
	s.zero = s.zero && s.align == 0
	if s.Width, _ = c.digits(12); c.take(".") != 0 {
		s.Precision, _ = c.digits(12)
	}
	switch s.Verb = c.take("sradiuoxXeEfFgG%"); s.Verb {
	case 0:
		return s, "", errors.New("unsupported or incomplete % format; use an f-string")
	case 'i', 'u', 'd':
		s.Verb = 'd'
		fallthrough
	case 'o', 'x', 'X':
		s.minDigits, s.Precision, s.Width = s.Precision, -1, max(s.Width, s.Precision)
	}
	return s, string(c), nil
}

// ForText keeps what %s uses of a spec.
func (s Spec) ForText() Spec {
	return Spec{Width: s.Width, Precision: s.Precision, align: cmp.Or(s.align, '>')}
}

// WantsFloat reports whether an int must be converted first.
func (s Spec) WantsFloat() bool { return s.Verb != 0 && strings.IndexByte("eEfFgG%", s.Verb) >= 0 }

func (s Spec) unfit(kind string) error {
	return fmt.Errorf("this format specifier does not apply to an object of type '%s'", kind)
}

// Text formats a string.
func (s Spec) Text(text string) (string, error) {
	if s.Verb != 0 && s.Verb != 's' || s.sign != 0 || s.group != 0 || s.alternate || s.abs || s.align == '=' {
		return "", s.unfit("str")
	}
	n := 0
	for i := range text {
		if n++; n == s.Precision+1 {
			text = text[:i]
			break
		}
	}
	return s.pad("", text, '<'), nil
}

// Int formats an integer.
func (s Spec) Int(n *big.Int) (string, error) {
	base, every, prefix := 10, 3, ""
	if i := strings.IndexByte("boxX", s.Verb); i >= 0 {
		if base, every = [...]int{2, 8, 16, 16}[i], 4; s.alternate {
			prefix = "0" + string(s.Verb)
		}
	}
	switch {
	case s.Verb == 's', s.Precision >= 0, s.abs, s.group == ',' && base != 10, s.group != 0 && s.Verb == 'n':
		return "", s.unfit("int")
	case s.Verb == 'c':
		if n.BitLen() > 21 || !utf8.ValidRune(rune(n.Int64())) || s.sign != 0 || s.group != 0 || s.alternate {
			return "", s.unfit("int")
		}
		return s.number(false, "", "", string(rune(n.Int64())), 3), nil
	}
	var digits string
	if n.IsUint64() {
		digits = strconv.FormatUint(n.Uint64(), base)
	} else {
		digits = strings.TrimPrefix(n.Text(base), "-")
	}
	if s.Verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	digits = strings.Repeat("0", max(0, s.minDigits-len(digits))) + digits
	return s.number(n.Sign() < 0, prefix, digits, "", every), nil
}

// Float formats a float.
func (s Spec) Float(f float64) (string, error) {
	if s.Verb != 0 && s.Verb != 'n' && !s.WantsFloat() || s.group != 0 && s.Verb == 'n' {
		return "", s.unfit("float")
	}
	suffix := ""
	if s.Verb == '%' {
		f, suffix = f*100, "%"
	}
	text := s.magnitude(math.Abs(f))
	mantissa, _, _ := strings.Cut(text, "e")
	negative := math.Signbit(f) && !math.IsNaN(f) && (!s.abs || strings.Trim(mantissa, "0.") != "")
	if 'A' <= s.Verb && s.Verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	return s.number(negative, "", text[:len(text)-len(rest)], rest+suffix, 3), nil
}

func (s Spec) magnitude(f float64) string {
	precision := s.Precision
	if precision < 0 {
		precision = 6
	}
	var text string
	switch {
	case math.IsInf(f, 0), math.IsNaN(f):
		return Float(f)
	case s.Verb == 0 && s.Precision < 0:
		text = Float(f)
	case s.Verb == 'e', s.Verb == 'E':
		text = strconv.FormatFloat(f, 'e', precision, 64)
	case s.Verb == 'f', s.Verb == 'F', s.Verb == '%':
		text = strconv.FormatFloat(f, 'f', precision, 64)
	default:
		text = s.general(f, max(precision, 1))
	}
	if s.alternate && !strings.Contains(text, ".") {
		i := strings.IndexByte(text+"e", 'e')
		return text[:i] + "." + text[i:]
	}
	return text
}

// general is the g format. With no verb, a number without an exponent keeps a decimal.
func (s Spec) general(f float64, precision int) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	exponent = "e" + exponent
	if power >= -4 && (power < precision-1 || power == precision-1 && s.Verb != 0) {
		digits, exponent = strconv.FormatFloat(f, 'f', precision-1-power, 64), ""
	}
	if !s.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if s.Verb == 0 && exponent == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

func (s Spec) number(negative bool, prefix, digits, rest string, every int) string {
	if negative {
		prefix = "-" + prefix
	} else if s.sign == '+' || s.sign == ' ' {
		prefix = string(s.sign) + prefix
	}
	if s.zero {
		s.align = cmp.Or(s.align, '=')
	}
	if s.group == 0 || digits == "" {
		return s.pad(prefix, digits+rest, '>')
	}
	n := len(digits)
	// Zeros that fill are grouped like any other digit.
	for s.align == '=' && (s.zero || s.fill == "0") && len(prefix)+n+(n-1)/every+len(rest) < s.Width {
		n++
	}
	digits = strings.Repeat("0", n-len(digits)) + digits
	var grouped []byte
	for i := range n {
		if i > 0 && (n-i)%every == 0 {
			grouped = append(grouped, s.group)
		}
		grouped = append(grouped, digits[i])
	}
	return s.pad(prefix, string(grouped)+rest, '>')
}

func (s Spec) pad(prefix, text string, align byte) string {
	gap, fill := s.Width-len(prefix)-utf8.RuneCountInString(text), cmp.Or(s.fill, " ")
	if gap <= 0 {
		return prefix + text
	}
	if s.zero {
		fill = "0"
	}
	left := gap
	switch cmp.Or(s.align, align) {
	case '<':
		left = 0
	case '^':
		left = gap / 2
	case '=':
		return prefix + strings.Repeat(fill, gap) + text
	}
	return strings.Repeat(fill, left) + prefix + text + strings.Repeat(fill, gap-left)
}
