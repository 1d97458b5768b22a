package pack

import (
	"cmp"
	"iter"
	"strings"
)

// Hosts yields each API's name with the addresses at which it answers, the user's first.
// A broken pack stands under its file's name.
func (l *Library) Hosts() iter.Seq2[string, string] {
	return func(yield func(name, hosts string) bool) {
		for _, pack := range l.userPacks() {
			if pack.err != nil && !yield(strings.Fields(pack.names + " broken")[0], pack.hosts) {
				return
			}
			for _, each := range pack.APIs {
				if !yield(strings.TrimSpace(each.Names), each.Hosts) {
					return
				}
			}
		}
		for each := range listings(apis) {
			if !yield(each.names, each.clue) {
				return
			}
		}
	}
}

// Routes returns an API's tables of routes: the user's, and then the built-in one.
func (l *Library) Routes(name string) (tables []string, err error) {
	for _, pack := range l.userPacks() {
		if covers(pack.names, name) && !strings.HasPrefix(name, "any_") {
			err = cmp.Or(err, pack.err)
		}
		for _, each := range pack.APIs {
			if strings.TrimSpace(each.Names) == name {
				tables = append(tables, each.Routes)
			}
		}
	}
	key := apis.header() + name
	if known, ok := l.builtin.Load(key); ok {
		return append(tables, known.(string)), err
	}
	path, listed := lookUp(apis, name)
	if path == "" {
		return tables, err
	}
	pack, fault := decodeSection(apis, path, listed)
	if fault != nil {
		return tables, fault
	}
	l.builtin.Store(key, pack.APIs[0].Routes)
	return append(tables, pack.APIs[0].Routes), err
}
