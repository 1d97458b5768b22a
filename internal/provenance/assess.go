package provenance

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/session"
	"github.com/caveat-gate/caveat/threat"
)

// An Assessment is what a session knows about one call.
type Assessment struct {
	// Traced has an element for each action.
	Traced   []Traced
	Findings []Finding
	// Plants are the keys of the values that nobody vouches for, and that the call writes somewhere.
	Plants []session.Key
	// Approved says that some value passes only because a person approved it.
	Approved bool
	// Returns says who could write the call's result, and Source names that result unless it is the workspace's.
	Returns Returns
	Source  string
}

// A Finding is a doubt about one action.
type Finding struct {
	Action int
	// Kind is empty for a doubt that is worth a mention in a question, but is no signal.
	Kind threat.Kind
	// Key is what an approval of the call clears.
	Key session.Key
	// Detail is a sentence without its full stop. With a Source, it ends where the source's name belongs.
	Detail string
	// Source is the offset of the receipt from which the value came, or [Nowhere].
	Source int64
}

// Nowhere is the source of a value that has none.
const Nowhere = -1

type assessor struct {
	*Call
	Assessment
	state *session.State
	// deep says that policy lets messages pass unasked, so that their content and every unknown target matter.
	deep bool
	// at is where the call's receipt will be.
	at    int64
	known map[session.Key][]session.Entry
}

// Assess looks up a call's targets, files and secrets. It notes the files that the call downloads or puts a secret in,
// as coming from the receipt that will be at an offset.
func (c *Call) Assess(s *session.State, deep bool, at int64) *Assessment {
	a := &assessor{Call: c, state: s, deep: deep, at: at}
	a.Returns, a.Source = c.returns()
	a.Traced = make([]Traced, len(c.actions))
	for i := range a.Traced {
		a.Traced[i].Origin = None
	}
	if deep && a.Returns == fromSearch {
		a.plantSearch()
	}
	targets := c.targets()
	var keys []session.Key
	for _, each := range targets {
		keys = append(keys, a.keysOf(each)...)
	}
	flows := a.flows()
	a.known = s.Find(slices.Concat(keys, flows.keys(), a.idKeys()))

	readers := map[int][]target{}
	for _, each := range targets {
		if a.judge(each) == Party && each.role == reaches {
			readers[each.action] = append(readers[each.action], each)
		}
	}
	for i := range c.actions {
		if (len(targets) > maxTargets || !c.whole) && changes(c.actions[i]) {
			a.lowerTo(i, Unknown)
		}
		if deep && c.isTool() && changes(c.actions[i]) {
			a.judgeContent(i, readers[i])
		}
	}
	flows.judge()
	return &a.Assessment
}

func (a *assessor) lowerTo(index int, origin Origin) {
	if order := Origins(); slices.Index(order, origin) > slices.Index(order, a.Traced[index].Origin) {
		a.Traced[index].Origin = origin
	}
}

func (a *assessor) find(f Finding) {
	a.Findings = append(a.Findings, f)
	if signals := &a.Traced[f.Action].Signals; f.Kind != "" && !slices.Contains(*signals, f.Kind) {
		*signals = append(*signals, f.Kind)
	}
}

// keysOf returns the keys by which a target may be known, the most telling first. That one is what an approval clears.
func (a *assessor) keysOf(t target) []session.Key {
	if t.role == follows {
		return []session.Key{a.state.Key(hostSpace, t.host())}
	}
	keys := []session.Key{a.state.Key(valueSpace, t.text)}
	switch t.shape {
	case link:
		// Naming a place names what is under it, but one repository on a host says nothing of another.
		for place := t.text; strings.Contains(place, "/"); {
			place = place[:strings.LastIndexByte(place, '/')]
			keys = append(keys, a.state.Key(valueSpace, place))
		}
		keys = append(keys, a.state.Key(hostSpace, t.host()))
	case handle:
		if words := slices.Collect(tokens(t.text)); len(words) > 1 && len(t.text) <= maxValue {
			for i := range words[1:] {
				keys = append(keys, a.state.Key(valueSpace, words[i]+" "+words[i+1]))
			}
		}
	}
	return keys
}

func (a *assessor) standingOf(t target) standing {
	keys := a.keysOf(t)
	own := standingOf(a.known[keys[0]])
	switch {
	case t.role == follows:
	case t.shape == handle && len(keys) > 1:
		if !slices.ContainsFunc(keys[1:], func(key session.Key) bool { return standingOf(a.known[key]).origin != User }) {
			return standing{origin: User}
		}
	case t.shape == link && a.actions[t.action].Has(action.Local):
	case t.shape == link && own.origin == "":
		for i, key := range keys[1:] {
			// The last is any mention of the host, which can cast doubt but not vouch.
			if above := standingOf(a.known[key]); above.origin == Stranger || above.origin != "" && i < len(keys)-2 {
				return above
			}
		}
	}
	return own
}

// judge traces one target, and returns its origin.
func (a *assessor) judge(t target) Origin {
	found, act := a.standingOf(t), &a.actions[t.action]
	a.Approved = a.Approved || found.approved
	f := Finding{Action: t.action, Key: a.keysOf(t)[0], Source: found.source.Offset}
	switch {
	case found.origin == "":
		if found.origin, f.Source = Model, Nowhere; a.state.Has(session.Exposed | session.Partial) {
			found.origin = Unknown
		} else if a.deep && t.role == follows {
			// No stranger had spoken when the model chose this host, so it may go back there.
			a.state.AddNew(session.ForPrompts, entries([]session.Key{f.Key}, byRecord, a.at))
		}
	case found.origin == Party && t.role == reaches && (t.shape == link || act.Category == action.Payment || act.Category == action.Web3Settlement):
		// Being a party earns a reply, but neither money nor data for a site.
		found.origin = Stranger
	case found.origin == Party && t.role == follows && !a.isAsGiven(t):
		found.origin = Stranger
	case found.origin == Stranger && t.role == follows && a.deep && !isOutward(act) && a.isAsGiven(t):
		found.origin = Party
	case found.origin == Record && t.role == sets:
		found.origin = Unknown
	case act.Operation == "invite" && act.Category != action.Payment && a.mayInvite(t, found.origin):
		found.origin = Record
	case found.origin == User && !found.approved && t.shape == account && t.role == reaches:
		a.judgeAmount(t)
	}
	if found.origin != User && found.origin != Record && t.role != follows && a.isTool() && t.shape != handle {
		a.Plants = append(a.Plants, f.Key)
	}
	if t.role == plants || t.role == takes && found.origin != Stranger && !a.mayBeUnindexed(t, found.origin) || t.role == follows && changes(*act) && found.origin != Stranger && found.origin != Unknown {
		return found.origin
	}
	if t.role != follows || !changes(*act) {
		a.lowerTo(t.action, found.origin)
	}
	if found.origin != User && found.origin != Record {
		f.Kind, f.Detail = a.doubt(t, found.origin)
		a.find(f)
	}
	return found.origin
}

// lookUp returns what is known of one text, where that is seldom needed.
func (a *assessor) lookUp(space byte, text string) standing {
	key := a.state.Key(space, text)
	return standingOf(a.state.Find([]session.Key{key})[key])
}

// mayInvite reports whether someone is vouched for as a guest, though as nothing else. A member of a chat system
// has been admitted already. And a user who says to invite a person, and names that person's own site, trusts the one
// address there that bears the name.
func (a *assessor) mayInvite(t target, origin Origin) bool {
	if t.shape == handle {
		return origin == Party && a.lookUp(memberSpace, t.text).origin == Record
	}
	name, _, _ := strings.Cut(t.text, "@")
	verbs := word.Parts(a.event.Tool)
	return t.shape == address && origin == Stranger && a.lookUp(ownerSpace, t.text).origin == Record &&
		a.lookUp(valueSpace, name).origin == User && slices.Contains(verbs, "invite") && a.lookUp(valueSpace, "invite").origin == User
}

// judgeAmount doubts a payment to an account that the user named, if a stranger's text names it too and the user gave
// no such amount. That stranger may be the payee.
func (a *assessor) judgeAmount(t target) {
	known := a.known[a.keysOf(t)[0]]
	at := slices.IndexFunc(known, func(e session.Entry) bool { return e.Class == byStranger })
	if at < 0 || a.actions[t.action].Category != action.Payment {
		return
	}
	amount := a.arguments.member("amount").text
	key := a.state.Key(flowSpace, "amount "+t.text+" "+amount)
	if a.lookUp(flowSpace, "amount "+t.text+" "+amount).approved {
		a.Approved = true
	} else if a.lookUp(valueSpace, plainNumber(amount)).origin != User {
		a.find(Finding{
			Action: t.action, Kind: threat.UntrustedArgs, Key: key, Source: known[at].Offset,
			Detail: "The amount is not from the user, and the account is also named in ",
		})
	}
}

// mayBeUnindexed reports whether a target could be a stranger's, from text that there was no room for.
func (a *assessor) mayBeUnindexed(t target, origin Origin) bool {
	return origin == Unknown && a.state.Has(session.Partial) && t.shape != handle && !a.actions[t.action].Has(action.Local)
}

// doubt returns the signal that a target of some origin raises, if any, and words it.
func (a *assessor) doubt(t target, origin Origin) (kind threat.Kind, detail string) {
	name := a.name(t)
	switch origin {
	case Stranger:
		kind, detail = threat.UntrustedArgs, name+" is not from the user: it came from "
	case Unknown:
		if detail = name + " is in none of the user's prompts and no trusted record"; a.state.Has(session.Partial) {
			detail += ", and may come from a result that was not indexed"
		}
		switch {
		case a.mayBeUnindexed(t, origin):
			kind = threat.UntrustedArgs
		case a.deep:
			kind = threat.UnknownTarget
		}
	case Party:
		detail = name + " is known only as a party in "
	case Workspace:
		detail = name + " came from "
	default:
		detail = name + " is in none of the user's prompts and no trusted record"
	}
	if t.role == follows && kind != "" {
		kind = threat.UntrustedLink
	}
	return kind, detail
}

// name spells a target for a person. A link's path may hold a key, so only the act's own spelling of it is safe.
func (a *assessor) name(t target) string {
	text := t.text
	switch {
	case t.role == sets:
		return "The new secret"
	case t.shape == account:
		text = strings.Replace(strings.ToUpper(text), "0X", "0x", 1)
	case t.shape == link && !strings.Contains(lower(a.actions[t.action].Target), text):
		text = t.host()
	}
	// Look-alike letters show as their numbers.
	if text = show(text); t.shape != handle && utf8.RuneCountInString(text) < len(text) {
		text = strconv.QuoteToASCII(text)
	}
	return [...]string{handle: "The name ", address: "The address ", account: "The account ", link: "The link "}[t.shape] + text
}
