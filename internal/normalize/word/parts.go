package word

import (
	"strings"
	"unicode"
)

// Parts splits a name such as create_refund, refunds.create, db:drop or runSQLQuery into lower-case words.
func Parts(name string) []string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) {
			// The s of "listURLs" starts no word.
			opens := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
			if !unicode.IsUpper(runes[i-1]) || opens {
				spaced.WriteByte(' ')
			}
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Lists are named lists of words, each written "\nname: word word ;". A list may take several lines,
// with a space on both sides of every word.
type Lists string

// Has reports whether the named list holds the word.
func (l Lists) Has(list, word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(l.Get(list), " "+word+" ")
}

// Any reports whether the named list holds any of the words.
func (l Lists) Any(list string, words []string) bool {
	line := l.Get(list)
	for _, word := range words {
		if word != "" && !strings.Contains(word, " ") && strings.Contains(line, " "+word+" ") {
			return true
		}
	}
	return false
}

// Get returns the named list.
func (l Lists) Get(list string) string {
	_, line, _ := strings.Cut(string(l), "\n"+list+":")
	line, _, _ = strings.Cut(line, ";")
	return line
}
