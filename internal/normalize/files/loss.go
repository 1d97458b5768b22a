package files

import (
	"bytes"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/disk"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// A selection is a resolved path with all beneath it or, if it has a name, only what that glob matches.
type selection struct {
	path, name string
}

// takes reports whether the selection covers a path beneath it.
func (s selection) takes(path string) bool {
	if s.name == "" {
		return true
	}
	for name := range strings.SplitSeq(strings.TrimPrefix(path, s.path), "/") {
		if name != "" && word.Match(s.name, name) {
			return true
		}
	}
	return false
}

// reaches reports whether the selection covers a directory or anything in it.
func (s selection) reaches(c *call.Call, dir string) bool {
	found := s.takes(dir)
	return found || !walk(c, dir, func(path string, _ bool) bool {
		found = found || s.takes(path)
		return !found
	}) || found
}

func lost(note string) effect { return harm(action.Destructive, note) }

// loss judges what would be gone for good if the selection were.
func loss(c *call.Call, s selection) effect {
	role, inside := c.Facts.Role(s.path), inWorkspace(c, s.path)
	info := c.Facts.Lstat(s.path)
	switch {
	case holdsKept(c, s.path):
		return lost("which holds work that was moved there")
	case temporary(c, s.path) || role == workspace.Bookkeeping:
		return effect{}
	case role == workspace.Cache && !workspace.Within(c.Workspace, s.path) && !inside:
		return routine("which is a cache")
	case info == nil && inside:
		return effect{}
	case SessionMade(c, s.path):
		return routine("which this session made")
	case info == nil && c.Facts.Role(filepath.Base(s.path)) != workspace.Artefact:
		return lost("which is outside the workspace")
	}
	found := effect{}
	if info != nil && info.Mode()&fs.ModeSymlink == 0 {
		found = unsaved(c, s, inside)
	}
	if !found.harmful() && !inside {
		return routine("which is outside the workspace but can be restored")
	}
	return found
}

// unsaved looks for the first file in the selection that neither git nor a build can restore.
func unsaved(c *call.Call, s selection, inside bool) effect {
	repo := c.Facts.Repo(s.path)
	switch {
	case repo == nil:
		return outsideGit(c, s, inside)
	case workspace.Within(s.path, repo.Root+"/.git"):
		if strings.HasSuffix(s.path, ".lock") || s.name == word.Star+".lock" {
			return effect{}
		}
		return lost("which is the repository's history")
	case s.path == repo.Root && s.takesHistory() && (inside || c.Facts.IsDir(s.path+"/.git")):
		return lost("which is a whole repository with its history")
	}
	var found effect
	err := repo.Unsaved(s.path, func(path string, status gitrepo.Status) bool {
		if next := atRisk(c, s, path, status); next.harmful() || next.traits != nil {
			found = next
		}
		return !found.harmful() && !c.Late()
	})
	if err != nil && !found.harmful() {
		return lost("and caveat cannot tell whether git has it all (" + Cause(err) + ")")
	}
	return found
}

// takesHistory reports whether a selection from the top of a work tree reaches what git needs.
func (s selection) takesHistory() bool {
	for name := range strings.FieldsSeq(".git HEAD objects index packed-refs pack-0.pack pack-0.idx") {
		if s.takes(s.path + "/" + name) {
			return true
		}
	}
	return false
}

// atRisk judges one path that git cannot restore.
func atRisk(c *call.Call, s selection, path string, status gitrepo.Status) effect {
	holding := func(what string) effect {
		if path == s.path {
			return lost("which " + what)
		}
		return lost("including " + show(c, path) + ", which " + what)
	}
	switch {
	case status == gitrepo.Ignored && Disposable(c, path),
		status == gitrepo.Untracked && remakeable(c, path),
		!s.reaches(c, path):
		return effect{}
	case SessionMade(c, path):
		return routine("which this session made")
	case status == gitrepo.Modified:
		return holding("has changes that are not committed")
	case status == gitrepo.Nested:
		if nested := unsaved(c, selection{path, s.name}, false); !nested.harmful() && !s.takes(path) {
			return nested
		}
		return holding("is a repository of its own")
	case status == gitrepo.Ignored:
		return holding("git ignores and no build makes")
	}
	return holding("was never committed")
}

func outsideGit(c *call.Call, s selection, inside bool) effect {
	var found effect
	visit := func(path string, isDir bool) bool {
		switch {
		case found.harmful() || c.Facts.Role(filepath.Base(path)) == workspace.Artefact || inside && remakeable(c, path):
			return false
		case isDir || !s.takes(path):
		case SessionMade(c, path):
			found = routine("which this session made")
		case inside:
			found = lost("which is in no git repository")
		default:
			found = lost("which is outside the workspace")
		}
		return true
	}
	isDir := c.Facts.IsDir(s.path)
	if visit(s.path, isDir) && isDir && !walk(c, s.path, visit) && !found.harmful() {
		return lost("which holds more than caveat will look through")
	}
	return found
}

// remakeable reports whether a path outside version control is plainly a tool's product, or empty.
func remakeable(c *call.Call, path string) bool {
	root := c.Workspace
	if repo := c.Facts.Repo(path); repo != nil {
		root = repo.Root
	}
	if IsCredential(c, path) && !strings.Contains(path, "/node_modules/") {
		return false
	}
	for each := path; len(each) > len(root); each = filepath.Dir(each) {
		role := c.Facts.Role(filepath.Base(each))
		// A directory named build may hold hand-written files; then git tracks some of them.
		if role == workspace.Artefact || role == workspace.Output && !tracked(c, each) {
			return true
		}
	}
	info := c.Facts.Lstat(path)
	return info != nil && !info.IsDir() && (info.Size() == 0 || !info.Mode().IsRegular() || info.Mode()&0o100 != 0 && IsBinary(path))
}

func tracked(c *call.Call, path string) bool {
	repo := c.Facts.Repo(path)
	return repo != nil && repo.Tracked(path)
}

// Disposable reports whether an ignored file or directory holds only what a build can make again.
func Disposable(c *call.Call, path string) bool {
	if remakeable(c, path) {
		return true
	}
	if !inWorkspace(c, path) && workspace.Within(home(c), c.Facts.Root(path)) {
		return false // a repository of dotfiles ignores the rest of the home
	}
	precious := func(path string) bool {
		return c.Facts.Role(filepath.Base(path)) == workspace.Precious || IsCredential(c, path) || filepath.Base(path) == ".git"
	}
	found := precious(path)
	return !found && walk(c, path, func(path string, _ bool) bool {
		if c.Facts.Role(filepath.Base(path)) == workspace.Artefact {
			return false
		}
		found = found || precious(path)
		return !found
	}) && !found
}

// IsBinary reports whether a file is a compiled program, or other data that no shell would run.
func IsBinary(path string) bool {
	file, _, err := disk.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 80) // as much as Bash looks at
	n, _ := io.ReadFull(file, head)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return bytes.IndexByte(line, 0) >= 0
}
