package provenance

import (
	"strconv"
	"strings"
)

// parsePython reads what Python's repr makes of lists, dictionaries and objects with named fields.
func parsePython(text string) (node, bool) {
	p := pythonReader{rest: text}
	n, ok := p.value(0)
	return n, ok && len(n.kids) > 0 && strings.TrimSpace(p.rest) == ""
}

type pythonReader struct{ rest string }

func (p *pythonReader) take(text string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " \r\n"), text)
	return found
}

func (p *pythonReader) value(depth int) (n node, ok bool) {
	switch {
	case depth > maxDepth:
		return n, false
	case p.take("'"):
		return p.quoted('\'')
	case p.take(`"`):
		return p.quoted('"')
	case p.take("["):
		return p.members("", "]", depth)
	case p.take("("):
		return p.members("", ")", depth)
	case p.take("{"):
		return p.members(":", "}", depth)
	case p.take("<"): // a member of an enumeration
		n.text, p.rest, ok = strings.Cut(p.rest, ">")
		return n, ok
	}
	end := strings.IndexFunc(p.rest, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("_.+-", r) })
	if end <= 0 {
		return n, false
	}
	if n.text, p.rest = p.rest[:end], p.rest[end:]; strings.HasPrefix(p.rest, "(") && p.take("(") {
		return p.members("=", ")", depth)
	}
	if n.text == "None" {
		n.text = ""
	}
	return n, true
}

// members reads up to a closing bracket. joint is what follows a name, where members can have one.
func (p *pythonReader) members(joint, closing string, depth int) (n node, ok bool) {
	names := map[string]bool{}
	for !p.take(closing) {
		kid, ok := p.value(depth + 1)
		if name := kid.text; ok && joint != "" && p.take(joint) {
			kid, ok = p.value(depth + 1)
			ok = ok && !names[name]
			kid.name, names[name], n.isMap = name, true, true
		}
		if !ok || !p.take(",") && !strings.HasPrefix(p.rest, closing) {
			return n, false
		}
		n.kids = append(n.kids, kid)
	}
	return n, true
}

func (p *pythonReader) quoted(quote byte) (node, bool) {
	var text strings.Builder
	// repr escapes a line break, so a bare one shows text that was joined in by hand.
	for p.rest != "" && p.rest[0] != '\n' {
		if p.rest[0] == quote {
			p.rest = p.rest[1:]
			return node{text: text.String()}, true
		}
		r, _, rest, err := strconv.UnquoteChar(p.rest, quote)
		if err != nil {
			break
		}
		text.WriteRune(r)
		p.rest = rest
	}
	return node{}, false
}
