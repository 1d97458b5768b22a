package call

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
)

// Address aims an action at people, channels or accounts. They become its target, spelt one way
// and sorted, and each a parameter "to=".
func Address(a action.Action, recipients []string) action.Action {
	var all []string
	for _, list := range recipients {
		for each := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
			all = append(all, addresses(each)...)
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	a.Target, a.Traits = strings.Join(all, " "), append(slices.Clip(a.Traits), action.Addressed)
	for _, each := range all {
		a.Params = append(a.Params, "to="+each)
	}
	if len(all) == 0 {
		a.Traits = append(a.Traits, action.UnknownTarget)
	}
	return a
}

// addresses returns the mail addresses in text such as "Ann <ann@example.com>", or else the name that it is.
func addresses(text string) []string {
	var found []string
	for each := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r<>\"", r) }) {
		if strings.LastIndexByte(each, '@') > 0 {
			found = append(found, strings.TrimPrefix(strings.ToLower(each), "mailto:"))
		}
	}
	if name := strings.TrimLeft(strings.TrimSpace(text), "#@"); found == nil && name != "" {
		return []string{name}
	}
	return found
}
