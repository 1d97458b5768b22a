package gateway

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
	// delimiters may stand in a path as they are, and can mean something else when encoded.
	delimiters = "/!$&'()*+,=:@"
)

// locate works out the address at the upstream. Only the configured scheme and host are ever in it.
func (x *exchange) locate(path, query string) *problem {
	// GitHub and GitLab put names with slashes in one segment.
	slashes := x.upstream.EncodedSlashes || slices.Contains([]string{"github", "gitlab"}, x.upstream.System) ||
		slices.Contains([]string{"api.github.com", "gitlab.com"}, x.upstream.URL.Host)
	if fault := ambiguity(path, slashes); fault != "" {
		return refused(http.StatusBadRequest, "The path "+fault+", and servers disagree on what that means. Spell it plainly.")
	}
	if _, err := url.QueryUnescape(query); err != nil || strings.ContainsAny(query, ";#") {
		return refused(http.StatusBadRequest, "The query has a stray %, ; or #, and servers disagree on what that means. Percent-encode it.")
	}
	address := *x.upstream.URL
	if path != "" && path != "/" {
		address.RawPath = strings.TrimSuffix(address.EscapedPath(), "/") + canonicalPath(path)
		address.Path, _ = url.PathUnescape(address.RawPath) // both parts have been checked
	}
	if address.RawQuery != "" && query != "" {
		address.RawQuery += "&"
	}
	address.RawQuery += query
	x.url = &address
	return nil
}

// ambiguity says what could make a server take a path for another, or returns "".
func ambiguity(path string, encodedSlashes bool) string {
	plain, err := url.PathUnescape(path)
	if err != nil || !utf8.ValidString(plain) {
		return "is not validly encoded"
	}
	again, err := url.PathUnescape(plain)
	switch {
	case err == nil && again != plain || strings.Contains(strings.ToLower(plain), "%2e") || strings.Contains(strings.ToLower(plain), "%2f"):
		return "is encoded twice"
	case strings.ContainsAny(path, ";#") || strings.ContainsFunc(plain, func(r rune) bool { return r < ' ' || r == 0x7f || r == '\\' }):
		return `has a ;, a #, a \ or a control character`
	case strings.Contains(plain, "//") || strings.Contains(plain+"/", "/./") || strings.Contains(plain+"/", "/../") || strings.Contains(plain, "/..;"):
		return `has an empty, "." or ".." segment`
	case !encodedSlashes && strings.Count(plain, "/") != strings.Count(path, "/"):
		return "has an encoded slash, which the upstream's encoded_slashes setting does not allow"
	}
	return ""
}

// canonicalPath spells a validly encoded path one way, as RFC 3986 normalises it.
func canonicalPath(path string) string {
	var out strings.Builder
	for i := 0; i < len(path); i++ {
		c, plain := path[i], unreserved+delimiters
		if c == '%' {
			code, _ := strconv.ParseUint(path[i+1:i+3], 16, 8)
			c, plain, i = byte(code), unreserved, i+2
		}
		if strings.IndexByte(plain, c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

// redirect returns the address at the gateway for a Location, or false if no upstream serves it.
func (g *Gateway) redirect(x *exchange, location string) (string, bool) {
	to, err := x.url.Parse(location)
	if err != nil {
		return "", false
	}
	for i := -1; i < len(g.Upstreams); i++ {
		each := x.upstream // the one that answered comes first
		if i >= 0 {
			each = &g.Upstreams[i]
		}
		rest, within := strings.CutPrefix(to.EscapedPath(), strings.TrimSuffix(each.URL.EscapedPath(), "/"))
		if within && (rest == "" || rest[0] == '/') && to.Scheme == each.URL.Scheme && strings.EqualFold(to.Host, each.URL.Host) {
			// The configured query is added to every request, and is not the client's to see.
			if query := strings.TrimPrefix(strings.TrimPrefix(to.RawQuery, each.URL.RawQuery), "&"); query != "" {
				rest += "?" + query
			}
			return x.origin + Prefix(each) + rest, true
		}
	}
	return "", false
}

// relink points those of a Link header's targets that an upstream serves at the gateway, so that the next page is judged too.
func (g *Gateway) relink(x *exchange, links string) string {
	var out strings.Builder
	for quoted := false; links != ""; {
		n := 1
		switch c := links[0]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted:
			n = min(2, len(links))
		case c == '<' && !quoted:
			target, rest, closed := strings.Cut(links[1:], ">")
			if !closed {
				return out.String() + links
			}
			if here, ok := g.redirect(x, target); ok {
				target = here
			}
			out.WriteString("<" + target + ">")
			links = rest
			continue
		}
		out.WriteString(links[:n])
		links = links[n:]
	}
	return out.String()
}
