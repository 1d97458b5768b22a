package pack

import (
	"cmp"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/web"
)

// Endpoints returns the addresses at which the APIs answer, the user's first.
func (l *Library) Endpoints() []call.Endpoint { return l.endpoints() }

// listEndpoints lists a broken pack's hosts under its file's name.
func (l *Library) listEndpoints() []call.Endpoint {
	var all []call.Endpoint
	add := func(name, hosts string) {
		for entry := range strings.FieldsSeq(cmp.Or(hosts, noHost)) {
			authority, base, _ := strings.Cut(entry, "/")
			host, port := web.SplitHost(authority)
			all = append(all, call.Endpoint{API: strings.TrimSpace(name), Host: host, Port: port, Base: base})
		}
	}
	for _, pack := range l.userPacks() {
		if pack.err != nil {
			add(strings.Fields(pack.names + " broken")[0], pack.hosts)
		}
		for _, each := range pack.APIs {
			add(each.Names, each.Hosts)
		}
	}
	for _, each := range listings()[apis] {
		add(each.names, each.clue)
	}
	return all
}

// noHost stands for an API that is reached only where an upstream is declared to be it.
const noHost = "*.invalid"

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
