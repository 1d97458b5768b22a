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
