package git

import (
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

var stashGrammar = argv.Grammar{
	Options: pathspecOptions + `-m --message=, -u --include-untracked, --no-include-untracked, -a --all, --no-all, -k --keep-index,
		--no-keep-index, -S --staged, -p --patch, --index, --stat, --name-only, --oneline, -n=`,
	Cosmetic: "-q --quiet", Abbreviations: true,
}

// The facts about the stash.
const (
	pushedFact  = "stash pushed"  // saved once this event has added an entry
	appliedFact = "stash applied" // the entry whose changes are back in the work tree
)

func (g *run) stash(args *argv.Args) {
	sub, rest := verb(args.Operands)
	if args.Dashes == 0 {
		sub, rest = "push", args.Operands
	}
	entry := strings.TrimSuffix(operand(rest, 0, "0"), "}")
	entry = strings.TrimPrefix(strings.TrimPrefix(entry, "refs/"), "stash@{")
	root := g.place().root
	switch sub {
	case "list", "show":
		g.read(args)
	case "", "push", "save":
		if sub == "save" {
			rest = nil // its operands are the message
		}
		g.pushStash(args, g.pathspec(args, rest))
	case "pop", "apply", "branch":
		g.edit()
		g.note(root, trackedFact, word.Unknown, fallible)
		if !g.surely(untrackedFact, onDisk) {
			g.note(root, untrackedFact, onDisk, fallible)
			g.note(root, ignoredFact, onDisk, fallible)
		}
		if sub == "apply" {
			g.note(root, appliedFact, entry, fallible)
		}
		if sub == "branch" {
			g.note(root, branchFact, operand(rest, 0, word.Unknown), fallible)
		}
	case "drop":
		if g.surely(appliedFact, entry) && word.Known(entry) {
			g.edit()
		} else {
			g.dropStashes(args, entry)
		}
		g.note(root, appliedFact, onDisk, reliable)
	case "clear":
		g.dropStashes(args, "")
	default:
		if g.edit(); word.Vague(sub) {
			g.dropStashes(args, "")
		}
	}
}

func (g *run) pushStash(args *argv.Args, spec pathspec) {
	g.edit()
	root := g.place().root
	g.note(root, pushedFact, saved, reliable)
	if !spec.covers(root) || args.Has("--patch", "--staged") || !args.Understood() {
		return
	}
	g.note(root, trackedFact, saved, reliable)
	if args.On("--include-untracked") || args.On("--all") || g.surely(untrackedFact, staged) {
		g.note(root, untrackedFact, saved, reliable)
	}
	if args.On("--all") {
		g.note(root, ignoredFact, saved, reliable)
	}
}

// dropStashes judges dropping the entry with the given number or, for "", all of them.
func (g *run) dropStashes(args *argv.Args, entry string) {
	const operation = "drop_stash"
	target, phrase := g.place().store+"#"+gitrepo.Stash, "drops all stashed changes"
	if entry != "" {
		phrase = "drops the changes in stash@{" + word.Show(entry) + "}"
	}
	if _, err := strconv.Atoi(entry); err == nil && args.Understood() {
		g.spell(slices.Concat(args.CanonicalOptions(), []string{"--", "drop", entry}))
	}
	g.fromTop()
	ids, err := g.stashes(entry)
	switch {
	case g.scratchStore() || err == nil && len(ids) == 0:
		g.edit()
	case err != nil:
		g.doubt(operation, target, phrase, err)
	default:
		g.Bind("git stash", strings.Join(ids, " "))
		if entry == "" {
			phrase += " (" + count(len(ids), "set") + ")"
		}
		g.destroy(operation, target, phrase+" in "+g.where())
	}
}

func (g *run) stashes(entry string) ([]string, error) {
	repo := g.place().repo
	if repo == nil {
		return nil, errNoRepository
	}
	ids, err := repo.Stashes()
	if !g.surely(pushedFact, onDisk) {
		// The new entry holds what is now uncommitted, and the numbers have moved.
		return append(ids, word.Unknown), err
	}
	n, malformed := strconv.Atoi(entry)
	switch {
	case err != nil || malformed != nil || len(ids) == 0:
		return ids, err
	case n < 0 || n >= len(ids):
		return nil, errNotFound("that entry")
	}
	return ids[n : n+1], nil
}
