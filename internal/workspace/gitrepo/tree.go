package gitrepo

import (
	"bytes"
	"encoding/hex"
	"strconv"
)

// maxTreeDepth is git's own default limit.
const maxTreeDepth = 2048

// A File is one path of a commit or of the index.
type File struct {
	// Path is absolute.
	Path string
	// ID names the content, in hex. It is "" where the path has been removed.
	ID string
}

// Staged returns where the index differs from HEAD.
func (r *Repo) Staged() ([]File, error) {
	x, err := r.index()
	if err == nil {
		err = r.RefsErr()
	}
	if err != nil {
		return nil, err
	}
	var files []File
	committed := make([]bool, len(x.spans))
	if head := r.Ref("HEAD"); head != "" {
		err = r.walkCommit(head, func(name string, kind uint32, object []byte) bool {
			if kind == kindTree {
				name += "/" // a sparse index holds whole directories
			}
			i := x.search(name)
			indexed := i < len(x.spans) && string(x.name(i)) == name
			if indexed {
				committed[i] = bytes.Equal(x.entry(i).object, object)
			} else if kind != kindTree {
				files = append(files, File{Path: r.absolute(name)})
			}
			return !indexed
		})
	}
	for i := range committed {
		if committed[i] {
			continue
		}
		if found := x.entry(i); !found.conflicted {
			files = append(files, File{r.absolute(found.name), hex.EncodeToString(found.object)})
		}
	}
	return files, err
}

// Files returns the absolute paths of the files in a commit or, for "", in the index.
func (r *Repo) Files(id string) ([]string, error) {
	var paths []string
	if id != "" {
		err := r.walkCommit(id, func(name string, kind uint32, _ []byte) bool {
			if kind != kindTree {
				paths = append(paths, r.absolute(name))
			}
			return true
		})
		return paths, err
	}
	x, err := r.index()
	if err != nil {
		return nil, err
	}
	for found := range x.under("") {
		paths = append(paths, r.absolute(found.name))
	}
	return paths, nil
}

// InTheWay returns the files outside the index that forcing a commit's files into the work tree would replace.
func (r *Repo) InTheWay(id string) ([]string, error) {
	x, err := r.index()
	if err != nil {
		return nil, err
	}
	var paths []string
	err = r.walkCommit(id, func(name string, kind uint32, object []byte) bool {
		if x.holds(name) {
			return true
		}
		path := r.absolute(name)
		if !exists(path) {
			return false
		}
		if kind == kindTree && exists(path+"/.") {
			return true
		}
		if kind != kindGitlink && !r.hasContent(path, kind, object) {
			paths = append(paths, path)
		}
		return false
	})
	return paths, err
}

// A treeVisitor sees each entry of a tree. For a directory, it returns whether to enter.
type treeVisitor func(name string, kind uint32, object []byte) bool

func (r *Repo) walkCommit(id string, visit treeVisitor) error {
	s := r.openStore()
	defer s.close()
	found, err := s.commit(id)
	if err != nil {
		return err
	}
	budget := 5 * maxWalked // an entry costs no system call, unlike a file
	return s.walkTree(found.tree, "", 0, &budget, visit)
}

func (s *store) walkTree(id, prefix string, depth int, budget *int, visit treeVisitor) error {
	tree, err := s.read(id)
	for data := tree.data; len(data) > 0 && err == nil; {
		if *budget--; *budget < 0 || depth > maxTreeDepth {
			return ErrTooMany
		}
		header, rest, _ := bytes.Cut(data, []byte{0})
		octal, base, _ := bytes.Cut(header, []byte{' '})
		mode, malformed := strconv.ParseUint(string(octal), 8, 32)
		if malformed != nil || len(rest) < s.hashSize {
			return ErrFormat
		}
		name, kind, object := prefix+string(base), uint32(mode)&maskKind, rest[:s.hashSize]
		if visit(name, kind, object) && kind == kindTree {
			err = s.walkTree(hex.EncodeToString(object), name+"/", depth+1, budget, visit)
		}
		data = rest[s.hashSize:]
	}
	return err
}
