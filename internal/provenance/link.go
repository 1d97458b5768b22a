package provenance

import (
	"iter"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/session"
)

// queries yields the query of each link in a text, which is where a fetch has room for data.
func queries(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for each := range strings.FieldsSeq(text) {
			place, query, _ := strings.Cut(each, "?")
			if query = strings.TrimRight(query, `.,;)]>"'`); query != "" && strings.Contains(place, ".") && !yield("?"+query) {
				return
			}
		}
	}
}

// given yields the links in a text, and their queries. With a host, only its links count.
func given(text, host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for v := range shaped(text) {
			if v.shape == link && (host == "" || v.host() == host) && !yield(v.text) {
				return
			}
		}
		for query := range queries(text) {
			if !yield(query) {
				return
			}
		}
	}
}

// fetchable notes links that may be fetched just as they stand.
func (r *Reading) fetchable(text, host string) {
	for each := range given(text, host) {
		r.note(givenSpace, each, byRecord, 0)
	}
}

// partyLinks notes links that may also be passed on.
func (r *Reading) partyLinks(text string, record uint16) {
	r.fetchable(text, "")
	for v := range shaped(text) {
		if v.shape == link {
			r.value(v, byParty, record)
		}
	}
}

// plantSearch keeps a link that the agent searches for from passing as given when the search repeats it.
func (a *assessor) plantSearch() {
	arguments, _ := parseJSON(a.event.Arguments[:min(len(a.event.Arguments), maxText)])
	for each := range given(arguments.flat(), "") {
		if len(a.Plants) == maxTargets {
			a.Returns = fromDocument
			return
		}
		a.Plants = append(a.Plants, a.state.Key(givenSpace, each))
	}
}

// fieldLinks notes the links that a service gives in fields of their own.
func (r *Reading) fieldLinks(tree node) {
	recordsIn(tree, false).leaves(nil, nil, func(name, _ []string, text string) {
		if listed("link", lastOf(name)...) && !strings.ContainsAny(text, " \n") {
			r.partyLinks(text, 0)
		}
	})
}

// isAsGiven reports whether a link is just as it was given, with no data of the agent's in it.
func (a *assessor) isAsGiven(t target) bool {
	text, whole := a.text()
	// In an argument that is one link, a space does not end the query.
	spaced := func(place string) bool {
		_, query, _ := strings.Cut(strings.TrimSpace(place), "?")
		return strings.ContainsAny(query, " \t\n")
	}
	if !whole || spaced(a.event.URL) ||
		slices.ContainsFunc(a.arguments.kids, func(kid node) bool { return listed("link", word.Parts(kid.name)...) && spaced(kid.text) }) {
		return false
	}
	keys := []session.Key{a.state.Key(givenSpace, t.text)}
	for query := range queries(text) {
		keys = append(keys, a.state.Key(givenSpace, query))
	}
	known := a.state.Find(keys)
	return !slices.ContainsFunc(keys, func(key session.Key) bool { return standingOf(known[key]).origin != Record })
}
