package git

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// Why it cannot be told what a call would lose. Each completes "caveat cannot tell which, since".
var (
	errNoRepository = errors.New("it finds no repository there")
	errOtherIndex   = errors.New("the index is not the one on disk")
	errChangesFirst = errors.New("the command changes them first")
)

func errNotFound(name string) error { return fmt.Errorf("it cannot find %s", name) }

// A loss is one way in which a call can destroy work.
type loss struct {
	operation string
	// certain is completed by the list of what is lost, and doubtful by where it is.
	certain, doubtful string
}

var (
	lostChanges = loss{"discard_changes", "discards uncommitted changes to ", "discards any uncommitted changes"}
	lostFiles   = loss{"delete_untracked", "deletes what git has no copy of: ", "deletes any untracked files"}
)

// loseFiles records the loss of the paths that find returns. It reports whether there is any.
func (g *run) loseFiles(kind loss, find func() ([]string, error)) bool {
	if g.scratchTree() {
		g.edit()
		return false
	}
	paths, err := find()
	slices.Sort(paths)
	paths = slices.Compact(paths)
	theirs := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return files.SessionMade(g.Call, path) })
	switch {
	case len(theirs) > 0:
		files.BindList(g.Call, "what git "+g.name+" loses", theirs)
		g.destroy(kind.operation, commonPath(theirs), kind.certain+g.list(theirs)+" in "+g.where(), g.gateTraits(theirs)...)
	case err != nil:
		g.doubt(kind.operation, g.place().root, kind.doubtful, err)
	case len(paths) > 0:
		g.destroy(kind.operation, commonPath(paths), kind.certain+g.list(paths)+", which this session made", action.Routine)
	default:
		g.edit()
	}
	return len(theirs) > 0 || err != nil
}

// gateTraits marks a loss that reaches caveat's own files.
func (g *run) gateTraits(paths []string) []action.Trait {
	if slices.ContainsFunc(paths, func(path string) bool {
		return workspace.Within(path, g.Facts.GateDir) || workspace.Within(g.Facts.GateDir, path)
	}) {
		return []action.Trait{action.OwnGate}
	}
	return nil
}

func (g *run) destroy(operation, target, summary string, traits ...action.Trait) {
	g.Do(action.Action{Category: action.Destructive, System: system, Operation: operation, Target: target, Traits: traits, Summary: summary})
}

// doubt records a loss whose extent is unknown.
func (g *run) doubt(operation, target, summary string, cause error) {
	reason := cause.Error()
	if errors.Is(cause, gitrepo.ErrTooMany) {
		reason = "there is too much to examine"
	} else if errors.Is(cause, gitrepo.ErrFormat) {
		reason = "it cannot read this repository"
	}
	g.Partial("what git " + g.name + " would lose is not known")
	g.destroy(operation, target, summary+" in "+g.where()+" (caveat cannot tell which, since "+reason+")", action.UnknownTarget)
}

// list names the first few paths.
func (g *run) list(paths []string) string {
	const shown = 3
	var names []string
	for _, path := range paths[:min(len(paths), shown)] {
		names = append(names, g.show(path))
	}
	if len(paths) > shown {
		return strings.Join(names, ", ") + fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return strings.Join(names, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// workTree returns the repository, if its index describes the work tree.
func (g *run) workTree() (*gitrepo.Repo, error) {
	switch p := g.place(); {
	case p.repo == nil:
		return nil, errNoRepository
	case !p.indexed:
		return nil, errOtherIndex
	default:
		return p.repo, nil
	}
}

// unstaged returns the selected files whose changes are only in the work tree.
func (g *run) unstaged(spec pathspec) ([]string, error) {
	repo, err := g.workTree()
	if err != nil || g.surely(trackedFact, staged, saved) {
		return nil, err
	}
	if !g.surely(trackedFact, onDisk, staged, saved) {
		return nil, errChangesFirst
	}
	paths, err := repo.Modified(spec.scope(repo.Root))
	if g.surely(indexFact, onDisk) {
		return spec.filter(paths), err
	}
	more, moreErr := g.stagedOnDisk(repo)
	return spec.filter(append(paths, more...)), errors.Join(err, moreErr)
}

// indexFact is set once a call has reset the index, which leaves staged changes only in the work tree.
const indexFact = "index"

func (g *run) stagedOnDisk(repo *gitrepo.Repo) ([]string, error) {
	changes, err := repo.Staged()
	var paths []string
	for _, change := range changes {
		if change.ID != "" {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}

// uncommitted returns the selected files that are lost if a commit replaces both the index and the work tree.
func (g *run) uncommitted(spec pathspec, commit string) ([]string, error) {
	repo, err := g.workTree()
	if err != nil {
		return nil, err
	}
	var paths []string
	gather := func(more []string, moreErr error) {
		if paths = append(paths, more...); err == nil {
			err = moreErr
		}
	}
	if !g.surely(trackedFact, onDisk, staged, saved) {
		err = errChangesFirst
	} else if !g.surely(trackedFact, saved) {
		gather(repo.Modified(spec.scope(repo.Root)))
		gather(g.stagedOnDisk(repo))
	}
	if !g.surely(untrackedFact, onDisk, saved) { // once added, they go with the other changes
		gather(untracked(repo, spec))
	}
	if word.Literal(commit) && commit != "" && commit != repo.Ref(head) && !g.surely(untrackedFact, saved) {
		gather(repo.InTheWay(commit))
	}
	return spec.filter(paths), err
}

func untracked(repo *gitrepo.Repo, spec pathspec) ([]string, error) {
	var paths []string
	err := repo.Untracked(spec.scope(repo.Root), func(path string, status gitrepo.Status) bool {
		if status == gitrepo.Untracked && spec.selects(path) {
			paths = append(paths, path)
		}
		return true
	})
	return paths, err
}

// discardAll judges forcing a commit onto the index and the work tree.
func (g *run) discardAll(commit string) {
	g.fillsTree()
	g.loseFiles(lostChanges, func() ([]string, error) { return g.uncommitted(g.everything(), commit) })
	g.note(g.place().root, trackedFact, saved, fallible)
	recurses := slices.ContainsFunc(g.args, func(arg string) bool { return strings.HasPrefix(arg, "--rec") })
	if g.place().indexed && (recurses || g.config().Bool("submodule.recurse")) {
		for _, root := range g.submodules(g.everything()) {
			if len(root) > len(g.place().root) {
				g.inWorkTree(root).discardAll("")
			}
		}
	}
}
