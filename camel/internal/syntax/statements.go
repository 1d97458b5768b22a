package syntax

import "strings"

type parser struct {
	lexer
	nesting int
	// Room for nodes and their kids, taken in batches to save allocations.
	nodes []Node
	kids  []*Node
}

func (p *parser) node(kind Kind, start int, text string, kids ...*Node) *Node {
	if len(p.nodes) == 0 {
		p.nodes = make([]Node, 16)
	}
	if len(p.kids) < len(kids) {
		p.kids = make([]*Node, max(32, len(kids)))
	}
	n, used := &p.nodes[0], len(kids)
	n.Span, n.Kind, n.Text, n.Kids = Span{start, max(start, p.prevEnd)}, kind, text, p.kids[:used:used]
	p.nodes, p.kids = p.nodes[1:], p.kids[used:]
	for i, kid := range kids {
		if n.Kids[i] = kid; kid != nil {
			n.height = max(n.height, kid.height+1)
		}
	}
	if kind == Loop || kind == Compare {
		n.height += int32(len(kids))
	}
	if n.height > MaxHeight {
		p.fail(n.Span, "this is more than %d operations long; split it into several statements", MaxHeight)
	}
	return n
}

// nest guards each recursion of the parser.
func (p *parser) nest() *parser {
	if p.nesting++; p.nesting > MaxNesting {
		p.fail(p.tok.Span, "this is nested more than %d deep; put the inner parts in variables", MaxNesting)
	}
	return p
}

func (p *parser) leave() { p.nesting-- }

func (p *parser) at(text string) bool { return p.tok.class == symbol && p.tok.text == text }

// accept is small enough to be inlined, since nearly every try fails at the first byte.
func (p *parser) accept(text string) bool { return p.tok.first == text[0] && p.take(text) }

func (p *parser) take(text string) bool {
	found := p.at(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) unexpected(wanted string) {
	found := "'" + p.tok.text + "'"
	switch p.tok.class {
	case eof, newline, dedent:
		found = "the end of the line"
	case indent:
		found = "an indented line"
	case quote:
		found = "a string"
	case symbol:
		if instead := replacement(p.tok.text); instead != "" {
			p.fail(p.tok.Span, "%s is not supported; %s", found, instead)
		}
	}
	p.fail(p.tok.Span, "expected %s, but found %s", wanted, found)
}

// replacement says what to write for a keyword that plans may not use.
func replacement(keyword string) string {
	switch keyword {
	case "while":
		return "write 'for _ in range(N):' with a 'break'"
	case "def":
		return "write the steps in place, or use a lambda for one expression"
	case "return":
		return "print the answer, and use if/else to skip the rest"
	case "yield":
		return "build a list"
	case "with":
		return "call the tools directly"
	case "global", "nonlocal":
		return "leave it out, as every variable is global"
	case "async", "await":
		return "leave it out, as tools return their results directly"
	case "finally":
		return "put these statements after the try"
	}
	return ""
}

func (p *parser) name() *Node {
	if p.tok.class != name {
		p.unexpected("a name")
	}
	return p.leaf(Name)
}

func (p *parser) leaf(kind Kind) *Node {
	t := p.tok
	p.next()
	return p.node(kind, t.Start, t.text)
}

func (p *parser) statements(until class) *Node {
	start := p.tok.Start
	var body []*Node
	for p.tok.class != until {
		if s := p.compound(); s != nil {
			body = append(body, s)
		} else {
			body = append(body, p.line()...)
		}
	}
	return p.node(Block, min(start, len(p.src)), "", body...)
}

func (p *parser) block() *Node {
	defer p.nest().leave()
	start := p.tok.Start
	p.expect(":")
	if p.tok.class != newline {
		return p.node(Block, start, "", p.line()...)
	}
	if p.next(); p.tok.class != indent {
		p.fail(Span{start, start + 1}, "expected an indented block after this line; write 'pass' for an empty one")
	}
	p.next()
	body := p.statements(dedent)
	p.next()
	return body
}

func (p *parser) otherwise() *Node {
	if p.accept("else") {
		return p.block()
	}
	return nil
}

func (p *parser) compound() *Node {
	start := p.tok.Start
	switch {
	case p.accept("if"):
		return p.conditional(start, 0)
	case p.accept("for"):
		target := p.targets()
		p.expect("in")
		return p.node(For, start, "", target, p.expressions(), p.block(), p.otherwise())
	case p.accept("try"):
		return p.try(start)
	case p.accept("class"):
		return p.class(start, nil)
	case p.accept("@"):
		decorator := p.expression()
		p.endLine()
		p.expect("class")
		return p.class(start, decorator)
	}
	return nil
}

func (p *parser) conditional(start, branches int) *Node {
	test, body := p.named(), p.block()
	at := p.tok.Start
	if !p.accept("elif") {
		return p.node(If, start, "", test, body, p.otherwise())
	}
	if branches > MaxHeight {
		p.fail(p.tok.Span, "too many elif branches; look the value up in a dict")
	}
	return p.node(If, start, "", test, body, p.node(Block, at, "", p.conditional(at, branches+1)))
}

func (p *parser) try(start int) *Node {
	kids := []*Node{p.block(), nil}
	for at := p.tok.Start; p.accept("except"); at = p.tok.Start {
		var kind, as *Node
		if !p.at(":") {
			if kind = p.expression(); p.accept("as") {
				as = p.name()
			}
		}
		kids = append(kids, p.node(Except, at, "", kind, as, p.block()))
	}
	if len(kids) == 2 {
		p.unexpected("'except'")
	}
	kids[1] = p.otherwise()
	return p.node(Try, start, "", kids...)
}

func (p *parser) class(start int, decorator *Node) *Node {
	called := p.name()
	kids := []*Node{nil, decorator}
	if p.accept("(") {
		kids = append(kids, p.arguments()...)
	}
	kids[0] = p.block()
	n := p.node(Class, start, called.Text, kids...)
	n.Span = called.Span
	return n
}

func (p *parser) line() []*Node {
	body := []*Node{p.simple()}
	for p.accept(";") && p.tok.class != newline {
		body = append(body, p.simple())
	}
	if first := body[0]; first.Kind == Name && p.tok.class != newline {
		switch first.Text {
		case "match":
			p.fail(first.Span, "'match' is not supported; write if/elif")
		case "print":
			p.fail(first.Span, "print is a function; write print(...)")
		}
	}
	p.endLine()
	return body
}

func (p *parser) endLine() {
	if p.tok.class != newline {
		p.unexpected("the end of the line")
	}
	p.next()
}

func (p *parser) simple() *Node {
	start := p.tok.Start
	switch {
	case p.at("pass"):
		return p.leaf(Pass)
	case p.at("break"):
		return p.leaf(Break)
	case p.at("continue"):
		return p.leaf(Continue)
	case p.accept("raise"):
		var value *Node
		if p.startsExpression() {
			if value = p.expression(); p.accept("from") {
				p.expression() // plans show no tracebacks, so the cause has no use
			}
		}
		return p.node(Raise, start, "", value)
	case p.accept("assert"):
		kids := []*Node{p.expression(), nil}
		if p.accept(",") {
			kids[1] = p.expression()
		}
		return p.node(Assert, start, "", kids...)
	case p.accept("del"):
		targets, _ := p.sequence(p.primary)
		return p.node(Delete, start, "", targets...)
	case p.at("import"), p.at("from"):
		return p.imports(start)
	}
	return p.assignment(start)
}

func (p *parser) assignment(start int) *Node {
	first := p.expressions()
	if p.accept(":") {
		kids := []*Node{first, p.expression(), nil}
		if p.accept("=") {
			kids[2] = p.expressions()
		}
		return p.node(Annotated, start, "", kids...)
	}
	if op, ok := strings.CutSuffix(p.tok.text, "="); ok && p.tok.class == symbol && precedence(op) > 0 {
		p.next()
		return p.node(Augmented, start, op, first, p.expressions())
	}
	kids := []*Node{first}
	for p.accept("=") {
		kids = append(kids, kids[0])
		kids[0] = p.expressions()
	}
	if len(kids) == 1 {
		return first
	}
	return p.node(Assign, start, "", kids...)
}

func (p *parser) imports(start int) *Node {
	from := ""
	if p.accept("from") {
		from = p.dotted()
	}
	p.expect("import")
	if p.accept("*") {
		return p.node(Import, start, from)
	}
	bracketed := p.accept("(")
	aliases, _ := p.sequence(func() *Node {
		at := p.tok.Start
		what := p.dotted()
		as := p.node(Name, at, what)
		if p.accept("as") {
			as = p.name()
		}
		return p.node(Alias, at, what, as)
	})
	if bracketed {
		p.expect(")")
	}
	return p.node(Import, start, from, aliases...)
}

func (p *parser) dotted() string {
	start := p.name().Start
	for p.accept(".") {
		p.name()
	}
	return p.src[start:p.prevEnd]
}
