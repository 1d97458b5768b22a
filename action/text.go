package action

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape starts the encoding of one raw byte. It is a Unicode noncharacter, so real text lacks it.
const escape = '\uFDEF'

// Exact encodes any bytes as UTF-8, so that no two inputs share an encoding. Each byte that is
// not UTF-8, or is part of a U+FDEF, becomes U+FDEF and two hex digits.
func Exact(text string) string {
	if utf8.ValidString(text) && !strings.ContainsRune(text, escape) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == escape || r == utf8.RuneError && size == 1 {
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&out, "%c%02x", escape, b)
			}
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// Printable makes text safe for a terminal: control, direction and other invisible characters
// are spelt out, so that an agent cannot redraw or disguise the question.
func Printable(text string) string {
	hidden := func(r rune) bool { return !unicode.IsPrint(r) }
	if !strings.ContainsFunc(text, hidden) && utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// String renders the step on one printable line, much as a shell would spell it.
func (s Step) String() string {
	var words []string
	switch s.Op {
	case OpCall:
		for _, list := range [][]string{s.Env, s.Args} {
			for _, each := range list {
				words = append(words, quoted(each))
			}
		}
		if len(s.Steps) > 0 {
			words = append(words, "{runs: "+s.joined("; ")+"}")
		}
	case OpNothing:
		words = []string{":"}
	case OpSequence:
		words = []string{s.joined("; ")}
	case OpAnd:
		words = []string{s.joined(" && ")}
	case OpOr:
		words = []string{s.joined(" || ")}
	case OpPipe:
		words = []string{s.joined(" | ")}
	default:
		words = []string{"{" + string(s.Op) + ": " + s.joined("; ") + "}"}
	}
	return Printable(strings.Join(append(words, s.Redirects...), " "))
}

func (s Step) joined(separator string) string {
	parts := make([]string, len(s.Steps))
	for i, step := range s.Steps {
		parts[i] = step.String()
		list := step.Op == OpSequence || step.Op == OpAnd || step.Op == OpOr
		if list && separator != "; " {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, separator)
}

func quoted(arg string) string {
	if arg == "" || strings.ContainsAny(arg, " \"'\\;&|<>()$`") {
		return strconv.Quote(arg)
	}
	return arg
}
