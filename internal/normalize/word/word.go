// Package word represents text that is only partly known.
//
// A word is an ordinary string. Each part that cannot be known is one hole: a Unicode
// noncharacter that says where the part comes from. Unquoted glob characters have runes of their
// own, so that `*` and `"*"` stay apart. Both survive concatenation, splitting and being parsed
// again as code. Input that holds these runes itself is merely taken as less known than it is.
package word

import (
	"slices"
	"strings"
)

// The holes, from the least to the most worrying.
const (
	// Name is non-empty and has no slash, space or leading dash: a process id, a date, a user name.
	Name = "\uFDD0"
	// TempDir is $TMPDIR where its value is not known.
	TempDir = "\uFDD1"
	// Unknown could be anything.
	Unknown = "\uFDD2"
	// Data comes from the content of local files, or from a listing of them.
	Data = "\uFDD3"
	// Network comes from another machine.
	Network = "\uFDD4"
	// Secret comes from a credential.
	Secret = "\uFDD5"
	// Mixed follows Data that has credentials somewhere in it, as the environment or an archive of
	// a project has. It is harmless to keep or look through, but not to send away.
	Mixed = "\uFDD6"
)

// The glob runes.
const (
	Star    = "\uFDD8"
	Any     = "\uFDD9" // ?
	Bracket = "\uFDDA" // the [ that opens a class
	// Deep stands for any number of directories, hidden ones included, each with its slash.
	// What `find src -name '*.pyc'` prints is "src/" + Deep + Star + ".pyc".
	Deep = "\uFDDB"
)

// marker is how every hole and glob rune starts in UTF-8.
const marker = "\xef\xb7"

// Literal reports whether the word has neither holes nor globs.
func Literal(word string) bool {
	return !strings.Contains(word, marker) || Known(word) && !IsGlob(word)
}

// Known reports whether the word has no holes.
func Known(word string) bool {
	return !strings.Contains(word, marker) || !strings.ContainsAny(word, Name+TempDir+Unknown+Data+Network+Secret+Mixed)
}

// Vague reports whether the word has a hole that could be any text, slashes and spaces included.
func Vague(word string) bool {
	return strings.Contains(word, marker) && strings.ContainsAny(word, Unknown+Data+Network+Secret+Mixed)
}

// IsGlob reports whether the word has glob runes.
func IsGlob(word string) bool {
	return strings.Contains(word, marker) && strings.ContainsAny(word, Star+Any+Bracket+Deep)
}

// From reports whether the word has the given hole.
func From(word, hole string) bool { return strings.Contains(word, hole) }

// Derived returns text computed in an unknown way from the words: Unknown, or whichever of
// Data, Mixed, Network and Secret went into them.
func Derived(words ...string) string {
	if !slices.ContainsFunc(words, Vague) {
		return Unknown
	}
	derived := ""
	for _, hole := range [...]string{Data, Mixed, Network, Secret} {
		for _, each := range words {
			if From(each, hole) {
				derived += hole
				break
			}
		}
	}
	if derived == "" {
		return Unknown
	}
	return derived
}

// Glob marks the glob characters of a pattern. A backslash keeps the next character literal.
func Glob(pattern string) string {
	if !strings.ContainsAny(pattern, `*?[\`) {
		return pattern
	}
	var out strings.Builder
	lastClose := strings.LastIndexByte(pattern, ']')
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			i++
			out.WriteByte(pattern[i])
		case c == '*':
			out.WriteString(Star)
		case c == '?':
			out.WriteString(Any)
		case c == '[' && i < lastClose:
			out.WriteString(Bracket)
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// Unglob turns glob runes back into the characters typed, as a shell does when nothing matches.
func Unglob(word string) string {
	return replace(word, Star, "*", Any, "?", Bracket, "[", Deep, "**/")
}

// Show spells a word for a person. Different words can look alike, so it is never an identity.
func Show(word string) string {
	if !strings.Contains(word, marker) {
		return word
	}
	return replace(Unglob(word), Name, "‹name›", TempDir, "$TMPDIR", Unknown, "‹unknown›",
		Data, "‹data›", Network, "‹download›", Secret, "‹secret›", Mixed, "‹with secrets›")
}

func replace(word string, pairs ...string) string {
	for i := 0; i < len(pairs) && strings.Contains(word, marker); i += 2 {
		word = strings.ReplaceAll(word, pairs[i], pairs[i+1])
	}
	return word
}

// Spell spells a word readably, and so that no two words share a spelling.
func Spell(word string) string {
	word = strings.ReplaceAll(word, "‹", "‹‹")
	if !strings.Contains(word, marker) {
		return word
	}
	return Show(replace(word, Star, "‹*›", Any, "‹?›", Bracket, "‹[›", Deep, "‹**/›", TempDir, "‹$TMPDIR›"))
}
