package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

type class uint8

const (
	eof class = iota
	newline
	indent
	dedent
	name
	symbol // an operator, a bracket or a keyword
	integer
	float
	quote // a string's prefix and opening quote; the parser reads the rest
)

type token struct {
	Span
	class class
	first byte // of text
	text  string
}

// lexer holds one token and never looks further, so that the parser can switch
// between tokens and the characters of an f-string.
type lexer struct {
	src       string
	pos       int
	tok       token
	prevEnd   int
	brackets  []int // where each open bracket is
	indents   []int
	dedents   int
	lineStart bool
}

func (l *lexer) fail(at Span, format string, a ...any) {
	at.End = min(at.End, len(l.src))
	at.Start = min(at.Start, at.End)
	panic(&Error{at, fmt.Sprintf(format, a...)})
}

func (l *lexer) here() Span { return Span{l.pos, l.pos + 1} }

func (l *lexer) peek(ahead int) byte {
	if l.pos+ahead < len(l.src) {
		return l.src[l.pos+ahead]
	}
	return 0
}

func (l *lexer) checkText() {
	if utf8.ValidString(l.src) && strings.IndexByte(l.src, 0) < 0 {
		return
	}
	at := strings.IndexFunc(l.src, func(r rune) bool { return r == 0 || r == utf8.RuneError })
	l.fail(Span{at, at + 1}, "the plan is not UTF-8 text; save it as UTF-8")
}

func (l *lexer) next() {
	if l.tok.class >= name {
		l.prevEnd = l.pos
	}
	if l.lineStart && l.indentation() {
		l.tok = token{Span: l.here(), class: indent}
		return
	}
	if l.dedents > 0 {
		l.dedents--
		l.tok = token{Span: l.here(), class: dedent}
		return
	}
	l.skipSpace()
	start, first := l.pos, l.peek(0)
	class := l.scan()
	l.tok = token{Span{start, l.pos}, class, first, l.src[start:l.pos]}
}

// indentation skips blank lines and reports whether a block opens.
func (l *lexer) indentation() bool {
	l.lineStart = false
	width := l.margin()
	if width > l.level() {
		l.indents = append(l.indents, width)
		return true
	}
	for width < l.level() {
		l.indents = l.indents[:len(l.indents)-1]
		l.dedents++
	}
	if width != l.level() {
		l.fail(l.here(), "this line's indentation matches no outer block; indent each block by four spaces")
	}
	return false
}

func (l *lexer) margin() (width int) {
	for l.pos < len(l.src) {
		switch l.src[l.pos] {
		case ' ':
			width++
		case '\t':
			width += 8 - width%8
		case '\n', '\f':
			width = 0
		case '#':
			l.skipComment()
			continue
		default:
			return width
		}
		l.pos++
	}
	return 0
}

func (l *lexer) level() int {
	if len(l.indents) == 0 {
		return 0
	}
	return l.indents[len(l.indents)-1]
}

func (l *lexer) skipComment() {
	for l.pos < len(l.src) && l.src[l.pos] != '\n' {
		l.pos++
	}
}

func (l *lexer) skipSpace() {
	for {
		switch c := l.peek(0); {
		case c == ' ', c == '\t', c == '\f', c == '\n' && len(l.brackets) > 0:
			l.pos++
		case c == '\\' && l.peek(1) == '\n':
			l.pos += 2
		case c == '#':
			l.skipComment()
		default:
			return
		}
	}
}

func (l *lexer) scan() class {
	c := l.peek(0)
	switch {
	case l.pos == len(l.src):
		if n := len(l.brackets); n > 0 {
			at := l.brackets[n-1]
			l.fail(Span{at, at + 1}, "'%c' is never closed", l.src[at])
		}
		if l.tok.class < name {
			return eof
		}
		l.lineStart = true
		return newline
	case c == '\n':
		l.pos++
		l.lineStart = true
		return newline
	case isDigit(c), c == '.' && isDigit(l.peek(1)):
		return l.number()
	}
	start := l.pos
	l.pos += nameLength(l.src[start:])
	word := l.src[start:l.pos]
	if c := l.peek(0); (c == '"' || c == '\'') && isStringPrefix(word) {
		if l.peek(1) == c && l.peek(2) == c {
			l.pos += 2
		}
		l.pos++
		return quote
	}
	switch {
	case word == "":
		l.operator()
	case !isKeyword(word):
		return name
	}
	return symbol
}

func (l *lexer) operator() {
	c := l.peek(0)
	switch c {
	case '(', '[', '{':
		l.brackets = append(l.brackets, l.pos)
	case ')', ']', '}':
		if len(l.brackets) == 0 {
			l.fail(l.here(), "'%c' closes nothing", c)
		}
		l.brackets = l.brackets[:len(l.brackets)-1]
	case ',', ';', '.', '~':
	case '*', '/', '<', '>', '+', '-', '%', '&', '|', '^', '=', '!', ':', '@':
		if l.peek(1) == c && strings.IndexByte("*/<>", c) >= 0 {
			l.pos++
		}
		if l.peek(1) == '=' {
			l.pos++
		}
	case '`':
		l.fail(l.here(), "a backtick is not Python; leave Markdown fences out of the plan")
	default:
		r, _ := utf8.DecodeRuneInString(l.src[l.pos:])
		l.fail(l.here(), "the character %q (%U) cannot stand outside a string; use plain ASCII quotes and spaces", r, r)
	}
	l.pos++
}

func (l *lexer) number() class {
	start, kind := l.pos, integer
	if radix := strings.IndexByte("box", l.peek(1)|0x20); l.peek(0) == '0' && radix >= 0 {
		l.pos += 2
		if !l.digits([]string{"01", "01234567", "0123456789abcdefABCDEF"}[radix]) {
			l.fail(Span{start, l.pos}, "this number has no digits")
		}
		return integer
	}
	const decimal = "0123456789"
	l.digits(decimal)
	if l.peek(0) == '.' {
		l.pos++
		kind = float
		if isDigit(l.peek(0)) {
			l.digits(decimal)
		}
	}
	if sign := l.peek(1) == '+' || l.peek(1) == '-'; l.peek(0)|0x20 == 'e' && (isDigit(l.peek(1)) || sign && isDigit(l.peek(2))) {
		l.pos += 2
		l.digits(decimal)
		kind = float
	}
	if rest := l.src[l.pos:]; nameLength(rest) > 0 && !isKeyword(rest[:nameLength(rest)]) {
		l.fail(Span{start, l.pos + 1}, "this is not an int or a float; put text in quotes")
	}
	if text := l.src[start:l.pos]; kind == integer && text[0] == '0' && strings.Trim(text, "0_") != "" {
		l.fail(Span{start, l.pos}, "an integer cannot start with 0; leave the zero out")
	}
	return kind
}

func (l *lexer) digits(set string) bool {
	start := l.pos
	for strings.IndexByte(set, l.peek(0)) >= 0 || l.peek(0) == '_' && strings.IndexByte(set, l.peek(1)) >= 0 {
		l.pos++
	}
	return l.pos > start
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func nameLength(s string) int {
	for i, r := range s {
		switch lower := r | 0x20; {
		case 'a' <= lower && lower <= 'z', r == '_', i > 0 && '0' <= r && r <= '9':
		case r < utf8.RuneSelf, !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r)):
			return i
		}
	}
	return len(s)
}

// IsName reports whether a plan can write s as a name.
func IsName(s string) bool { return s != "" && nameLength(s) == len(s) && !isKeyword(s) }

func isStringPrefix(s string) bool {
	switch strings.ToLower(s) {
	case "", "r", "u", "f", "b", "rf", "fr", "rb", "br":
		return true
	}
	return false
}

func isKeyword(s string) bool {
	switch s {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
		"elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
		"not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}
