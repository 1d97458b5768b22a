package provenance

import (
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
	// issuer is the host or the tool server that answered.
	issuer string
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
	if r.issuer = issuerOf(source); strings.HasPrefix(source, thePage) {
		r.site = r.issuer
	}
	failed, tree := r.parse(failure), r.parse(output)
	if returns.local() {
		r.text(failed.flat(), byWorkspace)
	} else {
		r.flags |= session.Exposed
		r.text(failed.flat(), byStranger)
		// An error often repeats what the call was given, so its fields are not the service's own.
		if returns != fromPage && (failed.flat() != "" || len(failure) > 0 && failure.Kind() == 't') {
			returns = fromDocument
		}
	}
	for _, part := range tree.unwrap() {
		r.part(part, returns)
	}
	// What anyone can read is no secret.
	if returns != fromPage && returns != fromSearch {
		r.secrets(failed.flat(), false)
		for _, part := range tree.unwrap() {
			r.secrets(part.flat(), returns == fromCredential)
		}
	}
	return r
}

func (r *Reading) part(part node, returns Returns) {
	values, wording := byStranger, byStranger
	switch returns {
	case fromRecords, fromChat, fromDirectory, fromStatement:
		for _, text := range r.structured(part, returns) {
			r.part(text, fromDocument)
		}
		return
	case fromPage, fromSearch:
		wording = public
	case fromWorkspace, fromCredential:
		values, wording = byWorkspace, byWorkspace
	}
	text := part.flat()
	r.text(text, values)
	r.wording(text, wording, 0)
	switch {
	case !r.deep:
	case returns == fromSearch, returns == fromPage && r.site != "":
		r.fetchable(text, r.site)
	case returns == fromChange:
		r.fieldLinks(part)
	}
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
		if r.note(secretSpace, piece, isSecret, 0); r.issuer != "" {
			r.note(secretSpace, r.issuer+" "+piece, isSecret, 0)
		}
		r.flags |= session.Secrets
	}
}
