package script

import "github.com/caveat-gate/caveat/internal/normalize/word"

// This file turns indentation and "end" into brackets, and keeps all brackets balanced.

func (l *lexer) push(text string) {
	if text == suite {
		l.heading = -1
	}
	l.open = append(l.open, opening{index: len(l.tokens), indent: l.indent})
	l.tooDeep = l.tooDeep || len(l.open) > maxNesting
	l.emit(openToken, text)
}

func (l *lexer) pop() {
	start := l.open[len(l.open)-1].index
	l.open = l.open[:len(l.open)-1]
	l.tokens[start].match = int32(len(l.tokens))
	l.tokens = append(l.tokens, token{kind: closeToken, match: int32(start)})
}

// innermost returns the text of the innermost open bracket, or "".
func (l *lexer) innermost() string {
	if len(l.open) == 0 {
		return ""
	}
	return l.tokens[l.open[len(l.open)-1].index].text
}

// closeBracket closes the nearest bracket of its kind. One that closes nothing is dropped.
func (l *lexer) closeBracket(closing byte) {
	want := closing - 2 // in ASCII, for [ and {
	if closing == ')' {
		want = '('
	}
	for i := len(l.open) - 1; i >= l.floor; i-- {
		if l.tokens[l.open[i].index].text[0] == want {
			for len(l.open) > i {
				l.pop()
			}
			return
		}
	}
}

func (l *lexer) newline() {
	l.pos = max(l.pos+1, l.resume)
	l.spaced = true
	inside := l.innermost()
	if !l.lines || inside == "(" || inside == "[" || inside == "{" && l.language == Python {
		return
	}
	if l.language == Ruby && l.heading == len(l.open) {
		l.push(suite)
	}
	l.heading = -1
	l.startLine()
	if l.last().kind != newlineToken {
		l.emit(newlineToken, "")
	}
}

// startLine closes the Python suites that the line's indentation leaves.
func (l *lexer) startLine() {
	if l.language != Python {
		return
	}
	for l.indent = 0; l.at(0) == ' ' || l.at(0) == '\t'; l.pos++ {
		l.indent++
	}
	if c := l.at(0); c == '\n' || c == '\r' || c == '#' {
		return
	}
	for len(l.open) > l.floor && l.innermost() == suite && l.open[len(l.open)-1].indent >= l.indent {
		l.pop()
	}
}

// noteHeading notices a keyword that starts a statement with a suite.
func (l *lexer) noteHeading(keyword string) {
	switch last := l.last(); l.language {
	case Python:
		if last.kind == newlineToken && word.Listed("async class def elif else except finally for if try while with", keyword) {
			l.heading = len(l.open)
		}
	case Ruby:
		modifier := last.kind != newlineToken && last.kind != operatorToken && last.kind != openToken
		if word.Listed("begin case class def for module", keyword) || !modifier && word.Listed("if unless until while", keyword) {
			l.heading = len(l.open)
		}
	}
}

// rubyBlock reads the words that open and close Ruby's blocks.
func (l *lexer) rubyBlock(name string) bool {
	switch {
	case l.heading == len(l.open) && (name == "do" || name == "then"):
		l.push(suite)
	case name == "do":
		l.push("{")
	case name != "end":
		return false
	case l.heading == len(l.open):
		l.heading = -1
	case len(l.open) > l.floor && (l.innermost() == suite || l.innermost() == "{"):
		l.pop()
	}
	return true
}
