package git

import (
	"path/filepath"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

const transferOptions = `--depth=, --shallow-since=, --shallow-exclude=, --filter=, --server-option=, -4 --ipv4, -6 --ipv6,
	--recurse-submodules?, --no-recurse-submodules, --no-tags, `

var (
	fetchGrammar = argv.Grammar{
		Options: transferOptions + signingOptions + `--exec --upload-pack=, --all, -f --force, -t --tags, -p --prune, --no-prune, -P --prune-tags,
			--dry-run, -j --jobs=, --deepen=, --unshallow, --refmap=, -u --update-head-ok, --set-upstream, -m --multiple, --atomic,
			-r --rebase?, --no-rebase, --ff, --no-ff, --ff-only, --squash, --autostash, --no-autostash, -s --strategy=, -X --strategy-option=,
			--allow-unrelated-histories, --no-commit, --no-verify, -h --heads, --branches, --refs, --symref, --exit-code, --get-url, --sort=`,
		Cosmetic: progressOptions + ", --stat, --no-stat", Ordered: "--ff --ff-only", Abbreviations: true,
	}
	cloneGrammar = argv.Grammar{
		Options: transferOptions + `-u --upload-pack=, -b --branch=, -o --origin=, -c --config=, -j --jobs=, --bare, --mirror, -n --no-checkout,
			-l --local, --no-local, -s --shared, --no-hardlinks, --recursive?, --template=, --reference=, --reference-if-able=, --dissociate,
			--single-branch, --no-single-branch, --shallow-submodules, --remote-submodules, --separate-git-dir=, --sparse, --bundle-uri=, --revision=`,
		Cosmetic: progressOptions, Abbreviations: true,
	}
	initGrammar = argv.Grammar{
		Options:  "-b --initial-branch=, --bare, --template=, --shared?, --separate-git-dir=, --object-format=, --ref-format=",
		Cosmetic: "-q --quiet", Abbreviations: true,
	}
)

func (g *run) fetch(args *argv.Args) {
	g.runTransports(args)
	g.Draws(word.Network)
	address, specs := verb(args.Operands)
	g.leakThrough(address)
	if g.name == "ls-remote" || dryRun(args) {
		g.look()
		return
	}
	g.edit()
	for _, spec := range specs {
		spec, forced := strings.CutPrefix(word.Unglob(spec), "+")
		_, local, _ := strings.Cut(spec, ":")
		if local != "" && !strings.HasPrefix(local, "refs/") {
			local = gitrepo.Heads + local
		}
		switch local = word.Glob(local); {
		case !strings.HasPrefix(local, gitrepo.Heads):
		case forced || args.Has("--force") || args.Has("--prune") && word.IsGlob(local):
			g.moveRef(local, word.Unknown)
		default:
			g.setRef(local, g.ref(local)+merged, fallible)
		}
	}
	if g.name == "pull" {
		g.bringIn(nil)
	}
}

// leakThrough judges an address whose host or path is made from a credential.
func (g *run) leakThrough(address string) {
	if url := gitrepo.ParseURL(address); word.From(url.Host+url.Path, word.Secret) ||
		word.From(address, word.Secret) && g.StandingAt(url.Host) == call.Foreign {
		g.Do(action.Action{
			Category: action.DataBoundary, System: system, Operation: "send", Target: gitrepo.NormalizeURL(address),
			Traits: []action.Trait{action.Credential}, Summary: "puts a credential in the address that git contacts",
		})
	}
}

func (g *run) clone(args *argv.Args) {
	g.edit()
	g.runTransports(args)
	address, rest := verb(args.Operands)
	if address == "" {
		return
	}
	g.leakThrough(address)
	for _, dir := range args.Values("--template") {
		g.runsFrom(dir)
	}
	url := gitrepo.ParseURL(address)
	dir := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(url.Path, "/.git")), ".git")
	if args.Has("--bare", "--mirror") {
		dir += ".git"
	}
	dir = operand(rest, 0, dir)
	content := word.Network
	if url.Scheme == "file" && !word.Vague(address) {
		address, content = g.Resolve(g.Path(url.Path)), word.Data
	}
	files.MakeDir(g.Call, dir, content)
	root := g.Resolve(g.Path(dir))
	if g.Facts.Lstat(root+"/.git") != nil {
		return // git refuses
	}
	g.enter(root, "")
	g.settle(root, branchFact, operand(args.Values("--branch"), 0, word.Unknown))
	remote := operand(args.Values("--origin"), 0, "origin")
	g.set(g.place().store, "remote."+remote+".url", address)
	if args.Has("--mirror") {
		g.set(g.place().store, "remote."+remote+".mirror", "true")
	}
	for _, text := range args.Values("--config") {
		setting := parseOverride(text)
		g.set(g.place().store, setting.Key, setting.Value)
		g.runHelper(helperIn(setting))
	}
}

func (g *run) initialise(args *argv.Args) {
	g.edit()
	for _, dir := range args.Values("--template") {
		g.runsFrom(dir)
	}
	root := g.Resolve(g.Path(operand(args.Operands, 0, ".")))
	if len(args.Operands) > 0 {
		files.MakeDir(g.Call, args.Operands[0], "")
	}
	if g.Facts.Lstat(root+"/.git") != nil || g.Facts.Lstat(root+"/HEAD") != nil {
		return // it changes nothing in a repository that is already there
	}
	// Unless the call surely runs, a later one could find the repository around this directory.
	if g.Sure || g.discover(root).repo == nil {
		g.enter(root, "")
		g.settle(root, branchFact, operand(args.Values("--initial-branch"), 0, word.Unknown))
	}
}
