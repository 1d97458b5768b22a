package pytext

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Float is repr for a float.
func Float(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16, size < 1e-4 && f != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// unsigned trims a number, spells its digits in lower-case ASCII, and takes off its sign.
func unsigned(text string) (sign, rest string) {
	rest = strings.Map(func(r rune) rune {
		if r < 0x80 {
			return unicode.ToLower(r)
		}
		// Each script's digits run from zero to nine, in one run or several.
		zero := r
		for unicode.IsDigit(zero) {
			zero--
		}
		if zero == r {
			return r
		}
		return '0' + (r-zero-1)%10
	}, strings.TrimFunc(text, IsSpace))
	if rest != "" && (rest[0] == '-' || rest[0] == '+') {
		return rest[:1], rest[1:]
	}
	return "", rest
}

// IntDigits checks the text of int(text, base), and returns its parts. Base 0 takes the base from a prefix.
func IntDigits(text string, base int) (sign, digits string, actual int, ok bool) {
	sign, digits = unsigned(text)
	if len(digits) > 2 && digits[0] == '0' {
		if i := strings.IndexByte("box", digits[1]); i >= 0 && (base == 0 || base == [...]int{2, 8, 16}[i]) {
			base, digits = [...]int{2, 8, 16}[i], strings.TrimPrefix(digits[2:], "_")
		}
	}
	if base == 0 {
		base = 10
	}
	if base < 2 || base > 36 || digits == "" || digits[0] == '_' || strings.Contains(digits+"_", "__") {
		return "", "", 0, false
	}
	digits = strings.ReplaceAll(digits, "_", "")
	return sign, digits, base, strings.Trim(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:base]) == ""
}

// FloatDigits rewrites the text of float(text) for strconv, and refuses what only Go would take.
func FloatDigits(text string) (string, bool) {
	sign, rest := unsigned(text)
	if rest == "nan" {
		return rest, true
	}
	digit := func(i int) bool { return i >= 0 && i < len(rest) && '0' <= rest[i] && rest[i] <= '9' }
	for i := range len(rest) {
		if rest[i] == 'x' || rest[i] == '_' && (!digit(i-1) || !digit(i+1)) {
			return "", false
		}
	}
	return sign + strings.ReplaceAll(rest, "_", ""), true
}
