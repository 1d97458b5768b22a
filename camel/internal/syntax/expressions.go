package syntax

import "strings"

func (p *parser) startsExpression() bool {
	if p.tok.class != symbol {
		return p.tok.class >= name
	}
	switch p.tok.text {
	case "(", "[", "{", "-", "+", "~", "*", "**", "not", "lambda", "None", "True", "False", ".", "await", "yield":
		return true
	}
	return false
}

// sequence reads one or more items, and reports whether it met a comma.
func (p *parser) sequence(item func() *Node) (items []*Node, comma bool) {
	return p.more(item(), item)
}

func (p *parser) more(first *Node, item func() *Node) (items []*Node, comma bool) {
	items = []*Node{first}
	for p.accept(",") {
		if comma = true; !p.startsExpression() {
			break
		}
		items = append(items, item())
	}
	return items, comma
}

func (p *parser) tuple(item func() *Node) *Node {
	start := p.tok.Start
	first := item()
	if !p.at(",") {
		return first
	}
	items, _ := p.more(first, item)
	return p.node(Tuple, start, "", items...)
}

func (p *parser) starred(item func() *Node) *Node {
	if start := p.tok.Start; p.accept("*") {
		return p.node(Star, start, "", p.binary(1))
	}
	return item()
}

func (p *parser) expressions() *Node {
	return p.tuple(func() *Node { return p.starred(p.expression) })
}

func (p *parser) targets() *Node { return p.tuple(func() *Node { return p.starred(p.primary) }) }

func (p *parser) item() *Node { return p.starred(p.named) }

func (p *parser) named() *Node {
	n := p.expression()
	if n.Kind == Name && p.accept(":=") {
		return p.node(Walrus, n.Start, "", n, p.expression())
	}
	return n
}

func (p *parser) expression() *Node {
	defer p.nest().leave()
	start := p.tok.Start
	if p.accept("lambda") {
		kids := []*Node{nil}
		if p.tok.class == name {
			params, _ := p.sequence(p.name)
			kids = append(kids, params...)
		}
		if !p.accept(":") {
			p.fail(p.tok.Span, "a lambda takes only plain parameters; write 'lambda a, b: ...'")
		}
		kids[0] = p.expression()
		return p.node(Lambda, start, "", kids...)
	}
	n := p.or()
	if !p.accept("if") {
		return n
	}
	test := p.or()
	p.expect("else")
	return p.node(Ternary, start, "", test, n, p.expression())
}

func (p *parser) or() *Node { return p.logical("or", (*parser).and) }

func (p *parser) and() *Node { return p.logical("and", (*parser).not) }

func (p *parser) logical(op string, operand func(*parser) *Node) *Node {
	start := p.tok.Start
	n := operand(p)
	for p.accept(op) {
		n = p.node(Logical, start, op, n, operand(p))
	}
	return n
}

func (p *parser) not() *Node {
	start := p.tok.Start
	if p.accept("not") {
		defer p.nest().leave()
		return p.node(Unary, start, "not", p.not())
	}
	first := p.binary(1)
	var rest []*Node
	for op := p.comparison(); op != ""; op = p.comparison() {
		rest = append(rest, p.node(Against, start, op, p.binary(1)))
	}
	if rest == nil {
		return first
	}
	return p.node(Compare, start, "", append([]*Node{first}, rest...)...)
}

func (p *parser) comparison() string {
	if p.tok.class != symbol {
		return ""
	}
	switch op := p.tok.text; op {
	case "<", "<=", ">", ">=", "==", "!=", "in", "is":
		if p.next(); op == "is" && p.accept("not") {
			return "is not"
		}
		return op
	case "not":
		p.next()
		p.expect("in")
		return "not in"
	}
	return ""
}

// precedence is 0 for anything but a binary operator.
func precedence(op string) int {
	switch op {
	case "|":
		return 1
	case "^":
		return 2
	case "&":
		return 3
	case "<<", ">>":
		return 4
	case "+", "-":
		return 5
	case "*", "/", "//", "%":
		return 6
	case "**":
		return 7
	}
	return 0
}

func (p *parser) binary(least int) *Node {
	start := p.tok.Start
	n := p.unary()
	for p.tok.class == symbol && precedence(p.tok.text) >= least {
		op := p.tok.text
		p.next()
		n = p.node(Binary, start, op, n, p.binary(precedence(op)+1))
	}
	return n
}

// unary also reads powers, which bind tighter on their left only: -2 ** -1.
func (p *parser) unary() *Node {
	start, op := p.tok.Start, p.tok.text
	if p.accept("-") || p.accept("+") || p.accept("~") {
		defer p.nest().leave()
		return p.node(Unary, start, op, p.unary())
	}
	n := p.primary()
	if p.accept("**") {
		defer p.nest().leave()
		return p.node(Binary, start, "**", n, p.unary())
	}
	return n
}

func (p *parser) primary() *Node {
	start := p.tok.Start
	n := p.atom()
	for {
		switch {
		case p.accept("."):
			n = p.node(Attribute, start, p.name().Text, n)
		case p.accept("("):
			n = p.node(Call, start, "", append([]*Node{n}, p.arguments()...)...)
		case p.accept("["):
			index := p.tuple(p.slice)
			p.expect("]")
			n = p.node(Index, start, "", n, index)
		default:
			return n
		}
	}
}

func (p *parser) slice() *Node {
	start := p.tok.Start
	bound := func() *Node {
		if p.startsExpression() {
			return p.named()
		}
		return nil
	}
	first := bound()
	if !p.accept(":") {
		if first == nil {
			p.unexpected("an index")
		}
		return first
	}
	kids := []*Node{first, bound(), nil}
	if p.accept(":") {
		kids[2] = bound()
	}
	return p.node(Slice, start, "", kids...)
}

// arguments reads up to and including the closing bracket.
func (p *parser) arguments() (args []*Node) {
	if !p.at(")") {
		args, _ = p.sequence(p.argument)
	}
	p.expect(")")
	return args
}

func (p *parser) argument() *Node {
	start := p.tok.Start
	if p.accept("**") {
		return p.node(Spread, start, "", p.expression())
	}
	if p.accept("*") {
		return p.node(Star, start, "", p.expression())
	}
	n := p.named()
	if n.Kind == Name && p.accept("=") {
		return p.node(Keyword, start, n.Text, p.expression())
	}
	if p.at("for") {
		return p.loop(start, "generator", n)
	}
	return n
}

func (p *parser) loop(start int, kind string, element *Node) *Node {
	kids := []*Node{element}
	for at := p.tok.Start; p.accept("for"); at = p.tok.Start {
		clause := []*Node{p.targets()}
		p.expect("in")
		for clause = append(clause, p.or()); p.accept("if"); {
			clause = append(clause, p.or())
		}
		kids = append(kids, p.node(Clause, at, "", clause...))
	}
	return p.node(Loop, start, kind, kids...)
}

func (p *parser) atom() *Node {
	start := p.tok.Start
	switch {
	case p.tok.class == name:
		return p.leaf(Name)
	case p.tok.class == integer, p.tok.class == float:
		kind := Integer
		if p.tok.class == float {
			kind = Float
		}
		n := p.leaf(kind)
		n.Text = strings.ReplaceAll(n.Text, "_", "")
		return n
	case p.tok.class == quote:
		return p.stringLiteral()
	case p.at("None"), p.at("True"), p.at("False"):
		return p.leaf(Constant)
	case p.at(".") && strings.HasPrefix(p.src[start:], "..."):
		p.pos, p.tok.End, p.tok.text = start+3, start+3, "..."
		return p.leaf(Constant)
	case p.accept("("):
		return p.display(start, Tuple, "generator", ")")
	case p.accept("["):
		return p.display(start, List, "list", "]")
	case p.accept("{"):
		return p.braces(start)
	}
	p.unexpected("a value")
	return nil
}

func (p *parser) display(start int, kind Kind, loop, closer string) *Node {
	if p.accept(closer) {
		return p.node(kind, start, "")
	}
	return p.finish(start, kind, loop, closer, p.item(), p.item)
}

func (p *parser) finish(start int, kind Kind, loop, closer string, first *Node, item func() *Node) *Node {
	if p.at("for") {
		n := p.loop(start, loop, first)
		p.expect(closer)
		n.End = p.prevEnd
		return n
	}
	items, comma := p.more(first, item)
	if !p.accept(closer) {
		p.unexpected("',' or '" + closer + "'")
	}
	if kind == Tuple && !comma {
		return first
	}
	return p.node(kind, start, "", items...)
}

func (p *parser) braces(start int) *Node {
	if p.accept("}") {
		return p.node(Dict, start, "")
	}
	if p.at("**") {
		return p.finish(start, Dict, "dict", "}", p.entry(), p.entry)
	}
	first := p.item()
	if !p.accept(":") {
		return p.finish(start, Set, "set", "}", first, p.item)
	}
	return p.finish(start, Dict, "dict", "}", p.node(Pair, first.Start, "", first, p.expression()), p.entry)
}

func (p *parser) entry() *Node {
	start := p.tok.Start
	if p.accept("**") {
		return p.node(Spread, start, "", p.binary(1))
	}
	key := p.expression()
	p.expect(":")
	return p.node(Pair, start, "", key, p.expression())
}
