package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// classSyntax are the characters that mean something within a glob's brackets. A word has no
// way to show one as quoted, so a class that has such a member is unknown.
const classSyntax = "!^-]"

// lastClosing returns the last part of a word that could close a class that an earlier part opens.
func lastClosing(parts []syntax.WordPart, mode quoting) int {
	for i := len(parts) - 1; i > 0 && mode <= matching; i-- {
		if literal, ok := parts[i].(*syntax.Lit); ok && strings.Contains(literal.Value, "]") {
			return i
		}
	}
	return 0
}

// bracketed marks the globs of literal text that may start or end within a class, and reports whether it ends in one.
func (x *expansion) bracketed(text string, within, closesLater bool) (string, bool) {
	marked := x.literal(text, matching)
	if closesLater {
		marked = strings.TrimSuffix(x.literal(text+"]", matching), "]")
	}
	opened, closed := strings.LastIndex(marked, word.Bracket), strings.LastIndexByte(marked, ']')
	escapes := func(c byte) bool { return strings.Contains(text, `\`+string(c)) }
	if (within || opened >= 0) && slices.ContainsFunc([]byte(classSyntax), escapes) {
		marked += word.Unknown
	}
	return marked, opened > closed || within && closed < 0
}

// members expands a part of a word that lies within a class.
func (x *expansion) members(part syntax.WordPart, mode quoting) string {
	text := x.joined(&syntax.Word{Parts: []syntax.WordPart{part}}, mode)
	if strings.ContainsAny(text, classSyntax+defaultSeparators) {
		return text + word.Unknown
	}
	return text
}
