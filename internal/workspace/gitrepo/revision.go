package gitrepo

import (
	"strconv"
	"strings"
)

// minAbbreviation is the fewest hex digits that git takes for an object's name.
const minAbbreviation = 4

// Spellings lists the full names that a short one can stand for, in the order that git tries them.
func Spellings(name string) []string {
	return []string{name, "refs/" + name, Tags + name, Heads + name, Remotes + name, Remotes + name + "/HEAD"}
}

// Resolve returns the object that a revision names, or "". It reads refs, hex names,
// @{upstream}, @{n}, and any chain of ~n, ^n and ^{commit}.
func (r *Repo) Resolve(revision string) string {
	end := strings.IndexAny(revision+"~", "~^")
	id, steps := r.resolveName(revision[:end]), revision[end:]
	if id == "" || steps == "" {
		return id
	}
	s := r.openStore()
	defer s.close()
	steps = strings.ReplaceAll(strings.ReplaceAll(steps, "^{commit}", "^0"), "^{}", "^0")
	for steps != "" && id != "" {
		rest := strings.TrimLeft(steps[1:], "0123456789")
		count, err := strconv.Atoi(steps[1 : len(steps)-len(rest)])
		if len(rest) == len(steps)-1 {
			count, err = 1, nil
		}
		switch {
		case err != nil || steps[0] != '^' && steps[0] != '~':
			return ""
		case steps[0] == '^' || count == 0:
			id = s.parent(id, count)
		default:
			for ; count > 0 && id != ""; count-- {
				id = s.parent(id, 1)
			}
		}
		steps = rest
	}
	return id
}

// parent returns a commit's nth parent, or for 0 the commit itself.
func (s *store) parent(id string, n int) string {
	found, err := s.commit(id)
	if err != nil || n > len(found.parents) {
		return ""
	}
	return append([]string{found.id}, found.parents...)[n]
}

func (r *Repo) resolveName(name string) string {
	if name == "@" {
		name = "HEAD"
	}
	if base, selector, ok := strings.Cut(name, "@{"); ok {
		return r.resolveSelector(base, strings.TrimSuffix(selector, "}"))
	}
	if isID(name) {
		return name
	}
	if full := r.fullName(name); full != "" {
		return r.Ref(full)
	}
	if len(name) < minAbbreviation || !isHex(name) {
		return ""
	}
	s := r.openStore()
	defer s.close()
	return s.complete(name)
}

func (r *Repo) fullName(name string) string {
	for _, full := range Spellings(name) {
		if r.Ref(full) != "" {
			return full
		}
	}
	return ""
}

func (r *Repo) resolveSelector(name, selector string) string {
	upstream := strings.EqualFold(selector, "u") || strings.EqualFold(selector, "upstream")
	if name == "" || name == "HEAD" && upstream {
		name = r.Branch()
	}
	if upstream {
		remote, merge := r.Config().Value("branch."+name+".remote"), r.Config().Value("branch."+name+".merge")
		if remote == "." {
			return r.Ref(merge)
		}
		return r.Ref(Remotes + remote + "/" + strings.TrimPrefix(merge, Heads))
	}
	ids, _ := r.Reflog(r.fullName(name))
	if n, err := strconv.Atoi(selector); err == nil && 0 <= n && n < len(ids) {
		return ids[n]
	}
	return ""
}
