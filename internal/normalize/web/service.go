package web

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
)

// A service is a known API, as one address reaches it.
type service struct {
	name string
	// path is the request's path within the API.
	path []string
	// site starts the targets of its routes.
	site string
	// trusted is set where the host is the service's own, so that a stranger cannot read what it is sent.
	trusted bool
	// relay is set where the host is no service, and passes on what it is sent.
	relay bool
}

// sink reports whether the service exists to collect whatever it is sent.
func (s service) sink() bool { return s.name == "webhook" || s.name == "paste" }

// Sink reports whether the host is a public paste or file drop site.
func Sink(c *call.Call, host string) bool {
	x := exchange{Request: Request{URL: URL{Host: host, Path: "/"}}, c: c}
	x.locate(nil)
	return x.service.name == "paste"
}

// minWebhookKey tells the key that ends a webhook's address from a word such as "send".
const minWebhookKey = 16

// locate finds the service that answers at the request's host and the path.
func (x *exchange) locate(path []string) {
	x.service = service{path: path, site: x.URL.Authority()}
	if x.c.APIs != nil && (x.System == "" || !x.declared(path)) {
		x.listed(path)
	}
	s := &x.service
	s.site = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(s.site, "."), "api."), "uploads.")
	switch s.trusted = s.trusted && x.c.Loopback(x.Via); s.name {
	case "relay":
		s.name, s.relay, s.trusted = "", true, false
	case "webhook":
		if len(x.URL.FileName()) >= minWebhookKey {
			Conceal(x.c, x.URL.FileName())
		}
	case "s3": // the bucket starts either the host or the path
		if at := strings.LastIndex(x.URL.Host, ".s3"); at > 0 {
			s.path = append([]string{x.URL.Host[:at]}, s.path...)
		}
		s.trusted = false
	}
}

// listed takes the most specific address that fits: a host written out in full, and then the longest.
func (x *exchange) listed(path []string) {
	host, best := x.URL.hostName(), 0
	for _, e := range x.c.APIs.Endpoints() {
		if !matchHost(e.Host, host) || e.Port != "" && e.Port != x.URL.Port {
			continue
		}
		rank := len(e.Host) + len(e.Port) + 3*len(e.Base)
		if e.Host == host {
			rank += 1 << 16
		}
		if within, ok := beneath(e.Base, path); ok && rank > best {
			best, x.service.name, x.service.path = rank, e.API, within
			x.service.trusted = e.Host == host && e.Port == "" && !x.service.sink()
		}
	}
}

// declared takes the API that the host is said to be, and reports whether a pack describes it.
// On loopback, the host stands in for the API's usual one.
func (x *exchange) declared(path []string) bool {
	for _, e := range x.c.APIs.Endpoints() {
		if !strings.EqualFold(e.API, x.System) {
			continue
		}
		if within, ok := beneath(e.Base, path); ok && len(within) < len(x.service.path) {
			x.service.path = within
		}
		if x.service.site == x.URL.Authority() && x.c.Loopback(x.URL.hostName()) && !strings.Contains(e.Host, "*") {
			x.service.site = e.Host
		}
		x.service.name = e.API
	}
	return x.service.name != ""
}

func beneath(base string, path []string) ([]string, bool) {
	prefix := strings.FieldsFunc(base, func(r rune) bool { return r == '/' })
	if len(prefix) > len(path) || !slices.Equal(prefix, path[:len(prefix)]) {
		return nil, false
	}
	return path[len(prefix):], true
}

func matchHost(pattern, host string) bool {
	before, after, wild := strings.Cut(pattern, "*")
	if !wild || !strings.HasPrefix(host, before) {
		return pattern == host
	}
	if between, last, again := strings.Cut(after, "*"); again {
		return strings.HasSuffix(host, last) && strings.Contains(host[len(before):], between)
	}
	return strings.HasSuffix(host, after)
}
