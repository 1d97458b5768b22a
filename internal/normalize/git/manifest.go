package git

import (
	"fmt"
	"slices"

	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// The sets that calls collect for a later push.
const (
	mergedSet = "merged" // revisions that were merged or picked
	addedSet  = "added"  // files that were added although they are ignored
	takenSet  = "taken"  // the kinds of file that were taken from the work tree: tracked or untracked
)

// bindFuture binds what a commit that does not exist yet will be made from.
func (g *run) bindFuture(id string) {
	root := g.place().root
	if len(existing(id)) == 0 {
		g.Partial("which commit it pushes could not be read")
	}
	for _, source := range g.collected(root, mergedSet) {
		if g.Bind("git merges", source); !word.Known(source) {
			g.Partial("it pushes commits that it first fetches or rewrites")
		}
	}
	if !word.From(id, committed) {
		return
	}
	if err := g.bindUncommitted(); err != nil {
		g.Partial("what it commits before pushing could not be read")
	}
}

func (g *run) bindUncommitted() error {
	repo, err := g.workTree()
	if err != nil {
		return err
	}
	changes, err := repo.Staged()
	if err != nil {
		return err
	}
	g.BindContent("what git has staged", fmt.Sprintf("%q", changes))
	if len(g.collected(repo.Root, takenSet)) == 0 {
		return nil
	}
	paths, err := repo.Modified(repo.Root)
	if err != nil {
		return err
	}
	indexed, _ := repo.Files("") // Modified has read the index
	paths = append(paths, slices.DeleteFunc(indexed, func(path string) bool { return g.Facts.Lstat(path) != nil })...)
	if slices.Contains(g.collected(repo.Root, takenSet), untrackedFact) {
		added, err := untracked(repo, g.everything())
		if paths = append(paths, added...); err != nil {
			return err
		}
	}
	files.BindList(g.Call, "what git commits", paths)
	return nil
}

// sendIgnored judges the ignored files that the event adds, which a push then carries away.
func (g *run) sendIgnored() {
	for _, path := range g.collected(g.place().root, addedSet) {
		files.Send(g.Call, path)
	}
}
