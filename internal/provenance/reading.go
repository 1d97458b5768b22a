package provenance

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/session"
)

// The bounds on what one prompt or result adds. What lies past one is not indexed, and so is never vouched for.
const (
	maxText    = 1 << 20
	maxValues  = 16 << 10
	maxPhrases = 32 << 10
	// maxPromptWords is how much of a prompt can name a person or a channel. Addresses and links count throughout.
	maxPromptWords = 16 << 10
)

// A Reading is what a prompt or a result adds to its session. Making one takes no lock.
type Reading struct {
	// keyed digests for the session, and stores nothing.
	keyed *session.State
	// deep says that phrases are kept.
	deep bool
	room session.Room
	// values are known once in each class. A party is noted for each of its records, since it can read them.
	values, parties, phrases []session.Entry
	seen                     map[session.Entry]bool
	flags                    session.Flag
	records                  uint16
	// site is the host of a page, and owners the addresses in it that bear the site's name.
	site   string
	owners []string
}

func newReading(keyed *session.State, deep bool, room session.Room) *Reading {
	return &Reading{keyed: keyed, deep: deep, room: room, seen: map[session.Entry]bool{}}
}

// AddTo stores the reading, as coming from the receipt at an offset.
func (r *Reading) AddTo(s *session.State, at int64) {
	stamped := func(all []session.Entry) []session.Entry {
		all = slices.Clone(all)
		for i := range all {
			all[i].Offset = at
		}
		return all
	}
	s.AddNew(r.room, stamped(r.values))
	s.Add(r.room, stamped(r.parties)...)
	if len(r.owners) == 1 {
		if site := s.Key(hostSpace, r.site); standingOf(s.Find([]session.Key{site})[site]).origin == User {
			s.Add(r.room, entries([]session.Key{s.Key(ownerSpace, r.owners[0])}, byRecord, at)...)
		}
	}
	s.AddPhrases(stamped(r.phrases))
	s.Set(r.flags)
}

func (r *Reading) note(space byte, text string, class uint8, record uint16) {
	list, most, short := &r.values, maxValues, session.Partial
	switch {
	case space == phraseSpace:
		list, most, short = &r.phrases, maxPhrases, session.Unphrased
	case class == byParty && space != hostSpace:
		list = &r.parties
	default:
		record = 0
	}
	if len(*list) >= most {
		r.flags |= short
		return
	}
	entry := session.Entry{Key: r.keyed.Key(space, text), Class: class, Source: session.Source{Record: record}}
	if len(text) <= maxValue && !r.seen[entry] {
		r.seen[entry], *list = true, append(*list, entry)
	}
}

func (r *Reading) value(v value, class uint8, record uint16) {
	r.note(valueSpace, v.text, class, record)
	if v.shape == link {
		r.note(hostSpace, v.host(), class, record)
	}
}

// text notes the values in free text.
func (r *Reading) text(text string, class uint8) {
	for v := range shaped(text) {
		r.value(v, class, 0)
		if name, _, _ := strings.Cut(v.text, "@"); r.site != "" && v.shape == address && len(r.owners) < 2 &&
			slices.Contains(word.Parts(r.site), name) && !slices.Contains(r.owners, v.text) {
			r.owners = append(r.owners, v.text)
		}
	}
}

// wording notes the phrases of a text, for the readers rule.
func (r *Reading) wording(text string, class uint8, record uint16) {
	if !r.deep {
		r.flags |= session.Unphrased
		return
	}
	for phrase := range phrases(text) {
		if r.note(phraseSpace, phrase, class, record); r.flags&session.Unphrased != 0 {
			return
		}
	}
}

func (r *Reading) bounded(text string) string {
	if len(text) <= maxText {
		return text
	}
	r.flags |= session.Partial | session.Unphrased
	// Cut within a value, its start would pass for the whole.
	return text[:max(strings.LastIndexAny(text[:maxText], " \t\n"), 0)]
}

// ReadPrompt reads what the user asked. A prompt that a model wrote vouches for nothing, and is not read.
func ReadPrompt(keyed *session.State, text string, deep bool) *Reading {
	r := newReading(keyed, deep, session.ForPrompts)
	text = r.bounded(text)
	r.text(text, byUser)
	last, count := "", 0
	for token := range tokens(text) {
		if count++; count > maxPromptWords/2 {
			break
		}
		// People leave out the space after a full stop.
		if dot := strings.LastIndexByte(token, '.'); dot > 0 && startsSentence(token[dot-1:]) {
			r.text(token[:dot], byUser)
		}
		// A name of several words is the user's if each pair of them is.
		token = strings.TrimSuffix(strings.TrimSuffix(lower(token), "'s"), "’s")
		r.note(valueSpace, token, byUser, 0)
		r.note(valueSpace, last+" "+token, byUser, 0)
		if number := plainNumber(token); number != "" {
			r.note(valueSpace, number, byUser, 0)
		}
		last = token
	}
	if deep {
		r.wording(text, byUser, 0)
	}
	return r
}

// startsSentence reports whether text is a small letter, a full stop and a word with a capital.
func startsSentence(text string) bool {
	return len(text) > 3 && unicode.IsLower(rune(text[0])) && unicode.IsUpper(rune(text[2])) && lower(text[3:]) == text[3:]
}

// ReadResult reads a call's output or error. returns and source are what the [Assessment] said of the call.
func ReadResult(keyed *session.State, returns Returns, source string, output, failure jsontext.Value, deep bool) *Reading {
	r := newReading(keyed, deep, session.ForResults)
	if place, found := strings.CutPrefix(source, thePage); found {
		page, _ := parseLink(place)
		r.site = page.host()
	}
	if !returns.local() {
		r.flags |= session.Exposed
	}
	// An error often repeats what the call was given.
	if text := r.parse(failure); returns.local() {
		r.text(text.flat(), byWorkspace)
	} else {
		r.text(text.flat(), byStranger)
	}
	tree := r.parse(output)
	for _, part := range tree.unwrap() {
		switch returns {
		case fromRecords, fromChat, fromDirectory:
			r.structured(part, returns)
		case fromPage:
			r.text(part.flat(), byStranger)
			r.wording(part.flat(), public, 0)
		case fromWorkspace, fromCredential:
			text := part.flat()
			r.text(text, byWorkspace)
			r.wording(text, byWorkspace, 0)
			r.secrets(text, returns == fromCredential)
		default:
			r.text(part.flat(), byStranger)
			r.wording(part.flat(), byStranger, 0)
		}
	}
	if returns == fromDocument || returns == fromRecords {
		r.secrets(tree.flat(), false)
	}
	return r
}

// parse reads JSON as a tree or, if it is too long or too odd, its start as text.
func (r *Reading) parse(raw jsontext.Value) node {
	if len(raw) == 0 {
		return node{}
	}
	if len(raw) <= maxText {
		if tree, ok := parseJSON(raw); ok {
			return tree
		}
	}
	start := r.bounded(strings.NewReplacer(`\n`, "\n", `\t`, " ", `\r`, "", `\"`, `"`, `\/`, "/").Replace(string(raw[:min(len(raw), 2*maxText)])))
	r.flags |= session.Partial | session.Unphrased
	// The leading quote keeps it from being read as records.
	return node{text: `"` + start}
}

func (r *Reading) secrets(text string, credential bool) {
	for piece := range secretPieces(text, credential) {
		r.note(secretSpace, piece, isSecret, 0)
		r.flags |= session.Secrets
	}
}

// A scope is the record that a field belongs to.
type scope struct {
	returns Returns
	record  uint16
	// authored says that the record names its author, who chose what is in it.
	authored bool
	// byMember says that the author is a member of a chat system, whom its owners have admitted.
	byMember bool
}

func (r *Reading) structured(tree node, returns Returns) {
	if len(tree.kids) == 0 {
		if parsed, ok := parseRecords(tree.text); ok {
			tree = parsed
		} else {
			r.text(tree.text, byStranger)
			r.wording(tree.text, byStranger, 0)
			return
		}
	}
	r.walk(&tree, nil, nil, scope{returns: returns})
}

func (r *Reading) walk(n *node, name, above []string, in scope) {
	if parties := named(n.name); strings.Contains(n.name, "@") && len(parties) == 1 {
		r.field(name, above, n.name, in) // as in shared_with: {address: right}
		name, above = []string{"right"}, nil
	} else if n.name != "" {
		name, above = word.Parts(n.name), name
	}
	if n.isMap && n.name == "" && !in.authored && !listed("party", name...) {
		in = r.enter(n, in)
	}
	if n.text != "" {
		r.field(name, above, n.text, in)
	}
	for i := range n.kids {
		r.walk(&n.kids[i], name, above, in)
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
	trusted := in.returns == fromDirectory && !in.authored && !listed("author", above...)
	last := name[max(len(name)-1, 0):]
	short := len(text) <= maxValue && !strings.Contains(text, "\n")
	switch {
	case listed("prose", last...) || listed("prose", above...) && !listed("party", name...) && !listed("id", last...):
	case short && listed("id", last...) && !strings.Contains(text, "@"):
		r.note(idSpace, lower(text), byParty, in.record)
		if in.returns == fromDirectory {
			r.note(valueSpace, lower(text), byRecord, 0)
		}
	case listed("party", name...) && !listed("name", last...) || listed("author", name...) && !listed("name", last...):
		// A payer chooses what a payment says, but not whom the user has paid.
		r.people(text, trusted, in.returns == fromDirectory && listed("payee", name...), in.record)
		if len(named(text)) == 1 && !strings.Contains(text, " ") {
			return
		}
	case short && listed("link", last...):
		if v, ok := parseLink(text); ok {
			r.value(v, byParty, in.record)
		}
	case short && trusted && (name == nil || listed("name", last...) || listed("party", name...)):
		// People choose their own names, so one that looks like an address is only text.
		if all := named(text); len(all) == 1 && (all[0].shape == handle && !strings.Contains(text, ".") || name == nil && all[0].shape == address && all[0].text == lower(text)) {
			r.value(all[0], byRecord, 0)
		}
	}
	for v := range shaped(text) {
		if r.value(v, byStranger, 0); v.shape == link && in.byMember {
			r.value(v, byParty, in.record)
		}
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
