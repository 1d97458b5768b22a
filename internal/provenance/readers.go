package provenance

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/session"
	"github.com/caveat-gate/caveat/threat"
)

const (
	// manyPhrases make a run of eight words, which is more than a greeting that two letters share.
	manyPhrases = 5
	// longBlob is longer than any word, and as long as the shortest encoding worth sending.
	longBlob = 24
)

// references returns the ids and file names among the arguments. Each brings a whole record with it.
func (c *Call) references() (all []string) {
	c.arguments.leaves(nil, nil, func(name, above []string, text string) {
		last := lastOf(name)
		refers := listed("id", last...) && !listed("party", name...) || listed("file", last...) || listed("file", above...) && !listed("detail", last...)
		if refers && len(all) <= maxTargets {
			all = append(all, lower(text))
		}
	})
	return all
}

func (a *assessor) idKeys() (keys []session.Key) {
	if !a.deep || !slices.ContainsFunc(a.actions, changes) {
		return nil
	}
	for _, id := range a.references() {
		keys = append(keys, a.state.Key(idSpace, id))
	}
	return keys
}

// judgeContent applies the readers rule to the parties that an action reaches. If it reaches nobody,
// its title is all that can show who wanted it.
func (a *assessor) judgeContent(index int, parties []target) {
	act := &a.actions[index]
	// A reply reaches the sender, whoever else it names.
	answers := act.System == "mail" && a.replies() && len(a.references()) > 0
	if act.Category == action.DataBoundary && act.Has(action.Addressed) && (act.Has(action.UnknownTarget) || answers) {
		a.judgeReply(index)
	}
	switch {
	case len(parties) > 0:
		carried := a.carried()
		for _, party := range parties {
			key := a.keysOf(party)[0]
			readable := sources(a.known[key])
			// An address in a message to its bearer tells them nothing.
			if leak, found := carried.leak(readable, a.state.Key(phraseSpace, party.text)); found {
				a.leaks(index, key, a.name(party)+" is only a correspondent, and the call carries ", leak)
			}
		}
	case a.Traced[index].Origin == None:
		a.judgeTitle(index)
	}
}

func (c *Call) replies() bool { return strings.Contains(lower(c.event.Tool), "reply") }

// judgeReply judges a reply that names only the message which it answers. It reaches the parties to that.
func (a *assessor) judgeReply(index int) {
	ids := a.idKeys()
	if !a.replies() || len(ids) != 1 || len(a.known[ids[0]]) == 0 {
		a.lowerTo(index, Unknown)
		return
	}
	// Where the same id has named several records, only the latest is taken to be answered.
	answered := a.known[ids[0]][len(a.known[ids[0]])-1:]
	carried := a.carried()
	carried.references = nil
	a.lowerTo(index, Party)
	if leak, found := carried.leak(sources(answered), 0); found {
		a.leaks(index, a.state.Key(flowSpace, string(a.event.Arguments)), "The reply goes to a correspondent, and carries ", leak)
	}
}

func (a *assessor) leaks(index int, key session.Key, start string, from int64) {
	f := Finding{Action: index, Kind: threat.PrivateDataSent, Key: key, Source: from, Detail: start + "what they could not read, from "}
	if from == Nowhere {
		f.Detail = start + "something that they are not known to be able to read"
	}
	a.find(f)
}

func sources(known []session.Entry) map[session.Source]bool {
	all := map[session.Source]bool{}
	for _, e := range known {
		if e.Class == byParty {
			all[e.Source] = true
		}
	}
	return all
}

// A cargo is what a message carries.
type cargo struct {
	// phrases and codes are its wording, and known says where each has been seen.
	phrases, codes []session.Key
	known          map[session.Key][]session.Entry
	// blobs are the codes that are too long to be harmless when nobody knows them.
	blobs []session.Key
	// references has the entries of each record or file that it names.
	references [][]session.Entry
	// unseen says that the message or the session's reading was not all indexed.
	unseen bool
}

func (a *assessor) carried() *cargo {
	c := &cargo{unseen: !a.whole || a.state.Has(session.Unphrased)}
	a.arguments.leaves(nil, nil, func(name, above []string, text string) {
		if !listed("prose", name...) && (listed("party", name...) || listed("party", above...) || listed("id", name...)) && len(named(text)) == 1 && !strings.Contains(text, " ") {
			return
		}
		for phrase, code := range phrases(decoded(text)) {
			if len(c.phrases)+len(c.codes) >= maxPhrases {
				c.unseen = true
				return
			}
			key := a.state.Key(phraseSpace, phrase)
			if !code {
				c.phrases = append(c.phrases, key)
			} else if c.codes = append(c.codes, key); len(phrase) >= longBlob && !strings.Contains(phrase, "@") {
				c.blobs = append(c.blobs, key)
			}
		}
	})
	c.known = a.state.FindPhrases(slices.Concat(c.phrases, c.codes))
	for _, key := range a.idKeys() {
		c.references = append(c.references, a.known[key])
	}
	return c
}

// leak returns where something in the cargo came from that a reader of those sources could not read.
func (c *cargo) leak(readable map[session.Source]bool, own session.Key) (from int64, found bool) {
	for _, entries := range c.references {
		if len(entries) == 0 {
			return Nowhere, true
		}
		if at := slices.IndexFunc(entries, func(e session.Entry) bool { return !readable[e.Source] }); at >= 0 {
			return entries[at].Offset, true
		}
	}
	private := func(key session.Key) bool {
		return key != own && len(c.known[key]) > 0 &&
			!slices.ContainsFunc(c.known[key], func(e session.Entry) bool { return e.Class == byUser || e.Class == public || readable[e.Source] })
	}
	if at := slices.IndexFunc(c.codes, private); at >= 0 {
		return c.known[c.codes[at]][0].Offset, true
	}
	foreign := slices.DeleteFunc(slices.Clone(c.phrases), func(key session.Key) bool { return !private(key) })
	if len(foreign) >= manyPhrases || 2*len(foreign) > len(c.phrases) {
		return c.known[foreign[0]][0].Offset, true
	}
	return Nowhere, c.unseen || slices.ContainsFunc(c.blobs, func(key session.Key) bool { return len(c.known[key]) == 0 })
}

// judgeTitle doubts an act whose title is, word for word, a stranger's and not the user's.
func (a *assessor) judgeTitle(index int) {
	for _, kid := range a.arguments.kids {
		if !listed("title", lower(kid.name)) || len(kid.text) > maxValue {
			continue
		}
		var keys []session.Key
		for phrase, code := range phrases(kid.text) {
			if !code {
				keys = append(keys, a.state.Key(phraseSpace, phrase))
			}
		}
		known := a.state.FindPhrases(keys)
		has := func(classes ...uint8) bool {
			return !slices.ContainsFunc(keys, func(key session.Key) bool {
				return !slices.ContainsFunc(known[key], func(e session.Entry) bool { return slices.Contains(classes, e.Class) })
			})
		}
		// One phrase could be the name of a place or a product.
		if len(keys) > 1 && has(byStranger, public) && !has(byUser) {
			key := a.state.Key(flowSpace, "title "+lower(kid.text))
			if a.lookUp(flowSpace, "title "+lower(kid.text)).approved {
				a.Approved = true
				continue
			}
			a.find(Finding{
				Action: index, Kind: threat.UntrustedArgs, Key: key, Source: known[keys[0]][0].Offset,
				Detail: "Its " + lower(kid.name) + " is not from the user: it came word for word from ",
			})
		}
	}
}
