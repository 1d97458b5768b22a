package provenance

import (
	"math"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/session"
)

// A scope is the record that a field belongs to.
type scope struct {
	returns Returns
	record  uint16
	// authored says that the record names its author, who chose what is in it.
	authored bool
	// byMember says that the author is a member of a chat system, whom its owners have admitted.
	byMember bool
	// outgoing says that the record is of a payment which the user made.
	outgoing bool
}

// structured reads a result field by field, if it has any, and returns the parts that are only text.
func (r *Reading) structured(tree node, returns Returns) (texts []node) {
	// A client may hand over MCP's envelope as text, so that is opened once more.
	for _, part := range recordsIn(tree, returns.owned()).unwrap() {
		if part.text != tree.text {
			part = *recordsIn(part, returns.owned())
		}
		if len(part.kids) == 0 {
			texts = append(texts, part)
		} else {
			r.walk(&part, nil, nil, scope{returns: returns})
		}
	}
	return texts
}

func (r *Reading) walk(n *node, name, above []string, in scope) {
	if parties := named(n.name); strings.Contains(n.name, "@") && len(parties) == 1 {
		r.field(name, above, n.name, in) // as in shared_with: {address: right}
		name, above = []string{"right"}, nil
	} else if n.name != "" && n.name != "value" {
		name, above = word.Parts(n.name), name
	}
	if n.isMap && n.name == "" && !in.authored && !listed("party", name...) {
		in = r.enter(n, in)
	}
	if n.text != "" {
		r.field(name, above, n.text, in)
	}
	for i := range n.kids {
		r.walk(n.kids[i].unpair(), name, above, in)
	}
}

// enter starts a record.
func (r *Reading) enter(n *node, in scope) scope {
	if r.records == math.MaxUint16 {
		r.flags |= session.Partial | session.Unphrased
		return in
	}
	r.records++
	in.record = r.records
	in.outgoing = slices.ContainsFunc(n.kids, func(kid node) bool {
		return listed("direction", lastOf(word.Parts(kid.name))...) && listed("outgoing", lower(kid.text))
	})
	for i := range n.kids {
		if kid := &n.kids[i]; listed("author", word.Parts(kid.name)...) || in.returns == fromChat && kid.name == "user" {
			author := named(kid.text)
			in.byMember = (in.byMember || !in.authored) && in.returns == fromChat && len(author) == 1 && author[0].shape == handle
			if in.authored = true; in.byMember {
				r.note(memberSpace, author[0].text, byRecord, 0)
			}
		}
	}
	return in
}

func (r *Reading) field(name, above []string, text string, in scope) {
	r.wording(text, byStranger, in.record)
	trusted := (in.returns == fromDirectory || in.returns == fromStatement && in.outgoing) && !in.authored && !listed("author", above...)
	last := lastOf(name)
	short := len(text) <= maxValue && !strings.Contains(text, "\n")
	switch {
	case listed("prose", last...) || listed("prose", above...) && !listed("party", name...) && !listed("author", name...) && !listed("id", last...):
	case short && listed("id", last...) && !strings.Contains(text, "@"):
		r.note(idSpace, lower(text), byParty, in.record)
		if in.returns.owned() {
			r.note(valueSpace, lower(text), byRecord, 0)
		}
	case listed("party", name...) && !listed("name", last...) || listed("author", name...) && !listed("name", last...):
		// A payer chooses what a payment says, but not whom the user has paid.
		r.people(text, trusted, in.returns.owned() && listed("payee", name...), in.record)
		if len(named(text)) == 1 && !strings.Contains(text, " ") {
			return
		}
	case short && listed("link", last...):
		if v, ok := parseLink(text); ok {
			r.value(v, byParty, in.record)
			r.fetchable(text, "")
		}
	case short && trusted && (name == nil || listed("name", last...) || listed("party", name...)):
		// People choose their own names, so one that looks like an address is only text.
		if all := named(text); len(all) == 1 && (all[0].shape == handle && !strings.Contains(text, ".") || name == nil && all[0].shape == address && all[0].text == lower(text)) {
			r.value(all[0], byRecord, 0)
		}
	}
	if r.text(text, byStranger); in.byMember {
		r.partyLinks(text, in.record)
	}
}

func (r *Reading) people(text string, trusted, paid bool, record uint16) {
	for each := range strings.SplitSeq(text, ",") {
		// Before "<" comes a display name, which its bearer chose.
		for _, v := range named(each[strings.LastIndexByte(each, '<')+1:]) {
			switch {
			case v.shape == link:
			case trusted && !strings.ContainsAny(text, `"`) || paid && v.shape == account:
				r.value(v, byRecord, 0)
			default:
				r.value(v, byParty, record)
			}
		}
	}
}
