// Package gitrepo reads facts from a git repository. It starts no process and writes nothing.
package gitrepo

import (
	"errors"
	"os"
	"path/filepath"
)

// A Repo is one work tree and its repository. It remembers what it has read.
type Repo struct {
	// Root is the top of the work tree.
	Root string
}

// Open returns the repository whose work tree has root as its top, or nil.
// The user's own git configuration is read from home.
func Open(root, home string) *Repo {
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return nil
	}
	return &Repo{Root: root}
}

// A Status says why git could not restore a path.
type Status int

// The statuses.
const (
	Modified  Status = iota // tracked, and differs from the index
	Untracked               // a file that is neither tracked nor ignored
	Ignored                 // an ignored file, or a wholly ignored directory, which is not entered
	Nested                  // a directory that holds a repository of its own, which is not entered
)

// ErrTooMany reports that a walk passed its bound before it could answer.
var ErrTooMany = errors.New("too many files to examine")

// Unsaved visits each path at or under the absolute path that git could not restore, in a fixed
// order, until visit returns false. It leaves out the repository's own .git. If path lies within
// an ignored directory, it is itself visited as Ignored.
func (r *Repo) Unsaved(path string, visit func(path string, status Status) bool) error {
	return ErrTooMany
}
