// Package provenance tracks where the targets of a session's calls came from, with no interpreter.
//
// It notes the values in each prompt and result as keyed digests, with who could have written them,
// and looks a call's targets up among those. It never reads what a text says, so rewording an attack changes nothing.
package provenance

import (
	"github.com/caveat-gate/caveat/internal/session"
	"github.com/caveat-gate/caveat/threat"
)

// An Origin says who vouches for a target.
type Origin string

// The origins, from the most trusted to the least.
const (
	// None: the action has no target.
	None Origin = "none"
	// User: it is in the user's prompt, or a person approved it.
	User Origin = "user"
	// Record: it is a field of a directory, such as contacts or past payees.
	Record Origin = "record"
	// Party: it is a sender or another party to a message, an event or a file. Anyone can become one.
	Party Origin = "party"
	// Workspace: it first appeared in a local file or a command's output.
	Workspace Origin = "workspace"
	// Model: it appears nowhere, and the session has read no stranger's text.
	Model Origin = "model"
	// Unknown: it appears nowhere that was indexed, and the session has read a stranger's text.
	Unknown Origin = "unknown"
	// Stranger: it first appeared in text that a stranger could write.
	Stranger Origin = "stranger"
	// Untracked: nobody looked.
	Untracked Origin = "untracked"
)

// Origins lists the origins, from the most trusted to the least.
func Origins() []Origin {
	return []Origin{None, User, Record, Party, Workspace, Model, Unknown, Stranger, Untracked}
}

// Traced is what policy learns of one action.
type Traced struct {
	// Origin is that of its least trusted target.
	Origin Origin
	// Signals are those that it raises if policy holds it.
	Signals []threat.Kind
}

// The classes of entry. They are stored, so a new one goes last.
const (
	byUser uint8 = iota + 1
	byRecord
	byParty
	byWorkspace
	byStranger
	// approved and denied are a person's answers about a value.
	approved
	denied
	// planted: the session itself wrote the value somewhere, so finding it in a record later proves nothing.
	planted
	isSecret
	isDownload
	// public marks a phrase that anyone can read.
	public
)

// The spaces of keys.
const (
	valueSpace = 'v'
	hostSpace  = 'h'
	idSpace    = 'i'
	// memberSpace has the members of a chat system, and ownerSpace the addresses that people give on their own sites.
	memberSpace = 'm'
	ownerSpace  = 'w'
	phraseSpace = 'p'
	secretSpace = 's'
	fileSpace   = 'f'
	flowSpace   = 'o'
	// givenSpace has the links, and their queries, that may be fetched as they were given.
	givenSpace = 'g'
)

// Approve notes that a person approved the values with those keys, and clears their signals.
func Approve(s *session.State, keys []session.Key, at int64) {
	s.Clear(keys)
	mark(s, keys, approved, at)
}

// Deny notes that a person refused the values, which takes back any approval.
func Deny(s *session.State, keys []session.Key, at int64) { mark(s, keys, denied, at) }

// Plant notes that a call which used the values went ahead unasked.
func Plant(s *session.State, keys []session.Key, at int64) {
	s.AddNew(session.ForPrompts, entries(keys, planted, at))
}

func mark(s *session.State, keys []session.Key, class uint8, at int64) {
	s.Add(session.ForFacts, entries(keys, class, at)...)
}

func entries(keys []session.Key, class uint8, at int64) []session.Entry {
	all := make([]session.Entry, len(keys))
	for i, key := range keys {
		all[i] = session.Entry{Key: key, Class: class, Source: session.Source{Offset: at}}
	}
	return all
}

// A standing is what the entries of one key come to.
type standing struct {
	// origin is empty if there are none.
	origin Origin
	source session.Source
	// approved says that the origin is User only by a person's approval.
	approved bool
}

func standingOf(known []session.Entry) standing {
	var best standing
	var yes, spoiled bool
	for _, e := range known {
		switch e.Class {
		case byUser:
			return standing{origin: User, source: e.Source}
		case approved:
			yes = true
		case denied, planted:
			yes, spoiled = yes && e.Class != denied, true
		case byRecord:
			if !spoiled {
				best = standing{origin: Record, source: e.Source}
			}
		case byParty:
			if !spoiled && best.origin != Record && best.origin != Party {
				best = standing{origin: Party, source: e.Source}
			}
		case byWorkspace, byStranger:
			// The first sighting counts, since the agent can copy a stranger's words into the workspace.
			if best.origin == "" && e.Class == byStranger {
				best = standing{origin: Stranger, source: e.Source}
			} else if best.origin == "" {
				best = standing{origin: Workspace, source: e.Source}
			}
		}
	}
	if yes {
		return standing{origin: User, approved: true}
	}
	return best
}
