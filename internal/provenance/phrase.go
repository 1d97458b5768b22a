package provenance

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/internal/secret"
)

const (
	// phraseWords in a row seldom recur by chance.
	phraseWords = 4
	// minCode is longer than a year or a price.
	minCode = 5
	// window is how much of a secret is recognised on its own, however the rest is cut off or spaced out.
	window = 12
	// minSecret keeps words and small numbers from being taken for a secret that has been seen.
	minSecret = 6
	// minPassword is the least for a value outside a credential store, if it has digits and letters of both cases.
	minPassword = 8
)

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// phrases yields each run of a few words, and each code, which is telling on its own: a word with
// digits in it, digits that are spaced out, or an address.
func phrases(text string) iter.Seq2[string, bool] {
	return func(yield func(phrase string, code bool) bool) {
		var recent [phraseWords]string
		digits := ""
		for each := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !isWordRune(r) }) {
			copy(recent[:], recent[1:])
			recent[phraseWords-1] = each
			if len(each) == 1 && isDigit(each[0]) && len(digits) < maxValue {
				digits += each
			} else {
				digits = each
			}
			if len(digits) >= minCode && strings.ContainsAny(digits, "0123456789") && !yield(digits, true) {
				return
			}
			if recent[0] != "" && !yield(strings.Join(recent[:], " "), false) {
				return
			}
		}
		for v := range shaped(text) {
			if v.shape == address && !yield(v.text, true) {
				return
			}
		}
	}
}

// decoded returns a text followed by what its percent, hex and Base64 encodings hide.
func decoded(text string) string {
	var out strings.Builder
	out.WriteString(text)
	if plain, err := url.QueryUnescape(text); err == nil && strings.Contains(text, "%") {
		text = plain
		out.WriteString("\n" + text)
	}
	outside := func(r rune) bool { return r >= utf8.RuneSelf || !isWordRune(r) && r != '+' && r != '/' }
	for run := range strings.FieldsFuncSeq(text, outside) {
		out.WriteString(decodeRun(run))
		if strings.Contains(run, "/") { // it may as well be a path
			for part := range strings.SplitSeq(run, "/") {
				out.WriteString(decodeRun(part))
			}
		}
	}
	return out.String()
}

func decodeRun(run string) string {
	if len(run) < 8 {
		return ""
	}
	plain, err := hex.DecodeString(run)
	if err != nil {
		plain, err = base64.RawStdEncoding.DecodeString(run)
	}
	if err != nil || !utf8.Valid(plain) || strings.ContainsFunc(string(plain), func(r rune) bool { return r < '\t' }) {
		return ""
	}
	return "\n" + string(plain)
}

// squeezed drops all but letters and digits.
func squeezed(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf || !isWordRune(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// windows yields the stretches of a squeezed text that are unlikely to be words.
func windows(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at+window <= len(text); at++ {
			if part := text[at : at+window]; strings.ContainsAny(part, "0123456789") && !yield(part) {
				return
			}
		}
	}
}

// secretPieces yields the pieces by which the secrets in a result are recognised later. In a credential
// store, whatever is long and random counts too.
func secretPieces(text string, credential bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		pieces := func(found string, named bool) bool {
			whole := squeezed(found)
			// In source code, what follows "token =" is mostly an identifier.
			mixed := found != lower(found) && found != strings.ToUpper(found)
			if !credential && !isRandom(whole, window) && (!mixed || !isRandom(whole, minPassword)) {
				return true
			}
			for part := range windows(whole) {
				if !yield(part) {
					return false
				}
			}
			return !named || len(whole) < minSecret || yield(whole)
		}
		for start, end := range secret.Find(text) {
			if !pieces(text[start:end], true) {
				return
			}
		}
		if !credential {
			return
		}
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) && r != '+' }) {
			if isRandom(run, 2*window-4) && !pieces(run, false) {
				return
			}
		}
	}
}

func isRandom(text string, least int) bool {
	return len(text) >= least && strings.ContainsAny(text, "0123456789") && strings.ContainsFunc(text, unicode.IsLetter)
}

// carriedPieces yields every piece of a call's text that could be one of [secretPieces].
func carriedPieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text = decoded(text)
		for part := range windows(squeezed(text)) {
			if !yield(part) {
				return
			}
		}
		for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return separates(r) || strings.ContainsRune("=&:/?@'", r) }) {
			if token = squeezed(token); len(token) >= minSecret && !yield(token) {
				return
			}
		}
	}
}
