package shell

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// absentIf returns the path that a test such as [ ! -f .env ] shows to be missing when it
// succeeds, or when it fails. Writing there then loses nothing.
func absentIf(succeeded bool, test *syntax.Stmt, states []state) string {
	var words []string
	switch c := test.Cmd.(type) {
	case *syntax.CallExpr:
		for _, arg := range c.Args {
			words = append(words, plainText(arg))
		}
	case *syntax.TestClause:
		words = []string{"test"}
		for operand := c.X; operand != nil; {
			switch x := operand.(type) {
			case *syntax.UnaryTest:
				words, operand = append(words, x.Op.String()), x.X
			case *syntax.Word:
				words, operand = append(words, plainText(x)), nil
			default:
				return ""
			}
		}
	}
	if len(words) < 3 || len(states) != 1 || words[0] != "test" && words[0] != "[" || states[0].function(words[0]) != nil {
		return ""
	}
	if words[0] == "[" {
		words = words[:len(words)-1]
	}
	words, exists := words[1:], succeeded != test.Negated
	if words[0] == "!" {
		words, exists = words[1:], !exists
	}
	if exists || len(words) != 2 || words[0] != "-f" && words[0] != "-e" || words[1] == "" || strings.ContainsAny(words[1], `~*?[\{`) {
		return ""
	}
	if filepath.IsAbs(words[1]) {
		return words[1]
	}
	return states[0].dir + "/" + words[1]
}

// plainText returns a word that has no expansions, bare or in double quotes, or else "".
func plainText(w *syntax.Word) string {
	if inner, ok := w.Parts[0].(*syntax.DblQuoted); ok && len(w.Parts) == 1 {
		return (&syntax.Word{Parts: inner.Parts}).Lit()
	}
	return w.Lit()
}
