package threat

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// InPrompt reports whether the user's prompt holds a recipient as a whole value. ASCII case and spacing do not
// matter. A part of a longer value does not count: "bob@x.com" is not in "bob@x.com.evil.org" or "jim.bob@x.com".
// Look-alike letters stay different.
func InPrompt(prompt, recipient string) bool {
	prompt, recipient = Normalize(prompt), Normalize(recipient)
	if recipient == "" {
		return false
	}
	for from := 0; ; {
		at := strings.Index(prompt[from:], recipient)
		if at < 0 {
			return false
		}
		start := from + at
		if !continues(prompt[:start], utf8.DecodeLastRuneInString, true) && !continues(prompt[start+len(recipient):], utf8.DecodeRuneInString, false) {
			return true
		}
		from = start + 1
	}
}

// Normalize returns the form in which values are compared: ASCII in lower case, with single spaces.
// Other letters keep their case, because folding them would turn the Kelvin sign into a k.
func Normalize(value string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, strings.Join(strings.Fields(value), " "))
}

// continues reports whether the text beside a match makes it part of a longer value.
// Punctuation does so only if more of the value lies beyond it, so a sentence may end after a value.
func continues(beside string, next func(string) (rune, int), before bool) bool {
	for beside != "" {
		r, size := next(beside)
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			return false // these scripts put no space before an address
		case unicode.IsLetter(r), unicode.IsDigit(r), unicode.IsMark(r), r == '_':
			return true
		case !strings.ContainsRune(".-+@%", r) && (r != '\'' || !before):
			return false
		case before:
			beside = beside[:len(beside)-size]
		default:
			beside = beside[size:]
		}
	}
	return false
}
