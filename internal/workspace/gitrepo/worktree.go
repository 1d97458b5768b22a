package gitrepo

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/caveat-gate/caveat/internal/disk"
)

// The bounds of one walk, each about half a second's work.
const (
	maxWalked = 100_000
	maxHashed = 256 << 20
)

// maxBlob is the largest file that is hashed. A larger one whose times have changed counts as modified.
const maxBlob = 16 << 20

// A Status says why git could not restore a path.
type Status int

// The statuses.
const (
	Modified  Status = iota // tracked, and differs from the index
	Untracked               // a file that is neither tracked nor ignored
	Ignored                 // an ignored file, or a wholly ignored directory, which is not entered
	Nested                  // a directory that holds a repository of its own, which is not entered
)

// Unsaved visits each path at or under the absolute path that git could not restore, in a fixed
// order, until visit returns false. It leaves out the repository's own .git. If path lies within
// an ignored directory, it is itself visited as Ignored.
func (r *Repo) Unsaved(path string, visit func(path string, status Status) bool) error {
	return r.walkFrom(path, walk{visit: visit})
}

// Untracked is [Repo.Unsaved] without the modified files, and so reads no file's content.
func (r *Repo) Untracked(path string, visit func(path string, status Status) bool) error {
	return r.walkFrom(path, walk{visit: visit, skipTracked: true})
}

// Modified returns the tracked files at or under the absolute path that differ from the index.
// One that was merely deleted holds no work, and is left out.
func (r *Repo) Modified(path string) ([]string, error) {
	w := walk{}
	name, err := w.start(r, path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for found := range w.index.under(name) {
		if found.kind() != kindGitlink && found.kind() != kindTree && w.differs(found) {
			paths = append(paths, r.absolute(found.name))
		}
		if !w.step() {
			break
		}
	}
	return paths, w.err
}

// Tracked reports whether the index holds the absolute path, or anything under it.
func (r *Repo) Tracked(path string) bool {
	w := walk{}
	name, err := w.start(r, path)
	return err == nil && w.index.holds(name)
}

// Conflicted reports whether the absolute path has an unresolved conflict.
func (r *Repo) Conflicted(path string) bool {
	w := walk{}
	name, err := w.start(r, path)
	if err != nil {
		return false
	}
	found, _ := w.index.find(name)
	return found.conflicted
}

// Submodules returns the absolute paths of the submodules in the index.
func (r *Repo) Submodules() ([]string, error) {
	x, err := r.index()
	if err != nil {
		return nil, err
	}
	var paths []string
	for found := range x.under("") {
		if found.kind() == kindGitlink {
			paths = append(paths, r.absolute(found.name))
		}
	}
	return paths, nil
}

func (r *Repo) absolute(name string) string { return filepath.Join(r.Root, name) }

type walk struct {
	*Repo
	index          *index
	visit          func(string, Status) bool
	skipTracked    bool
	walked, hashed int64
	err            error
}

// start readies the walk, and returns the path relative to the top of the work tree.
func (w *walk) start(r *Repo, path string) (string, error) {
	name, inside := strings.CutPrefix(filepath.Clean(path)+"/", strings.TrimSuffix(r.Root, "/")+"/")
	if !inside || r.Root == "" {
		return "", &fs.PathError{Op: "find in the work tree", Path: path, Err: fs.ErrInvalid}
	}
	var err error
	w.Repo = r
	w.index, err = r.index()
	return strings.TrimSuffix(name, "/"), err
}

func (w *walk) step() bool {
	if w.walked++; w.walked > maxWalked || w.hashed > maxHashed {
		w.err = ErrTooMany
	}
	return w.err == nil
}

func (r *Repo) walkFrom(path string, w walk) error {
	name, err := w.start(r, path)
	if err != nil || strings.HasPrefix(name+"/", ".git/") {
		return err
	}
	info, err := os.Lstat(path)
	if missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	parent := name[:max(0, strings.LastIndexByte(name, '/'))]
	w.examine(name, info.IsDir(), !w.index.holds(name) && anyLevel(parent, true, r.ignored))
	return w.err
}

// examine visits what is unsaved at or under a relative path, and reports whether to go on.
// Inherited says that the path is known to lie within an ignored directory.
func (w *walk) examine(name string, isDir, inherited bool) bool {
	if !w.step() {
		return false
	}
	path := w.absolute(name)
	if found, tracked := w.index.find(name); tracked && !isDir {
		return w.skipTracked || !w.differs(found) || w.visit(path, Modified)
	}
	holdsTracked := isDir && (name == "" || w.index.holds(name))
	switch {
	case !holdsTracked && (inherited || w.ignored(name, isDir)):
		return w.visit(path, Ignored)
	case !isDir:
		return w.visit(path, Untracked)
	case name != "" && exists(path+"/.git"):
		return w.visit(path, Nested)
	}
	return w.enter(name, holdsTracked && anyLevel(name, true, w.ignored))
}

func (w *walk) enter(dir string, ignored bool) bool {
	var entries []fs.DirEntry
	if entries, w.err = list(w.absolute(dir)); w.err != nil {
		return false
	}
	for _, each := range entries {
		if name := filepath.Join(dir, each.Name()); name != ".git" && !w.examine(name, each.IsDir(), ignored) {
			return false
		}
	}
	return true
}

// differs reports whether there is a file at the entry's path, with content that the index lacks.
func (w *walk) differs(e entry) bool {
	path := w.absolute(e.name)
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return !missing(err)
	}
	size := e.field(atSize)
	switch {
	case e.conflicted || uint32(stat.Mode)&maskKind != e.kind(): //nolint:unconvert // 16 bits on macOS
		return true
	case size != uint32(stat.Size) && size != 0: // git writes 0 where it does not trust the size
		return true
	case size == uint32(stat.Size) && e.field(atInode) == uint32(stat.Ino) &&
		e.sameTime(atMtime, stat.Mtim) && e.sameTime(atCtime, stat.Ctim) &&
		stat.Mtim.Nano() < w.index.written: // a file written in the same tick as the index may have changed unseen
		return false
	}
	w.hashed += min(stat.Size, maxBlob)
	return !w.hasContent(path, e.kind(), e.object)
}

func (e entry) sameTime(at int, t unix.Timespec) bool {
	return e.field(at) == uint32(t.Sec) && e.field(at+4) == uint32(t.Nsec)
}

// hasContent reports whether a file or link holds what the object does, line endings aside.
func (r *Repo) hasContent(path string, kind uint32, object []byte) bool {
	if kind == kindLink {
		target, err := os.Readlink(path)
		return err == nil && bytes.Equal(r.blobName([]byte(target)), object)
	}
	content, err := disk.Read(path, maxBlob)
	if err != nil {
		return false
	}
	return bytes.Equal(r.blobName(content), object) ||
		bytes.Contains(content, []byte("\r\n")) && bytes.Equal(r.blobName(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))), object)
}

func (r *Repo) blobName(content []byte) []byte {
	sum := r.newHash()
	sum.Write([]byte("blob " + strconv.Itoa(len(content)) + "\x00"))
	sum.Write(content)
	return sum.Sum(nil)
}
