package policy

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/config"
)

// A guard is what a request must have for a rule to apply, as far as the rule's tokens show it.
// It spares parsing the rules that cannot apply. It may admit too much, and never too little.
// It is a conjunction of clauses, each a run of terms of which one must hold.
type guard []term

// A term says that an attribute is the text, has it as a member or, if within, contains it.
type term struct {
	text   string
	of     attribute
	within bool
	// last ends a clause.
	last bool
}

func (g guard) admits(r *request) bool {
	held := false
	for i := range g {
		held = held || g[i].holds(r)
		if g[i].last {
			if !held {
				return false
			}
			held = false
		}
	}
	return true
}

func (t *term) holds(r *request) bool {
	switch {
	case t.of == production:
		return r.production
	case t.of.isSet():
		return slices.Contains(r.members(t.of), t.text)
	case t.within:
		return strings.Contains(r.text(t.of), t.text)
	}
	return r.text(t.of) == t.text
}

// maxNesting bounds the work on one rule. What lies deeper adds nothing to its guard.
const maxNesting = 4

// add reads a policy's tokens, after its annotations.
func (g guard) add(t tokens) guard {
	if !t.starts("", "(") {
		return g
	}
	scope, t, _ := t[2:].cut(")")
	_, scope, _ = scope.cut(",")
	scope, _, _ = scope.cut(",")
	g = g.comparison(scope)
	for t.starts("", "{") {
		body, rest, _ := t[2:].cut("}")
		if t[0] == "when" {
			g = g.condition(body, 0)
		}
		t = rest
	}
	return g
}

func (g guard) condition(t tokens, depth int) guard {
	if depth > maxNesting || t.starts("if") {
		return g
	}
	if _, _, found := t.cut("||"); found {
		return g.either(t, depth)
	}
	for len(t) > 0 {
		var part tokens
		part, t, _ = t.cut("&&")
		if !part.starts("(") {
			g = g.comparison(part)
		} else if inner, rest, _ := part[1:].cut(")"); len(rest) == 0 {
			g = g.condition(inner, depth+1)
		}
	}
	return g
}

// either makes one clause of the first clause of each alternative.
func (g guard) either(t tokens, depth int) guard {
	start := len(g)
	for len(t) > 0 {
		var part tokens
		part, t, _ = t.cut("||")
		from := len(g)
		if g = g.condition(part, depth+1); len(g) == from {
			return g[:start]
		}
		g = g[:from+slices.IndexFunc(g[from:], func(each term) bool { return each.last })+1]
		g[len(g)-1].last = len(t) == 0
	}
	return g
}

func (g guard) comparison(t tokens) guard {
	if t.starts("action", "==") || t.starts("action", "in") {
		return g.anyOf(category, t[2:])
	}
	if t.starts("[") {
		if items, rest, _ := t[1:].cut("]"); rest.are(".", "contains", "(", "context", ".", "", ")") {
			if of, known := attributeNamed(rest[5]); known && !of.isSet() && of != threatScore {
				return g.anyOf(of, items)
			}
		}
		return g
	}
	if !t.starts("context", ".", "") {
		return g
	}
	of, known := attributeNamed(t[2])
	if !known {
		// The rule is broken, and goes on holding what its author most likely meant.
		of, known = attributeNamed(config.Nearest(t[2], attributeNames[1:]))
	}
	switch t = t[3:]; {
	case !known:
	case of == production && len(t) == 0:
		return append(g, term{of: of, last: true})
	case of.isSet() && (t.starts(".", "contains", "(") || t.starts(".", "containsAny", "(")):
		if items, rest, _ := t[3:].cut(")"); len(rest) == 0 {
			return g.anyOf(of, items)
		}
	case of.isSet() || of == production || of == threatScore:
	case t.are("==", ""):
		return g.anyOf(of, t[1:])
	case t.are("like", ""):
		pattern, _ := literal(t[1])
		for piece := range strings.SplitSeq(pattern, "*") {
			if piece != "" {
				g = append(g, term{text: piece, of: of, within: true, last: true})
			}
		}
	}
	return g
}

// anyOf adds a clause for one literal or a list of them, and nothing for any other expression.
func (g guard) anyOf(of attribute, t tokens) guard {
	if t.starts("[") && t[len(t)-1] == "]" {
		t = t[1 : len(t)-1]
	}
	start := len(g)
	for len(t) > 0 {
		var item tokens
		if item, t, _ = t.cut(","); of == category && item.starts("Action", "::") {
			item = item[2:]
		}
		if len(item) != 1 {
			return g[:start]
		}
		text, ok := literal(item[0])
		if !ok {
			return g[:start]
		}
		g = append(g, term{text: text, of: of, last: len(t) == 0})
	}
	return g
}

// literal returns the text of a string token that has no escapes.
func literal(token string) (string, bool) {
	if len(token) < 2 || token[0] != '"' || strings.Contains(token, `\`) {
		return "", false
	}
	return token[1 : len(token)-1], true
}

// reads returns the mask of the attributes on which a policy's outcome may depend.
func reads(t tokens) (mask uint32) {
	for i, token := range t {
		switch token {
		case "principal":
			if i != 2 || !t[i+1:].starts(",") {
				mask |= 1 << actor
			}
		case "resource":
			if !t[i+1:].starts(")") || slices.Contains(t[:i], "{") {
				mask |= 1 << target
			}
		case "context":
			if !t[i+1:].starts(".", "") {
				return ^uint32(0)
			}
			of, known := attributeNamed(t[i+2])
			if !known {
				return ^uint32(0)
			}
			mask |= 1 << of
		}
	}
	return mask
}
