package git

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

var (
	pruneGrammar = argv.Grammar{
		Options: `--prune?, --no-prune, --expire=, -n, --dry-run, --aggressive, --auto, --force, --cruft, --no-cruft, --cruft-expiration=,
			--keep-largest-pack, -a, -A, -d, -f, -F, -l --local, -k --keep-unreachable, --unpack-unreachable=, --window=, --depth=`,
		Cosmetic: progressOptions, Abbreviations: true,
	}
	reflogGrammar = argv.Grammar{
		Options:  "--expire=, --expire-unreachable=, --all, --rewrite, --updateref, --stale-fix, --single-worktree, -n --dry-run",
		Cosmetic: "--verbose", Abbreviations: true,
	}
	filterBranchGrammar = argv.Grammar{
		Options: `--setup=, --env-filter=, --tree-filter=, --index-filter=, --parent-filter=, --msg-filter=, --commit-filter=,
			--tag-name-filter=, --subdirectory-filter=, --original=, --state-branch=, -d=, -f --force, --prune-empty`,
	}
)

// soon reports whether an expiry date spares less than git's own grace period of two weeks.
func soon(date string) bool {
	amount := strings.TrimLeft(date, "0123456789")
	digits := date[:len(date)-len(amount)]
	days := strings.Contains(amount, "day") && (len(digits) > 2 || len(digits) == 2 && digits >= "14")
	weeks := strings.Contains(amount, "week") && digits != "1"
	spares := days || weeks || strings.Contains(amount, "month") || strings.Contains(amount, "year")
	return date != "never" && date != "false" && (!spares || strings.Trim(digits, "0") == "")
}

// prune judges gc, prune and repack. Which objects are unreachable is known only from a walk of all history.
func (g *run) prune(args *argv.Args) {
	var dates []string
	switch g.name {
	case "gc":
		if dates = slices.DeleteFunc(args.Values("--prune"), func(date string) bool { return date == "" }); len(dates) == 0 {
			for _, setting := range g.eventSettings() {
				if strings.HasPrefix(setting.Key, "gc.") && strings.Contains(setting.Key, "expire") && setting.Value != "" {
					dates = append(dates, setting.Value)
				}
			}
		}
	case "prune":
		if args.Has("-n") || dryRun(args) {
			g.look()
			return
		}
		if dates = args.Values("--expire"); len(dates) == 0 {
			dates = []string{"now"}
		}
	default:
		dates = args.Values("--cruft-expiration", "--unpack-unreachable")
	}
	if g.scratchStore() || !slices.ContainsFunc(dates, soon) {
		g.edit()
		return
	}
	g.destroy("prune", g.place().store, "erases every dropped commit and stash in "+g.where()+", so that none can be recovered")
}

func (g *run) reflog(args *argv.Args) {
	sub, names := verb(args.Operands)
	dates := args.Values("--expire", "--expire-unreachable")
	switch {
	case !word.Listed("expire delete drop", sub):
		g.read(args)
		g.spell(append([]string{"?"}, g.args...)) // it takes the options of log
	case dryRun(args):
		g.look()
	case g.scratchStore() || sub == "expire" && !slices.ContainsFunc(dates, soon):
		g.edit()
	default:
		g.expireLogs(names, args.Has("--all"))
	}
}

// expireLogs judges emptying reflogs, which hold the stashes and the way back to dropped commits.
func (g *run) expireLogs(names []string, all bool) {
	const operation = "expire_reflog"
	if all || slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "stash") || !word.Known(name) }) {
		g.dropStashes(nil, "")
	}
	switch ids, err := g.onlyInLogs(); {
	case err != nil:
		g.doubt(operation, g.place().store, "erases the record of any dropped commits", err)
	case len(ids) > 0:
		g.destroy(operation, g.place().store, "erases the only record of "+count(len(ids), "dropped commit")+" in "+g.where())
	default:
		g.edit()
	}
}

func (g *run) onlyInLogs() ([]string, error) {
	refs, err := g.allRefs()
	if err != nil {
		return nil, err
	}
	if len(g.collected(g.place().store, "refs")) > 0 {
		return nil, errChangesFirst
	}
	repo := g.place().repo
	var logged, held []string
	for _, ref := range append(refs, gitrepo.Ref{Name: head, ID: repo.Ref(head)}) {
		if held = append(held, ref.ID); ref.Name != head && !strings.HasPrefix(ref.Name, gitrepo.Heads) {
			continue
		}
		ids, err := repo.Reflog(ref.Name)
		if logged = append(logged, ids...); err != nil {
			return nil, err
		}
	}
	return repo.Exclusive(logged, held)
}

func (g *run) filterBranch(args *argv.Args) {
	g.rewriteHistory()
	for _, option := range args.Options {
		if option.Name == "--setup" || strings.HasSuffix(option.Name, "-filter") && option.Name != "--subdirectory-filter" {
			child := g.child(nil, scratchFile)
			child.Stdin, child.Captured = word.Data, true
			g.Script(option.Value(), child)
		}
	}
}

func (g *run) filterRepo(*argv.Args) {
	if len(g.args) > 0 && word.Listed("--analyze --version", g.args[0]) || slices.Contains(g.args, "--dry-run") && !slices.Contains(g.args, "--") {
		g.look()
		return
	}
	g.rewriteHistory()
	if slices.ContainsFunc(g.args, func(arg string) bool { return strings.HasPrefix(arg, "--") && strings.Contains(arg, "-callback") }) {
		g.Opaque("it runs callbacks that are not read")
	}
	g.discardAll("")
}

func (g *run) rewriteHistory() {
	repo := g.place().repo
	if g.scratchStore() || repo != nil && !repo.Unpublished() && len(g.collected(g.place().store, "refs")) == 0 {
		g.edit()
	} else {
		g.destroy("rewrite_history", g.place().store, "rewrites the history of "+g.where()+", which may hold commits that no remote has")
	}
	g.bringIn(nil)
}
