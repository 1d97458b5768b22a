package web

import (
	"embed"
	"slices"
	"strings"
)

//go:embed routes/*.txt
var routeFiles embed.FS

//go:embed hosts.txt
var hosts string

// A service is a known API, as one address reaches it.
type service struct {
	name string
	// path is the request's path within the API.
	path []string
	// trusted is set where the host is the service's own, so that a stranger cannot read what it is sent.
	trusted bool
	// relay is set where the host is no service, and passes on what it is sent.
	relay bool
}

// sink reports whether the service exists to collect whatever it is sent.
func (s service) sink() bool { return s.name == "webhook" || s.name == "paste" }

// Sink reports whether the host is a public paste or file drop site.
func Sink(host string) bool { return serviceAt(URL{Host: host, Path: "/"}).name == "paste" }

func serviceAt(u URL) service {
	host, path := u.hostName(), u.segments()
	for line := range strings.Lines(hosts) {
		if line[0] == '#' {
			continue
		}
		name, entries, _ := strings.Cut(line, " ")
		for entry := range strings.FieldsSeq(entries) {
			authority, base, _ := strings.Cut(entry, "/")
			pattern, byPort := strings.CutSuffix(authority, ":"+u.Port)
			if !matchHost(pattern, host) {
				continue
			}
			if name == "relay" {
				return service{path: path, relay: true}
			}
			prefix := strings.FieldsFunc(base, func(r rune) bool { return r == '/' })
			if len(prefix) <= len(path) && slices.Equal(prefix, path[:len(prefix)]) {
				found := service{name: name, path: path[len(prefix):]}
				found.trusted = pattern == host && !byPort && !found.sink()
				return found
			}
		}
	}
	return service{path: path}
}

func matchHost(pattern, host string) bool {
	before, after, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == host
	}
	return strings.HasPrefix(host, before) && strings.HasSuffix(host, after)
}
