package gitrepo

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The bounds on refs: how many loose ones are read, and git's own limit on symbolic ones.
const (
	maxLooseRefs = 20_000
	maxSymbolic  = 5
)

// The namespaces of refs.
const (
	Heads   = "refs/heads/"
	Tags    = "refs/tags/"
	Remotes = "refs/remotes/"
	Stash   = "refs/stash"
)

// A Ref is a full name, and the object that it points to, in hex.
type Ref struct{ Name, ID string }

// A looseRef is the content of a ref's own file: an object, another ref, or neither if there is no file.
type looseRef struct{ id, target string }

// Branch returns the short name of the current branch, or "" if HEAD is detached or cannot be read.
func (r *Repo) Branch() string {
	branch, _ := strings.CutPrefix(r.Symbolic("HEAD"), Heads)
	if branch == ".invalid" { // what a reftable repository leaves for older readers
		return ""
	}
	return branch
}

// Symbolic returns the full name that a symbolic ref points to, or "".
func (r *Repo) Symbolic(name string) string { return r.readLoose(name).target }

// RefsErr reports whether refs cannot be read, so that finding none says nothing.
func (r *Repo) RefsErr() error {
	if head := r.readLoose("HEAD"); head == (looseRef{}) || head.target == Heads+".invalid" {
		return fmt.Errorf("the refs in %s: %w", r.GitDir, ErrFormat)
	}
	_, err := r.packed()
	return err
}

// Ref returns the object that a full name, or HEAD, points to, or "".
func (r *Repo) Ref(name string) string {
	for range maxSymbolic {
		loose := r.readLoose(name)
		if loose.id != "" {
			return loose.id
		}
		if loose.target == "" {
			return r.findPacked(name)
		}
		name = loose.target
	}
	return ""
}

// Refs returns every ref under refs/ that is not symbolic, sorted. The caller must not change the list.
func (r *Repo) Refs() ([]Ref, error) { return r.refs() }

// Reflog returns the objects that a ref has pointed to, the latest first.
func (r *Repo) Reflog(name string) ([]string, error) {
	if !validName(name) {
		return nil, fmt.Errorf("the ref %q: %w", name, ErrFormat)
	}
	text, err := readOptional(r.dirOf(name)+"/logs/"+name, maxTable)
	var ids []string
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 && isID(fields[1]) && strings.Trim(fields[1], "0") != "" {
			ids = append(ids, fields[1])
		}
	}
	slices.Reverse(ids)
	return ids, err
}

// Stashes returns the commits of stash@{0}, stash@{1} and so on.
func (r *Repo) Stashes() ([]string, error) {
	if err := r.RefsErr(); err != nil {
		return nil, err
	}
	ids, err := r.Reflog(Stash)
	if top := r.Ref(Stash); len(ids) == 0 && top != "" {
		ids = []string{top}
	}
	return ids, err
}

func (r *Repo) dirOf(name string) string {
	if strings.HasPrefix(name, "refs/") {
		return r.CommonDir()
	}
	return r.GitDir
}

func (r *Repo) readLoose(name string) looseRef {
	loose, ok := r.loose[name]
	if ok || !validName(name) {
		return loose
	}
	line := readLine(r.dirOf(name) + "/" + name)
	if target, symbolic := strings.CutPrefix(line, "ref:"); symbolic {
		loose.target = strings.TrimSpace(target)
	} else if id, _, _ := strings.Cut(line, "\t"); isID(id) { // FETCH_HEAD says more after a tab
		loose.id = id
	}
	if r.loose == nil {
		r.loose = map[string]looseRef{}
	}
	r.loose[name] = loose
	return loose
}

// validName keeps a name that an agent chose from leading to another file.
func validName(name string) bool {
	return (strings.HasPrefix(name, "refs/") || strings.HasSuffix(name, "HEAD")) &&
		!strings.Contains(name, "..") && !strings.ContainsAny(name, " \n\x00~^:?*[\\")
}

func isID(text string) bool { return (len(text) == 40 || len(text) == 64) && isHex(text) }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func (r *Repo) readPackedRefs() (string, error) {
	return readOptional(r.CommonDir()+"/packed-refs", maxTable)
}

func (r *Repo) findPacked(name string) string {
	text, _ := r.packed()
	before, _, found := strings.Cut(text, " "+name+"\n")
	if id := before[strings.LastIndexByte(before, '\n')+1:]; found && isID(id) {
		return id
	}
	return ""
}

func (r *Repo) readRefs() ([]Ref, error) {
	if err := r.RefsErr(); err != nil {
		return nil, err
	}
	ids := map[string]string{}
	text, _ := r.packed()
	for line := range strings.SplitSeq(text, "\n") {
		if id, name, ok := strings.Cut(line, " "); ok && isID(id) {
			ids[name] = id
		}
	}
	budget := maxLooseRefs
	if err := r.addLoose("refs", ids, &budget); err != nil {
		return nil, err
	}
	refs := make([]Ref, 0, len(ids))
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		refs = append(refs, Ref{name, ids[name]})
	}
	return refs, nil
}

func (r *Repo) addLoose(dir string, ids map[string]string, budget *int) error {
	entries, err := list(r.CommonDir() + "/" + dir)
	if *budget -= len(entries); *budget < 0 {
		return ErrTooMany
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		name := dir + "/" + entries[i].Name()
		if entries[i].IsDir() {
			err = r.addLoose(name, ids, budget)
		} else if id := r.readLoose(name).id; id != "" && !strings.HasSuffix(name, ".lock") {
			ids[name] = id
		}
	}
	return err
}
