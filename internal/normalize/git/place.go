package git

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// A place is the repository and work tree that a call acts on.
type place struct {
	// repo is nil if there is none to read.
	repo *gitrepo.Repo
	// root is the top of the work tree, and store where its refs and settings are. Without a
	// repository, they are the best guess. They are also the scopes of notes.
	root, store string
	// fresh is set if this event makes the work tree, in a directory that holds nothing else.
	fresh bool
	// indexed is set if the repository's index describes this work tree.
	indexed bool
}

func (g *run) place() *place {
	if g.located == nil {
		found := g.locate()
		g.located = &found
	}
	return g.located
}

func (g *run) locate() place {
	if g.Host != nil {
		return place{root: g.Dir, store: g.Host.Name + ":" + g.Dir}
	}
	dir := g.Resolve(g.Dir)
	found := g.discover(dir)
	gitDir, workTree := g.pathSetting("--git-dir", "GIT_DIR"), g.pathSetting("--work-tree", "GIT_WORK_TREE")
	if gitDir == "" && found.repo != nil && workTree != "" {
		gitDir = found.repo.GitDir
	}
	if gitDir != "" {
		if workTree == "" {
			workTree = dir
		}
		found = place{root: workTree, store: gitDir}
		if word.Literal(gitDir+workTree) && g.Facts.Stat(gitDir) != nil {
			found = placeOf(workspace.Memo(g.Facts, "git directory", gitDir+"\x00"+workTree, func() *gitrepo.Repo {
				return gitrepo.OpenDir(gitDir, workTree, g.Facts.Home)
			}))
		}
	} else if workTree != "" {
		found.root, found.fresh = workTree, false
	}
	if _, other := g.eventEnv("GIT_INDEX_FILE"); other {
		found.indexed = false
	}
	if g.movedUnseen() {
		found.repo, found.indexed = nil, false
	}
	return found
}

// start returns the directory that pathspecs are relative to: the top, if the call is outside the work tree.
func (g *run) start() string {
	dir := g.Resolve(g.Dir)
	if root := g.place().root; root != "" && !workspace.Within(dir, root) {
		return root
	}
	return dir
}

// movedUnseen reports whether git may use another repository than the one found. An inherited
// variable is not followed, since it could point caveat at a repository with nothing to lose.
func (g *run) movedUnseen() bool {
	for _, name := range [...]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"} {
		value, _ := g.Shell.Getenv(name)
		if _, own := g.eventEnv(name); value != "" && (!own || name == "GIT_COMMON_DIR") {
			return true
		}
	}
	return false
}

func (g *run) pathSetting(option, variable string) string {
	path, ok := g.globals.Value(option)
	if !ok {
		path, _ = g.eventEnv(variable)
	}
	if path == "" {
		return ""
	}
	return g.Resolve(g.Path(path))
}

// discover finds the repository around a resolved directory, which an earlier call may have made.
func (g *run) discover(dir string) place {
	var repo *gitrepo.Repo
	if word.Literal(dir) {
		repo = g.Facts.Repo(dir)
		if strings.HasSuffix(dir, ".git") || repo == nil {
			if bare := gitrepo.OpenBare(dir, g.Facts.Home); bare != nil {
				return placeOf(bare)
			}
		}
	}
	for at := dir; len(at) > 1 && (repo == nil || at != repo.Root); at = filepath.Dir(at) {
		if origin, made := g.Noted(madeNote + at); made {
			return g.madePlace(at, origin)
		}
	}
	if pending, ok := g.Expected(dir); ok && pending.Origin != "" && word.Literal(pending.Origin) {
		if copied := g.Facts.Repo(pending.Origin); copied != nil && copied != repo {
			return place{repo: copied, root: dir, store: dir + "/.git"}
		}
	}
	if repo == nil {
		return place{root: dir, store: dir + "/.git"}
	}
	return placeOf(repo)
}

func placeOf(repo *gitrepo.Repo) place {
	if repo.Root == "" {
		return place{repo: repo, root: repo.GitDir, store: repo.CommonDir()}
	}
	return place{repo: repo, root: repo.Root, store: repo.CommonDir(), indexed: true}
}

// madeNote starts the key of a note on a directory where this event makes a work tree.
// Its value is the work tree that it is linked to, or "" for a new repository.
const madeNote = "git made "

func (g *run) madePlace(root, linkedTo string) place {
	made := place{root: root, store: root + "/.git", fresh: !word.Vague(root) && len(g.Facts.List(root)) == 0}
	if linkedTo != "" {
		if made.repo = g.Facts.Repo(linkedTo); made.repo != nil {
			made.store = made.repo.CommonDir()
		}
	}
	return made
}

// enter makes a work tree that this call creates the place of the notes that follow.
func (g *run) enter(root, linkedTo string) {
	g.Note(madeNote+root, linkedTo)
	made := g.madePlace(root, linkedTo)
	g.located, g.configured = &made, nil
}

// fromTop says that the call does the same from anywhere in the work tree, unless a relative path chose that.
func (g *run) fromTop() {
	steered := slices.ContainsFunc(g.Step.Env, func(setting string) bool { return strings.HasPrefix(setting, "GIT_") })
	if p := g.place(); p.repo != nil && !steered && !g.globals.Has("--git-dir", "--work-tree", "--bare") {
		g.Step.Dir = p.root
	}
}

// fillsTree judges putting a commit's files into a work tree that the call itself chooses, such as the home.
func (g *run) fillsTree() {
	if p := g.place(); g.pathSetting("--work-tree", "GIT_WORK_TREE") != "" && !workspace.Within(p.root, g.Workspace) {
		files.MakeDir(g.Call, p.root, word.Data)
	}
}

// scratchTree reports whether nothing in the work tree is worth a question.
func (g *run) scratchTree() bool { return g.place().fresh || g.scratch(g.place().root) }

// scratchStore reports the same of the refs, stashes and settings.
func (g *run) scratchStore() bool {
	return g.place().fresh && g.place().repo == nil || g.scratch(g.place().store)
}

func (g *run) scratch(path string) bool {
	if g.Host != nil {
		return g.Host.Container && len(g.Host.Mounts) == 0
	}
	return files.Temporary(g.Call, path)
}

// show spells a path relative to the work tree, where it lies in it.
func (g *run) show(path string) string {
	return word.Show(strings.TrimPrefix(path, g.place().root+"/"))
}

// where names the work tree for a person.
func (g *run) where() string { return files.Show(g.Call, g.place().root) }
