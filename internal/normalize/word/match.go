package word

import (
	"strings"
	"unicode/utf8"
)

// Match reports whether text could match the pattern. Globs match any character, slashes and
// leading dots included, and each hole in the pattern matches as Star does.
func Match(pattern, text string) bool {
	// Only the latest star needs retrying, which keeps the work to len(pattern) × len(text).
	var retryPattern, retryText string
	starred := false
	for {
		p, size := utf8.DecodeRuneInString(pattern)
		head := pattern[:size]
		if head == Star || head == Deep || !Known(head) {
			pattern = pattern[size:]
			retryPattern, retryText, starred = pattern, text, true
			continue
		}
		if text == "" {
			return pattern == ""
		}
		t, width := utf8.DecodeRuneInString(text)
		matched := pattern != "" && (p == t || head == Any)
		if head == Bracket {
			var length int
			matched, length = matchClass(pattern[size:], t)
			size += length
		}
		switch {
		case matched:
			pattern, text = pattern[size:], text[width:]
		case starred:
			_, width = utf8.DecodeRuneInString(retryText)
			retryText = retryText[width:]
			pattern, text = retryPattern, retryText
		default:
			return false
		}
	}
}

// matchClass matches the text after a Bracket against r, and returns the length of the class.
func matchClass(class string, r rune) (bool, int) {
	start := 0
	negated := strings.HasPrefix(class, "!") || strings.HasPrefix(class, "^")
	if negated {
		start++
	}
	if named := strings.Index(class, ":]]"); named >= 0 && strings.HasPrefix(class[start:], Bracket+":") {
		return true, named + len(":]]") // [[:alpha:]] depends on the locale, so it could match
	}
	first := min(start+1, len(class)) // a leading ] is a member
	end := strings.IndexByte(class[first:], ']')
	if end < 0 {
		return r == '[', 0
	}
	members := []rune(Unglob(class[start : first+end]))
	found := false
	for i := 0; i < len(members); i++ {
		if i+2 < len(members) && members[i+1] == '-' {
			found = found || members[i] <= r && r <= members[i+2]
			i += 2
		} else {
			found = found || members[i] == r
		}
	}
	return found != negated, first + end + 1
}

// Listed reports whether a list that is separated by white space holds the name. A constant list costs nothing at start-up.
func Listed(list, name string) bool {
	if name == "" || strings.ContainsAny(name, " \t\n") {
		return false
	}
	for from := 0; ; {
		i := strings.Index(list[from:], name)
		if i < 0 {
			return false
		}
		start := from + i
		from = start + len(name)
		if (start == 0 || list[start-1] <= ' ') && (from == len(list) || list[from] <= ' ') {
			return true
		}
	}
}
