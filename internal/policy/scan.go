package policy

import (
	"iter"
	"strings"
)

// A statement is the text of one Cedar policy. Its tokens are valid until the next statement.
type statement struct {
	text   string
	line   int
	tokens tokens
}

// statements splits Cedar into its policies without parsing them. Whatever follows the last
// semicolon is a statement too, for the parser to refuse.
func statements(text string) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		words, start, counted, line := make(tokens, 0, 96), 0, 0, 1
		emit := func(end int) bool {
			line, counted = line+strings.Count(text[counted:start], "\n"), start
			more := yield(statement{text[start:end], line, words})
			words = words[:0]
			return more
		}
		for at := skipBlank(text, 0); at < len(text); {
			end := tokenEnd(text, at)
			token := text[at:end]
			// A policy that lacks its semicolon must not take the next one down with it.
			if len(words) > 0 && words[len(words)-1] == "}" && (token == "@" || token == "forbid" || token == "permit") && !emit(at) {
				return
			}
			if len(words) == 0 {
				start = at
			}
			if token != ";" {
				words = append(words, token)
			} else if !emit(end) {
				return
			}
			at = skipBlank(text, end)
		}
		if len(words) > 0 {
			emit(len(text))
		}
	}
}

// skipBlank passes over spaces and comments. An unclosed comment is left for the parser.
func skipBlank(text string, at int) int {
	for at < len(text) {
		switch c := text[at]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			at++
		case c != '/':
			return at
		case strings.HasPrefix(text[at:], "//"):
			comment, _, _ := strings.Cut(text[at:], "\n")
			at += len(comment)
		case strings.HasPrefix(text[at:], "/*"):
			length := strings.Index(text[at+2:], "*/")
			if length < 0 {
				return at
			}
			at += length + 4
		default:
			return at
		}
	}
	return at
}

func tokenEnd(text string, at int) int {
	end := at + 1
	switch c := text[at]; {
	case c == '"':
		for ; end < len(text) && text[end] != '"' && text[end] != '\n'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		return min(end+1, len(text))
	case c == '/' && strings.HasPrefix(text[end:], "*"):
		return len(text)
	case inWord(c):
		for end < len(text) && inWord(text[end]) {
			end++
		}
	case end < len(text) && text[end] == c && (c == '=' || c == ':' || c == '&' || c == '|'):
		end++
	}
	return end
}

func inWord(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= '0' && c <= '9' }

type tokens []string

// cut splits around the first separator that no bracket encloses.
func (t tokens) cut(separator string) (before, after tokens, found bool) {
	depth := 0
	for i, token := range t {
		if depth == 0 && token[0] == separator[0] && token == separator {
			return t[:i], t[i+1:], true
		}
		switch token[0] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
	}
	return t, nil, false
}

// starts reports whether the tokens begin with these. An empty one stands for any.
func (t tokens) starts(with ...string) bool {
	if len(t) < len(with) {
		return false
	}
	for i, each := range with {
		if each != "" && each != t[i] {
			return false
		}
	}
	return true
}

// are is [tokens.starts] with nothing left over.
func (t tokens) are(these ...string) bool { return len(t) == len(these) && t.starts(these...) }
