package justfile

import "strings"

// An Expression computes a string. The zero value is the empty string.
type Expression struct {
	Kind     Kind
	Text     string
	Operands []Expression
}

// A Kind says what an expression's Text and Operands mean.
type Kind int

// The kinds.
const (
	Literal       Kind = iota
	Variable           // named by Text
	Backtick           // the output of the command in Text
	ShellString        // x'...': Text with ~ and $VARIABLES expanded
	Call               // of the function, or the operator such as == or &&, in Text
	Concatenation      // of the operands
	Conditional        // a condition and its two results
)

// maxNesting keeps a file of brackets from exhausting the stack. Just itself stops at 256.
const maxNesting = 256

func (p *parser) expression() Expression { return p.binary(0) }

// binary reads the operators that bind at least as tightly as the level.
func (p *parser) binary(level int) Expression {
	levels := [...][]string{{"||"}, {"&&"}, {"==", "!=", "=~", "!~"}, {"+", "/"}}
	if level == len(levels) {
		return p.value()
	}
	left := p.binary(level + 1)
	for _, operator := range levels[level] {
		if p.take(operator) && p.descend() {
			defer p.ascend()
			return Expression{Kind: Call, Text: operator, Operands: []Expression{left, p.binary(level)}}
		}
	}
	return left
}

func (p *parser) descend() bool {
	if p.depth++; p.depth > maxNesting {
		p.fail("less nesting")
	}
	return p.err == nil
}

func (p *parser) ascend() { p.depth-- }

func (p *parser) value() Expression {
	if !p.descend() {
		return Expression{}
	}
	defer p.ascend()
	switch {
	case p.atString() || p.peek("`"):
		return p.quoted()
	case p.take("("):
		return p.enclosed(")")
	case p.peek("/"):
		return Expression{} // the empty left side of an absolute path
	}
	name := p.name()
	switch {
	case name == "if":
		return p.conditional()
	case strings.HasPrefix(p.text[p.at:], "("):
		p.at++
		return Expression{Kind: Call, Text: name, Operands: p.list(")")}
	}
	return Expression{Kind: Variable, Text: name}
}

func (p *parser) conditional() Expression {
	condition := p.expression()
	p.expect("{")
	then := p.enclosed("}")
	p.brackets++
	p.expect("else")
	p.brackets--
	var otherwise Expression
	if p.take("{") {
		otherwise = p.enclosed("}")
	} else {
		otherwise = p.value()
	}
	return Expression{Kind: Conditional, Operands: []Expression{condition, then, otherwise}}
}

func (p *parser) enclosed(closer string) Expression {
	p.brackets++
	inside := p.expression()
	p.expect(closer)
	p.brackets--
	return inside
}

// list reads expressions up to the closer. An attribute's name=value counts as two.
func (p *parser) list(closer string) []Expression {
	p.brackets++
	var items []Expression
	for p.err == nil && !p.take(closer) {
		items = append(items, p.expression())
		if !p.take(",") {
			p.take("=")
		}
	}
	p.brackets--
	return items
}

func (p *parser) atString() bool {
	p.skip()
	rest := strings.TrimPrefix(strings.TrimPrefix(p.text[p.at:], "x"), "f")
	return strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, `"`)
}

func (p *parser) quoted() Expression {
	kind := Literal
	if p.take("x") {
		kind = ShellString
	}
	format := p.take("f")
	quote := p.text[p.at : p.at+1]
	if triple := strings.Repeat(quote, 3); p.peek(triple) {
		quote = triple
	}
	p.at += len(quote)
	if format {
		return p.interpolated(quote)
	}
	if quote[0] == '`' {
		kind = Backtick
	}
	var text strings.Builder
	for ; p.at < len(p.text); p.at++ {
		switch rest := p.text[p.at:]; {
		case strings.HasPrefix(rest, quote):
			p.at += len(quote)
			if len(quote) > 1 {
				return Expression{Kind: kind, Text: strings.TrimLeft(text.String(), " \t\n")}
			}
			return Expression{Kind: kind, Text: text.String()}
		case rest[0] == '\\' && quote[0] == '"' && len(rest) > 1:
			p.at++
			if known := strings.IndexByte("ntr", rest[1]); known >= 0 {
				text.WriteByte("\n\t\r"[known])
			} else if rest[1] != '\n' {
				text.WriteByte(rest[1])
			}
		default:
			text.WriteByte(rest[0])
		}
	}
	p.fail(quote)
	return Expression{}
}
