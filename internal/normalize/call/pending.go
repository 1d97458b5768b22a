package call

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/workspace"
)

// Pending is what an earlier part of the event will have put at a path.
type Pending struct {
	// Content is a word: a file's text, as far as it is known.
	Content string
	Dir     bool
	// Link is the absolute target of a symbolic link.
	Link string
	// Origin is the resolved path that a directory or file was copied or moved from.
	Origin string
	// Edited is set if a part of it is changed in a way that is not known.
	Edited bool
	// Doubtful is set if it was written more than once, by calls of which some may not run.
	Doubtful bool
	// Beside is set for a path that may or may not appear, in a directory that the event fills.
	Beside bool
}

// Expect records what will be at a resolved path.
func (t *Trace) Expect(path string, pending Pending) {
	if t.pending == nil {
		t.pending = map[string]Pending{}
	}
	t.pending[path] = pending
	if pending.Link != "" {
		t.links = append(t.links, path)
	}
}

// Expected returns what will be at a resolved path. A path within a copied or downloaded
// directory takes its origin or content from that directory.
func (t *Trace) Expected(path string) (Pending, bool) {
	if found, ok := t.pending[path]; ok || len(t.pending) == 0 {
		return found, ok
	}
	for dir := filepath.Dir(path); len(dir) > 1; dir = filepath.Dir(dir) {
		switch found := t.pending[dir]; {
		case found.Origin != "":
			return Pending{Origin: found.Origin + path[len(dir):]}, true
		case found.Dir && found.Content != "" && t.Facts.Lstat(path) == nil:
			return Pending{Content: found.Content, Beside: true}, true
		}
	}
	return Pending{}, false
}

// Resolve follows the links in an absolute path, those that the event itself makes included.
func (t *Trace) Resolve(path string) string {
	if !strings.HasPrefix(path, "/") {
		return path
	}
	resolved := t.Facts.Resolve(path)
	for range workspace.MaxLinks {
		i := slices.IndexFunc(t.links, func(link string) bool { return workspace.Within(resolved, link) && t.pending[link].Link != "" })
		if i < 0 {
			break
		}
		if resolved = t.pending[t.links[i]].Link + resolved[len(t.links[i]):]; strings.HasPrefix(resolved, "/") {
			resolved = t.Facts.Resolve(resolved)
		}
	}
	return resolved
}

// Written yields each resolved path that the event writes, and what will be there, in no order.
func (t *Trace) Written() iter.Seq2[string, Pending] { return maps.All(t.pending) }

// Origins returns the paths that the event copies or moves, in no order.
func (t *Trace) Origins() (paths []string) {
	for _, pending := range t.pending {
		if pending.Origin != "" {
			paths = append(paths, pending.Origin)
		}
	}
	return paths
}
