package jsonedit

import "bytes"

// A Syntax is a dialect of JSON.
type Syntax int

// The dialects.
const (
	Strict Syntax = iota
	// Commented allows // and /* */ wherever white space may stand.
	Commented
)

// bare returns the text with spaces in place of its comments, so that every offset stays.
func (s Syntax) bare(text []byte) []byte {
	if s == Strict {
		return text
	}
	bare := bytes.Clone(text)
	for at, quoted := 0, false; at < len(bare); at++ {
		length := 0
		switch rest := bare[at:]; {
		case rest[0] == '"':
			quoted = !quoted
		case quoted && rest[0] == '\\':
			at++
		case !quoted && bytes.HasPrefix(rest, []byte("//")):
			if length = bytes.IndexAny(rest, "\r\n"); length < 0 {
				length = len(rest)
			}
		case !quoted && bytes.HasPrefix(rest, []byte("/*")):
			inside, _, closed := bytes.Cut(rest[2:], []byte("*/"))
			if !closed {
				return bare
			}
			length = len(inside) + len("/**/")
		}
		for i := range length {
			bare[at+i] = ' '
		}
	}
	return bare
}

// commented reports whether a part of the text holds a comment.
func (d *Document) commented(from, to int) bool {
	return !bytes.Equal(d.text[from:to], d.bare[from:to])
}
