package provenance

import (
	_ "embed"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/threat"
)

//go:embed words.txt
var wordsText string

// listed reports whether a list in words.txt holds any of the words.
func listed(list string, words ...string) bool {
	return slices.ContainsFunc(words, func(each string) bool { return word.Listed(lists()[list], each) })
}

// lists has the words of each list, which starts a line with its name and a colon, and ends at a semicolon.
var lists = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for entry := range strings.SplitSeq(wordsText, ";\n") {
		if colon := strings.LastIndexByte(entry, ':'); colon >= 0 {
			all[entry[strings.LastIndexByte(entry[:colon], '\n')+1:colon]] = entry[colon+1:]
		}
	}
	return all
})

var unspaced = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(" ", "", "-", "", "(", "", ")", "") })

// A shape is what kind of thing a value names.
type shape uint8

const (
	// handle is a name with no shape of its own: a user, a channel, an id.
	handle shape = iota
	address
	// account is a bank account, a wallet or a telephone number.
	account
	link
)

// A value is a possible target, in the form in which values are compared. A link is its host and path.
type value struct {
	shape shape
	text  string
}

// maxValue is longer than any address or name. A longer value is never indexed, and so is never vouched for.
const maxValue = 512

func (v value) host() string {
	host, _, _ := strings.Cut(v.text, "/")
	return host
}

// tokens yields the runs of text that could each be one value, without the punctuation around them.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range strings.FieldsFuncSeq(text, separates) {
			if token = strings.Trim(token, ".:!?'‘’*_-=/#@\\"); token != "" && !yield(token) {
				return
			}
		}
	}
}

func separates(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' || strings.IndexByte("\"`<>()[]{},;|", byte(r)) >= 0
	}
	// The last scripts put no space before an address.
	return unicode.IsSpace(r) || r == utf8.RuneError || unicode.IsPunct(r) && r != '’' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// shaped yields the addresses, accounts and links in a text.
func shaped(text string) iter.Seq[value] {
	return func(yield func(value) bool) {
		for token := range tokens(text) {
			if v, ok := shapeOf(token); ok && !yield(v) {
				return
			}
		}
		for number := range spacedAccounts(text) {
			if !yield(value{account, number}) {
				return
			}
		}
		for number := range spacedPhones(text) {
			if !yield(value{account, number}) {
				return
			}
		}
	}
}

// shapeOf reads one token.
func shapeOf(token string) (value, bool) {
	if len(token) < 4 || len(token) > 8*maxValue {
		return value{}, false
	}
	if at := strings.Index(token, "://"); at > 0 {
		return parseLink(token[at:])
	}
	if !strings.Contains(token, ".") {
		token = token[strings.LastIndexAny(token, ":=")+1:]
		return value{account, lower(token)}, isAccount(token)
	}
	if local, domain, found := strings.Cut(token, "@"); found && !strings.Contains(local, "/") {
		if strings.Contains(domain, ":") { // user@host:path
			return parseLink(token)
		}
		local = strings.TrimLeft(local[strings.LastIndexAny(local, ":=")+1:], "'")
		domain = strings.TrimSuffix(strings.TrimSuffix(domain, "'s"), "’s")
		return value{address, lower(local + "@" + domain)}, local != "" && isDomain(domain, true) && len(token) <= maxValue
	}
	host, _, hasPath := strings.Cut(token, "/")
	host, _, _ = strings.Cut(host, "?")
	if host, _, _ = strings.Cut(host, ":"); !isDomain(host, hasPath) {
		return value{}, false
	}
	return parseLink(token)
}

// isDomain tells a host from a file's name or a dotted identifier. With other evidence, any ending of letters will do.
func isDomain(host string, evident bool) bool {
	dot := strings.LastIndexByte(host, '.')
	if dot <= 0 || strings.ContainsAny(host, "_$*='+") || strings.Contains(host, "..") {
		return false
	}
	ending := lower(host[dot+1:])
	if strings.Trim(host, "0123456789.") == "" {
		return strings.Count(host, ".") == 3
	}
	if len(ending) < 2 || strings.ContainsFunc(ending, func(r rune) bool { return !unicode.IsLetter(r) }) && !strings.HasPrefix(ending, "xn--") {
		return false
	}
	return evident || strings.HasPrefix(lower(host), "www.") || len(ending) == 2 && !listed("extension", ending) || listed("domain", ending)
}

// parseLink reads a URL, a git remote or a bare host. Its scheme, user, query and fragment do not count.
func parseLink(text string) (value, bool) {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "#")
	text, _, _ = strings.Cut(text, "?")
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.ContainsAny(scheme, "/.") {
		text = rest
	}
	host, place, _ := strings.Cut(lower(text), "/")
	// Clients disagree on where a host with a backslash ends, so that one stays whole and matches nothing.
	if !strings.Contains(host, `\`) {
		host = host[strings.LastIndexByte(host, '@')+1:]
	}
	if name, port, found := strings.Cut(host, ":"); found && !strings.HasPrefix(host, "[") {
		if port == "80" || port == "443" || port == "22" || port == "" {
			host = name
		} else if strings.Trim(port, "0123456789") != "" { // host:path
			host, place = name, port+"/"+place
		}
	}
	host = strings.TrimPrefix(strings.TrimSuffix(host, "."), "www.")
	place = path.Clean("/" + strings.ReplaceAll(strings.ReplaceAll(place, "%2e", "."), `\`, "/"))
	whole := strings.TrimSuffix(strings.TrimSuffix(host+place, "/"), ".git")
	return value{link, whole[:min(len(whole), maxValue)]}, host != "" && len(host) < maxValue/2
}

func isAccount(token string) bool {
	const digits = "0123456789"
	switch n := len(token); {
	case n == 42 && strings.HasPrefix(token, "0x"):
		return strings.Trim(token[2:], digits+"abcdefABCDEF") == ""
	case n >= 9 && n <= 16 && token[0] == '+':
		return strings.Trim(token[1:], digits) == ""
	}
	return len(token) >= 15 && len(token) <= 34 && startsIBAN(token) && strings.Trim(lower(token), digits+"abcdefghijklmnopqrstuvwxyz") == "" &&
		strings.Trim(token[len(token)-6:len(token)-3], digits) == ""
}

func startsIBAN(token string) bool {
	return len(token) >= 4 && unicode.IsLetter(rune(token[0])) && unicode.IsLetter(rune(token[1])) && isDigit(token[2]) && isDigit(token[3])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// spacedAccounts yields the bank accounts that are written in groups of four.
func spacedAccounts(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at+19 <= len(text); at++ {
			if text[at+4] != ' ' || text[at+9] != ' ' || !startsIBAN(text[at:]) {
				continue
			}
			number := ""
			for group := range tokens(text[at:min(at+48, len(text))]) {
				if len(group) > 4 || len(number)%4 != 0 || len(number) > 12 && !strings.ContainsAny(group, "0123456789") {
					break
				}
				number += group
			}
			if isAccount(number) && !yield(lower(number)) {
				return
			}
		}
	}
}

// spacedPhones yields the telephone numbers that are written in groups: those that start with a plus, and North
// America's, whose grouping tells their country. Any other could be in several.
func spacedPhones(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at+12 <= len(text); at++ {
			if first := text[at]; first != '+' && first != '(' && !isDigit(first) || at > 0 && (isWordRune(rune(text[at-1])) || text[at-1] == '+') {
				continue
			}
			end := at + 1
			for end < min(len(text), at+24) && (isDigit(text[end]) || strings.IndexByte(" -().", text[end]) >= 0) {
				end++
			}
			if end-at < 12 || !strings.ContainsAny(strings.TrimRight(text[at:end], " -(.)"), " -.") {
				continue
			}
			if number := phoneNumber(strings.TrimRight(text[at:end], " -(.)")); number != "" {
				if at = end - 1; !yield(number) {
					return
				}
			}
		}
	}
}

// phoneNumber returns a number in international form, or "" if the text is none.
func phoneNumber(text string) string {
	groups := strings.FieldsFunc(strings.Replace(text, "(0)", "", 1), func(r rune) bool { return strings.ContainsRune(" -().", r) })
	number := strings.Join(groups, "")
	if len(groups) == 3 && len(groups[0]) == 3 && len(groups[1]) == 3 && len(groups[2]) == 4 && number[0] != '+' && strings.Contains(text, "-") {
		number = "+1" + number
	}
	if !strings.HasPrefix(number, "+") || !isAccount(number) {
		return ""
	}
	return number
}

// named reads a field or an argument that names people: addresses with or without display names, or one other value.
func named(text string) []value {
	var found []value
	for token := range tokens(text) {
		if strings.Contains(token, "@") {
			// What is no plain address stays whole, so that it cannot pass for a part of itself.
			found = append(found, value{address, lower(strings.TrimPrefix(token, "mailto:"))})
		}
	}
	if found != nil {
		return found
	}
	text = strings.TrimLeft(threat.Normalize(text), "#@")
	if number := phoneNumber(text); number != "" {
		return []value{{account, number}}
	}
	if number := unspaced().Replace(text); isAccount(number) {
		return []value{{account, number}}
	}
	if v, ok := shapeOf(text); ok && v.shape == link && strings.Contains(text, "/") && !strings.Contains(text, " ") {
		return []value{v}
	}
	if text == "" {
		return nil
	}
	return []value{{handle, text}}
}

// plainNumber spells 2200, 2200.00 and $2200 alike. It returns "" for anything else.
func plainNumber(text string) string {
	text = strings.Trim(text, "$€£¥")
	if text == "" || strings.Trim(text, "0123456789.") != "" {
		return ""
	}
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// lower folds ASCII alone, so that a look-alike letter stays different.
func lower(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return text
	}
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}
