package call

import (
	"net/netip"
	"strings"
)

// Loopback reports whether a host name or address, without a port, is the user's own machine
// as seen from this call. The empty name is, since clients default to it.
func (c *Call) Loopback(host string) bool {
	if c.Remote() {
		return false
	}
	host = strings.ToLower(strings.Trim(host, "[]"))
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") || host == "host.docker.internal"
}

// APIs are known HTTP APIs, each by its name.
type APIs interface {
	// Endpoints returns the addresses at which they answer, the user's first.
	Endpoints() []Endpoint
	// Routes returns an API's tables of routes, the user's first. The error is a broken pack's.
	Routes(name string) ([]string, error)
}

// An Endpoint is one address of an API, written "host:port/base". The host may have stars, and the rest may be empty.
type Endpoint struct{ API, Host, Port, Base string }
