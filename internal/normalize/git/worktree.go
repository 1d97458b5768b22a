package git

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

var (
	worktreeGrammar = argv.Grammar{
		Options: `-f --force, -b=, -B=, -d --detach, --orphan, --checkout, --no-checkout, --lock, --reason=, --track, --no-track,
			--guess-remote, -n --dry-run, --expire=, --porcelain, -z, --relative-paths`,
		Cosmetic: "-q --quiet, -v --verbose", Abbreviations: true,
	}
	submoduleGrammar = argv.Grammar{
		Options: "-f --force, --all, --init, --recursive, --remote, -b --branch=, --name=, --reference=, --depth=, -j --jobs=, --filter=, -q --quiet",
	}
)

var lostTree = loss{"delete_untracked", "deletes unsaved work in ", "deletes any unsaved work"}

func (g *run) worktree(args *argv.Args) {
	switch sub, rest := verb(args.Operands); {
	case sub == "list":
		g.look()
	case sub == "add" && len(rest) > 0:
		g.addWorktree(args, rest)
	case sub == "remove" && args.Has("--force"): // otherwise git refuses one that has changes
		for _, name := range rest {
			g.inWorkTree(g.findWorktree(name)).loseWorkTree()
		}
	default:
		g.edit()
	}
}

func (g *run) addWorktree(args *argv.Args, operands []string) {
	g.edit()
	files.MakeDir(g.Call, operands[0], word.Data)
	root := g.Resolve(g.Path(operands[0]))
	start := operand(operands, 1, "")
	branch, _ := g.chooseBranch(args, start, g.resolve(start))
	if start == "" && !args.Has("-b", "-B", "--detach") {
		branch = filepath.Base(root)
	}
	g.Expect(root, call.Pending{Dir: true, Origin: g.place().root})
	g.enter(root, g.place().root)
	g.settle(root, branchFact, branch)
}

// findWorktree takes a path or, as git does, the end of one.
func (g *run) findWorktree(name string) string {
	if repo := g.place().repo; repo != nil {
		for _, root := range repo.Worktrees() {
			if strings.HasSuffix(root, "/"+name) {
				return g.Resolve(root)
			}
		}
	}
	return g.Resolve(g.Path(name))
}

// inWorkTree returns the same call as seen from another work tree, whose top must be root.
func (g *run) inWorkTree(root string) *run {
	found := place{root: root}
	if g.Host == nil {
		if around := g.discover(root); around.root == root {
			found = around
		}
	}
	other := *g
	other.located, other.configured = &found, nil
	return &other
}

// loseWorkTree judges removing the whole work tree.
func (g *run) loseWorkTree() {
	g.loseFiles(lostTree, func() ([]string, error) {
		paths, err := g.uncommitted(g.everything(), "")
		if err != nil {
			return paths, err
		}
		err = g.place().repo.Untracked(g.place().root, func(path string, status gitrepo.Status) bool {
			if status != gitrepo.Ignored || !files.Disposable(g.Call, path) {
				paths = append(paths, path)
			}
			return true
		})
		return paths, err
	})
}

func (g *run) submodule(*argv.Args) {
	args := submoduleGrammar.Parse(g.args)
	switch sub, rest := verb(args.Operands); {
	case sub == "" || sub == "status" || sub == "summary":
		g.look()
	case sub == "foreach":
		g.forEachSubmodule(g.args[slices.Index(g.args, sub)+1:])
	case (sub == "deinit" || sub == "update") && args.Has("--force"):
		g.edit()
		for _, root := range g.submodules(g.pathspec(args, rest)) {
			if inner := g.inWorkTree(root); sub == "deinit" {
				inner.loseWorkTree()
			} else {
				inner.discardAll("")
			}
		}
	default:
		g.edit()
		g.runTransports(args)
	}
}

// submodules returns the selected submodules that are checked out. One that cannot be listed is a hole.
func (g *run) submodules(spec pathspec) []string {
	repo, err := g.workTree()
	var roots []string
	if err == nil {
		roots, err = repo.Submodules()
	}
	if err != nil {
		return []string{g.place().root + "/" + word.Name}
	}
	roots = slices.DeleteFunc(spec.filter(roots), func(root string) bool { return g.Facts.Lstat(root+"/.git") == nil })
	return append(roots, slices.DeleteFunc(spec.named, func(path string) bool { return repo.Tracked(path) || g.Facts.Lstat(path) != nil })...)
}

func (g *run) forEachSubmodule(line []string) {
	g.look()
	for len(line) > 0 && strings.HasPrefix(line[0], "-") {
		line = line[1:]
	}
	roots := g.submodules(g.everything())
	if len(roots) == 0 { // an earlier call may check some out
		roots = []string{g.place().root + "/" + word.Name}
	}
	for _, root := range roots {
		if len(line) == 1 {
			g.Script(line[0], g.child(nil, root))
		} else if len(line) > 1 {
			g.Script(line[0]+` "$@"`, g.child(line, root))
		}
	}
}
