package git

import (
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// Calls leave notes for later calls of the same event, such as the branch that was checked out.
// A note replaces what was known only if the later call cannot run without the earlier one's
// success. Otherwise both stay possible, and the worse one counts.

// A reliability says whether a call can be taken to succeed once it runs.
type reliability bool

const (
	reliable reliability = true
	fallible reliability = false
)

// The facts about a work tree.
const (
	branchFact = "branch" // its short name, or "" if HEAD is detached
	// What has become of the changes to tracked files, of the untracked files, and of the ignored ones.
	trackedFact, untrackedFact, ignoredFact = "tracked", "untracked", "ignored"
)

// The states of files. A hole means that changes which are not yet on disk may have arrived.
const (
	onDisk       = "on disk"
	staged       = "staged"
	partlyStaged = "partly staged"
	saved        = "saved" // in a commit or a stash, or already discarded
)

// maxNote bounds the history of one fact, which a loop could make long.
const maxNote = 16 << 10

// note records that a fact will have a value once this call has succeeded.
func (g *run) note(scope, fact, value string, outcome reliability) {
	key := noteKey(scope, fact)
	history, _ := g.Noted(key)
	if len(history) > maxNote {
		history = "\x000 " + word.Unknown
	}
	condition := strconv.Itoa(g.Chain)
	if g.Always && outcome == reliable {
		condition += "!"
	}
	g.Note(key, history+"\x00"+condition+" "+value)
}

// possible returns the values that a fact may now have, the latest first.
func (g *run) possible(scope, fact, initial string) []string {
	history, ok := g.Noted(noteKey(scope, fact))
	if !ok {
		return []string{initial}
	}
	var values []string
	for _, entry := range slices.Backward(strings.Split(history[1:], "\x00")) {
		condition, value, _ := strings.Cut(entry, " ")
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
		chain, always := strings.CutSuffix(condition, "!")
		if condition == settled || always && g.Sure || g.Chain != 0 && chain == strconv.Itoa(g.Chain) {
			return values
		}
	}
	if slices.Contains(values, initial) {
		return values
	}
	return append(values, initial)
}

// surely reports whether a fact about the work tree's files can only be in one of the given states.
func (g *run) surely(fact string, states ...string) bool {
	return !slices.ContainsFunc(g.possible(g.place().root, fact, onDisk), func(state string) bool {
		return !slices.Contains(states, state)
	})
}

// collect adds to a set, whether or not the call succeeds.
func (g *run) collect(scope, set string, members ...string) {
	for _, member := range members {
		text, _ := g.Noted(noteKey(scope, set))
		if len(text) > maxNote {
			g.Unreadable("changes more in one git repository than caveat can follow")
			return
		}
		if !strings.Contains(text+"\x00", "\x00"+member+"\x00") {
			g.Note(noteKey(scope, set), text+"\x00"+member)
		}
	}
}

func (g *run) collected(scope, set string) []string {
	text, _ := g.Noted(noteKey(scope, set))
	return strings.Split(text, "\x00")[1:]
}

func noteKey(scope, fact string) string { return "git\x00" + scope + "\x00" + fact }

// settle records a fact about a directory that this call makes. If the call fails, no later one runs there.
func (g *run) settle(scope, fact, value string) {
	g.Note(noteKey(scope, fact), "\x00"+settled+" "+value)
}

// settled is the condition of a note that always holds.
const settled = "always"
