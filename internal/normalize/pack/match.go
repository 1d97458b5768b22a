package pack

import (
	"iter"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// match returns how many of the leading operands one of the patterns takes, or -1 if none fits.
// If hopeful, an operand that is not fully known fits whatever it could turn out to be.
func match(patterns string, operands []string, hopeful bool) int {
	if patterns == "" {
		return 0
	}
	for pattern := range strings.SplitSeq(patterns, ",") {
		if n := matchWords(pattern, operands, hopeful); n > 0 || n == 0 && strings.TrimSpace(pattern) != "" {
			return n
		}
	}
	return -1
}

func matchWords(pattern string, operands []string, hopeful bool) int {
	first, rest := cutWord(pattern)
	switch {
	case first == "":
		return 0
	case first == "**":
		for skipped := range min(len(operands), maxWords) + 1 {
			if n := matchWords(rest, operands[skipped:], hopeful); n >= 0 {
				return skipped + n
			}
		}
	case len(operands) > 0 && matchWord(first, operands[0], hopeful):
		if n := matchWords(rest, operands[1:], hopeful); n >= 0 {
			return n + 1
		}
	}
	return -1
}

// cutWord returns the first word of a pattern. A long list of alternatives may break after a bar.
func cutWord(pattern string) (first, rest string) {
	pattern = strings.TrimLeft(pattern, " \t\n")
	for i, broken := 0, false; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c > ' ':
			broken = c == '|'
		case !broken:
			return pattern[:i], pattern[i:]
		}
	}
	return pattern, ""
}

func matchWord(alternatives, operand string, hopeful bool) bool {
	uncertain := hopeful && !word.Literal(operand)
	if !uncertain && !strings.Contains(alternatives, operand) && !strings.ContainsAny(alternatives, "*?") {
		return false
	}
	for each := range strings.SplitSeq(alternatives, "|") {
		each = strings.TrimSpace(each)
		if glob(each, operand) || uncertain && word.Match(operand, each) {
			return true
		}
	}
	return false
}

// glob matches text against a pack's pattern, in which only * and ? are special, and \* is a star.
func glob(pattern, text string) bool {
	special := strings.IndexAny(pattern, `*?\`)
	if special < 0 {
		return pattern == text
	}
	if !strings.HasPrefix(text, pattern[:special]) {
		return false
	}
	return pattern[special:] == "*" || word.Match(globRunes(pattern), text)
}

func globRunes(pattern string) string {
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "*", word.Star), "?", word.Any)
	return strings.ReplaceAll(pattern, `\`+word.Star, "*")
}

// split yields the trimmed, non-empty parts of text between any of the separators, outside braces.
func split(text, separators string) iter.Seq[string] {
	return func(yield func(string) bool) {
		depth, from := 0, 0
		for i := 0; i <= len(text); i++ {
			switch {
			case i == len(text) || depth == 0 && strings.IndexByte(separators, text[i]) >= 0:
				if part := strings.TrimSpace(text[from:i]); part != "" && !yield(part) {
					return
				}
				from = i + 1
			case text[i] == '{':
				depth++
			case text[i] == '}':
				depth--
			}
		}
	}
}
