// Package pytext reads and writes text as CPython does: string methods, numbers,
// format specs and dates. It knows nothing of plans, labels or limits.
package pytext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsSpace is Python's idea of white space, which includes four separators that Go's does not.
func IsSpace(r rune) bool {
	if r < utf8.RuneSelf {
		return isBlank(byte(r))
	}
	return unicode.IsSpace(r)
}

func isBlank(c byte) bool { return c <= ' ' && (c >= 0x1c || c >= '\t' && c <= '\r') }

// Strip removes white space from either end, or both.
func Strip(s string, left, right bool) string {
	for left && s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	if left && s != "" && s[0] >= utf8.RuneSelf {
		s = strings.TrimLeftFunc(s, IsSpace)
	}
	for right && s != "" && isBlank(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	if right && s != "" && s[len(s)-1] >= utf8.RuneSelf {
		s = strings.TrimRightFunc(s, IsSpace)
	}
	return s
}

// Quote is repr for a string.
func Quote(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	b := append(make([]byte, 0, len(s)+2), byte(quote))
	for _, r := range s {
		switch {
		case r == quote, r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\t', r == '\n', r == '\r':
			b = append(b, '\\', "tn--r"[r-'\t'])
		case unicode.IsPrint(r):
			b = utf8.AppendRune(b, r)
		default:
			b = escape(b, r)
		}
	}
	return string(append(b, byte(quote)))
}

// ASCII escapes every other character.
func ASCII(s string) string {
	var b []byte
	for _, r := range s {
		if r < utf8.RuneSelf {
			b = append(b, byte(r))
		} else {
			b = escape(b, r)
		}
	}
	return string(b)
}

func escape(b []byte, r rune) []byte {
	letter, digits := byte('U'), 8
	if r < 0x100 {
		letter, digits = 'x', 2
	} else if r < 0x10000 {
		letter, digits = 'u', 4
	}
	for b = append(b, '\\', letter); digits > 0; digits-- {
		b = append(b, "0123456789abcdef"[r>>(4*(digits-1))&15])
	}
	return b
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isLower(r rune) bool {
	return unicode.IsLower(r) || r > 0x7f && unicode.Is(unicode.Other_Lowercase, r)
}

func isUpper(r rune) bool {
	return unicode.IsUpper(r) || r > 0x7f && unicode.Is(unicode.Other_Uppercase, r)
}

func isCased(r rune) bool { return isLower(r) || isUpper(r) || unicode.IsTitle(r) }

// expansion is the lower-case spelling of a letter that has no capital of its own.
func expansion(r rune) string {
	if r >= 'ﬀ' && r <= 'ﬆ' {
		return [...]string{"ff", "fi", "fl", "ffi", "ffl", "st", "st"}[r-'ﬀ']
	}
	if r == 'ß' {
		return "ss"
	}
	return string(r)
}

// RecaseASCII is Recase for a text that is known to be ASCII.
func RecaseASCII(method, s string) string {
	if method != "upper" && method != "lower" {
		return Recase(method, s)
	}
	first := byte('a')
	if method == "lower" {
		first = 'A'
	}
	b := append(make([]byte, 0, 64), s...)
	for i, c := range b {
		if c-first < 26 {
			b[i] = c ^ 0x20
		}
	}
	return string(b)
}

// Recase is the str method of this name: lower, upper, casefold, capitalize, title or swapcase.
func Recase(method, s string) string {
	var b strings.Builder
	afterCased := false
	for i, r := range s {
		switch {
		case method == "upper", method == "swapcase" && isLower(r):
			b.WriteString(strings.ToUpper(expansion(r)))
		case method == "capitalize" && i == 0, method == "title" && !afterCased:
			first, size := utf8.DecodeRuneInString(expansion(r))
			b.WriteRune(unicode.ToTitle(first))
			b.WriteString(expansion(r)[size:])
		case r == 'İ':
			b.WriteString("i\u0307")
		case method == "casefold" && unicode.Is(unicode.Cherokee, r): // the one script that folds to capitals
			b.WriteRune(unicode.ToUpper(r))
		case method == "casefold" && r != 'ı':
			b.WriteString(expansion(unicode.ToLower(unicode.ToUpper(r))))
		case r == 'Σ' && afterCased && !startsCased(s[i+len("Σ"):]):
			b.WriteRune('ς')
		default:
			b.WriteRune(unicode.ToLower(r))
		}
		afterCased = isCased(r)
	}
	return b.String()
}

func startsCased(s string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(s, "'.:^`"))
	return isCased(r)
}

// Is is the str method of this name, such as isdigit.
func Is(method, s string) bool {
	all := func(f func(rune) bool) bool { return !strings.ContainsFunc(s, func(r rune) bool { return !f(r) }) }
	switch method {
	case "isascii":
		return isASCII(s)
	case "isprintable":
		return all(unicode.IsPrint)
	case "islower":
		return strings.ContainsFunc(s, isLower) && all(func(r rune) bool { return isLower(r) || !isCased(r) })
	case "isupper":
		return strings.ContainsFunc(s, isUpper) && all(func(r rune) bool { return isUpper(r) || !isCased(r) })
	case "istitle":
		afterCased := false
		return strings.ContainsFunc(s, isCased) && all(func(r rune) bool {
			fits := !isCased(r) || isLower(r) == afterCased
			afterCased = isCased(r)
			return fits
		})
	}
	return s != "" && all(class(method))
}

func class(method string) func(rune) bool {
	switch method {
	case "isalpha":
		return unicode.IsLetter
	case "isalnum":
		return func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	case "isdecimal":
		return unicode.IsDigit
	case "isdigit":
		return func(r rune) bool {
			return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉①②③④⑤⑥⑦⑧⑨", r)
		}
	case "isnumeric":
		return func(r rune) bool {
			return unicode.IsNumber(r) || strings.ContainsRune("零一二三四五六七八九十百千万億", r)
		}
	case "isspace":
		return IsSpace
	}
	panic(fmt.Sprintf("pytext: no method %q", method))
}

// Split is str.split, at white space if sep is empty. With fromRight it is
// rsplit, and yields the last part first.
func Split(s, sep string, most int, fromRight bool, yield func(string)) {
	for ; ; most-- {
		if sep == "" {
			if s = Strip(s, !fromRight, fromRight); s == "" {
				return
			}
		}
		i, size := findSeparator(s, sep, fromRight)
		if i < 0 || most == 0 {
			yield(s)
			return
		}
		part, rest := s[:i], s[i+size:]
		if fromRight {
			part, rest = rest, part
		}
		yield(part)
		s = rest
	}
}

// firstOf is strings.IndexFunc for an f that holds for no ASCII character above highest.
func firstOf(s string, highest byte, f func(rune) bool) int {
	for i := range len(s) {
		if c := s[i]; c >= utf8.RuneSelf {
			if at := strings.IndexFunc(s[i:], f); at >= 0 {
				return i + at
			}
			break
		} else if c <= highest && f(rune(c)) {
			return i
		}
	}
	return -1
}

func findSeparator(s, sep string, last bool) (i, size int) {
	switch {
	case sep != "" && last:
		return strings.LastIndex(s, sep), len(sep)
	case sep != "":
		return strings.Index(s, sep), len(sep)
	case last:
		i = strings.LastIndexFunc(s, IsSpace)
	default:
		i = firstOf(s, ' ', IsSpace)
	}
	_, size = utf8.DecodeRuneInString(s[max(i, 0):])
	return i, size
}

// Lines is str.splitlines.
func Lines(s string, keepEnds bool, yield func(string)) {
	for s != "" {
		i := firstOf(s, 0x1e, breaksLine)
		if i < 0 {
			i = len(s)
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		if strings.HasPrefix(s[i:], "\r\n") {
			size = 2
		}
		if keepEnds {
			i, size = i+size, 0
		}
		yield(s[:i])
		s = s[i+size:]
	}
}

func breaksLine(r rune) bool {
	return r >= '\n' && r <= '\r' || r >= 0x1c && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
}

// Closing returns where the brace that s starts with is closed, or -1.
func Closing(s string) int {
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth <= 0 {
				return i
			}
		}
	}
	return -1
}
