// Package label says where a value came from and who may read it.
//
// A Label is one word, comparable with ==, and interned: its size and the cost
// of checking it do not depend on how many steps made the value. The zero Label
// is that of a literal in a plan, which is the user's own and public.
package label

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/go-json-experiment/json"
)

// maxSources bounds a label that covers a whole mailbox. Past it, authors are
// dropped; tools and trust are kept.
const maxSources = 64

// Source is one origin of a value other than the plan itself.
type Source struct {
	Tool    string `json:"tool"`
	Author  string `json:"author,omitempty"` // who wrote the data, where known
	Trusted bool   `json:"trusted,omitzero"`
}

// Label is a set of sources and a set of readers.
type Label struct{ handle unique.Handle[content] }

// content holds both sets packed into strings, so that it can be interned.
type content struct {
	sources, readers   string
	untrusted, private bool
}

// parts is a label unpacked, and its JSON form.
type parts struct {
	Sources []Source `json:"sources,omitempty"`
	Private bool     `json:"private,omitzero"`
	Readers []string `json:"readers,omitempty"`
}

// From returns the public label with these sources.
func From(sources ...Source) Label { return parts{Sources: slices.Clone(sources)}.intern() }

// Untrusted returns the public label of a tool's output that anyone may have written.
func Untrusted(tool string) Label { return From(Source{Tool: tool}) }

// Only returns the trusted label that these readers and the user may read. With
// no readers it is for the user alone. Names are compared exactly.
func Only(readers ...string) Label {
	return parts{Private: true, Readers: slices.Clone(readers)}.intern()
}

// Join returns the label of a value made from both: the union of their sources
// and the intersection of their readers.
func (l Label) Join(other Label) Label {
	if l == other || other.IsZero() {
		return l
	}
	if l.IsZero() {
		return other
	}
	a, b := l.parts(), other.parts()
	a.Sources = append(a.Sources, b.Sources...)
	switch {
	case !a.Private:
		a.Private, a.Readers = b.Private, b.Readers
	case b.Private:
		a.Readers = slices.DeleteFunc(a.Readers, func(r string) bool { return !b.admits(r) })
	}
	return a.intern()
}

// IsZero reports whether the value came from the plan alone.
func (l Label) IsZero() bool { return l == Label{} }

// Trusted reports whether every source is trusted.
func (l Label) Trusted() bool { return !l.content().untrusted }

// Public reports whether anyone may read the value.
func (l Label) Public() bool { return !l.content().private }

// CanRead reports whether all of these people may read the value.
func (l Label) CanRead(who ...string) bool {
	p := l.parts()
	return !slices.ContainsFunc(who, func(r string) bool { return !p.admits(r) })
}

// Sources returns the sources in order.
func (l Label) Sources() []Source { return l.parts().Sources }

// Readers returns, in order, who besides the user may read a value that is not Public.
func (l Label) Readers() []string { return l.parts().Readers }

// String describes the label for a person. Authors and readers come from tool
// output, so the text must not be shown to a planner.
func (l Label) String() string {
	p := l.parts()
	text := "trusted"
	if !l.Trusted() {
		var tools []string
		for _, s := range p.Sources {
			if !s.Trusted {
				tools = append(tools, s.Tool)
			}
		}
		text = "untrusted (" + strings.Join(slices.Compact(tools), ", ") + ")"
	}
	if !p.Private {
		return text + ", public"
	}
	return text + ", readable by " + strings.Join(append([]string{"the user"}, p.Readers...), ", ")
}

// MarshalJSON lets a label be stored beside its value.
func (l Label) MarshalJSON() ([]byte, error) { return json.Marshal(l.parts()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (l *Label) UnmarshalJSON(data []byte) error {
	var p parts
	if err := json.Unmarshal(data, &p, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	p.Private = p.Private || len(p.Readers) > 0
	*l = p.intern()
	return nil
}

func (p parts) admits(reader string) bool {
	_, found := slices.BinarySearch(p.Readers, reader)
	return found || !p.Private
}

func (l Label) content() content {
	if l.IsZero() {
		return content{}
	}
	return l.handle.Value()
}

func (l Label) parts() parts {
	c := l.content()
	p := parts{Private: c.private, Readers: unpack(c.readers)}
	for s := range slices.Chunk(unpack(c.sources), 3) {
		p.Sources = append(p.Sources, Source{Tool: s[0], Author: s[1], Trusted: s[2] == "true"})
	}
	return p
}

func (p parts) intern() Label {
	sources := sorted(p.Sources)
	if len(sources) > maxSources {
		for i := range sources {
			sources[i].Author = ""
		}
		sources = sorted(sources)
	}
	c := content{private: p.Private}
	var words []string
	for _, s := range sources {
		words = append(words, s.Tool, s.Author, strconv.FormatBool(s.Trusted))
		c.untrusted = c.untrusted || !s.Trusted
	}
	slices.Sort(p.Readers)
	c.sources, c.readers = pack(words), pack(slices.Compact(p.Readers))
	if c == (content{}) {
		return Label{}
	}
	return Label{unique.Make(c)}
}

func sorted(sources []Source) []Source {
	slices.SortFunc(sources, func(a, b Source) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Author, b.Author),
			cmp.Compare(strconv.FormatBool(a.Trusted), strconv.FormatBool(b.Trusted)))
	})
	return slices.Compact(sources)
}

// pack puts each word after its length, since a word may hold any separator.
func pack(words []string) string {
	var b []byte
	for _, w := range words {
		b = append(append(strconv.AppendInt(b, int64(len(w)), 10), ':'), w...)
	}
	return string(b)
}

func unpack(packed string) []string {
	var words []string
	for packed != "" {
		size, rest, _ := strings.Cut(packed, ":")
		n, _ := strconv.Atoi(size)
		words, packed = append(words, rest[:n]), rest[n:]
	}
	return words
}
