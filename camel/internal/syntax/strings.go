package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// literal is the string being read.
type literal struct {
	open           Span
	closer         string
	raw, formatted bool
}

// stringLiteral reads adjacent strings as one.
func (p *parser) stringLiteral() *Node {
	start := p.tok.Start
	var parts []*Node
	formatted := false
	for p.tok.class == quote {
		prefix := strings.ToLower(strings.TrimRight(p.tok.text, `"'`))
		if strings.Contains(prefix, "b") {
			p.fail(p.tok.Span, "bytes are not supported; use a str")
		}
		s := literal{p.tok.Span, p.tok.text[len(prefix):], strings.Contains(prefix, "r"), strings.Contains(prefix, "f")}
		formatted = formatted || s.formatted
		parts = append(parts, p.stringParts(s, false)...)
		p.pos += len(s.closer)
		p.next()
	}
	if formatted {
		return p.node(FString, start, "", parts...)
	}
	if len(parts) == 1 {
		parts[0].Span = Span{start, p.prevEnd}
		return parts[0]
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
	}
	return p.node(String, start, text.String())
}

// stringParts reads up to the closing quote or, in a format spec, the closing brace.
func (p *parser) stringParts(s literal, inSpec bool) []*Node {
	var parts []*Node
	text := make([]byte, 0, 64)
	flush := func() {
		if len(text) > 0 {
			parts, text = append(parts, p.node(String, s.open.Start, string(text))), text[:0]
		}
	}
	for {
		c := p.peek(0)
		brace := s.formatted && (c == '{' || c == '}')
		closes := c == s.closer[0] && strings.HasPrefix(p.src[p.pos:], s.closer)
		switch {
		case p.pos == len(p.src), c == '\n' && len(s.closer) == 1, closes && inSpec:
			p.fail(s.open, `this string is never closed; write a line break as \n, or use triple quotes`)
		case closes, c == '}' && inSpec:
			flush()
			return parts
		case c == '\\':
			text = p.escape(s, text)
		case brace && !inSpec && p.peek(1) == c:
			text = append(text, c)
			p.pos += 2
		case brace && c == '}':
			p.fail(p.here(), "a single '}' cannot stand in an f-string; write '}}'")
		case brace:
			flush()
			parts = append(parts, p.replacement(s)...)
		default:
			text = append(text, c)
			p.pos++
		}
	}
}

// replacement runs the expression parser on the source itself, from a '{'.
func (p *parser) replacement(s literal) []*Node {
	defer p.nest().leave()
	start, depth := p.pos, len(p.brackets)
	p.next()
	p.next()
	value := p.expressions()
	var parts []*Node
	conversion := ""
	if p.accept("=") {
		parts = append(parts, &Node{Span: value.Span, Kind: String, Text: p.src[start+1 : p.tok.Start]})
		if p.at("}") {
			conversion = "r"
		}
	}
	if p.accept("!") {
		if conversion = p.tok.text; conversion != "r" && conversion != "s" && conversion != "a" {
			p.fail(p.tok.Span, "a conversion must be !r, !s or !a")
		}
		p.next()
	}
	var spec *Node
	if p.at(":") || p.at(":=") {
		p.pos = p.tok.Start + 1
		spec = p.node(FString, start, "", p.stringParts(s, true)...)
		p.pos++
	} else if !p.at("}") {
		p.fail(p.tok.Span, "expected '}' in the f-string; write '{{' and '}}' for plain braces")
	}
	p.brackets, p.prevEnd = p.brackets[:depth], p.pos
	return append(parts, p.node(Formatted, start, conversion, value, spec))
}

func (p *parser) escape(s literal, text []byte) []byte {
	start, c := p.pos, p.peek(1)
	if c == 0 || s.formatted && (c == '{' || c == '}') {
		p.pos++
		return append(text, '\\')
	}
	p.pos += 2
	simple, hex := strings.IndexByte(`\'"abfnrtv`, c), strings.IndexByte("xuU", c)
	switch {
	case s.raw:
	case c == '\n':
		return text
	case simple >= 0:
		return append(text, "\\'\"\a\b\f\n\r\t\v"[simple])
	case hex >= 0:
		p.pos = min(len(p.src), p.pos+2<<hex)
		code, err := strconv.ParseUint(p.src[start+2:p.pos], 16, 31)
		if err != nil || !utf8.ValidRune(rune(code)) {
			p.fail(Span{start, p.pos}, `this escape is not a character; write the character itself, or '\\' for a backslash`)
		}
		return utf8.AppendRune(text, rune(code))
	case '0' <= c && c <= '7':
		code := rune(c - '0')
		for ; p.pos < start+4 && '0' <= p.peek(0) && p.peek(0) <= '7'; p.pos++ {
			code = code*8 + rune(p.peek(0)-'0')
		}
		return utf8.AppendRune(text, code)
	case c == 'N':
		p.fail(Span{start, p.pos}, `\N{...} is not supported; write the character itself`)
	}
	return append(text, '\\', c)
}
