package shell

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

const defaultSeparators = " \t\n"

// A splitter builds fields.
type splitter struct {
	fields  []string
	current strings.Builder
	open    bool
	// spaced is set once white space has ended a field. A separator that follows is part of the same gap.
	spaced bool
}

func (s *splitter) add(text string) {
	s.current.WriteString(text)
	s.open, s.spaced = true, false
}

func (s *splitter) end() {
	if s.open {
		s.fields = append(s.fields, s.current.String())
	}
	s.current.Reset()
	s.open, s.spaced = false, false
}

// separate takes one of the characters in IFS.
func (s *splitter) separate(blank bool) {
	spaced := blank && (s.open || s.spaced)
	if !blank && !s.spaced {
		s.add("")
	}
	s.end()
	s.spaced = spaced
}

func (x *expansion) separators() string {
	if values := x.lookup("IFS"); len(values) > 0 {
		return values[0]
	}
	return defaultSeparators
}

// joiner returns what stands between the elements of "$*".
func (x *expansion) joiner() string {
	separators := x.separators()
	_, size := utf8.DecodeRuneInString(separators)
	return separators[:size]
}

// value adds the result of an expansion, split and globbed as the quoting says.
func (x *expansion) value(out *splitter, text string, mode quoting) {
	x.spend(text)
	if mode == matching {
		text = word.Glob(text)
	}
	if mode != unquoted {
		out.add(text)
		return
	}
	separators := x.separators()
	if !word.Known(separators) {
		out.add(word.Derived(text))
		return
	}
	for text != "" {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			out.add(globbed(text))
			return
		}
		if end > 0 {
			out.add(globbed(text[:end]))
		}
		x.spend("")
		out.separate(strings.IndexByte(defaultSeparators, text[end]) >= 0)
		_, size := utf8.DecodeRuneInString(text[end:])
		text = text[end+size:]
	}
}

// globbed marks the globs in a field that came from a value.
func globbed(field string) string {
	switch {
	case !strings.ContainsAny(field, "*?["):
		return field
	case strings.Contains(field, `\`): // the backslash escapes if a file matches, and stays if none does
		return word.Glob(field) + word.Unknown
	}
	return word.Glob(field)
}

// fallback adds the word of an unquoted ${x:-word}, whose own text is split as a value is.
func (x *expansion) fallback(out *splitter, parts []syntax.WordPart) {
	for i, part := range parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			x.parts(out, parts[i:i+1], unquoted)
			continue
		}
		text := literal.Value
		if i == 0 {
			var home string
			if home, text = x.tilde(text, len(parts) > 1); home != "" {
				out.add(home)
			}
		}
		for text != "" {
			before, after, _ := strings.Cut(text, `\`)
			x.value(out, before, unquoted)
			_, size := utf8.DecodeRuneInString(after)
			if text = after[size:]; size > 0 {
				out.add(after[:size])
			}
		}
	}
}
