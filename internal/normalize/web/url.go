package web

import (
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A URL is an address split as clients split it. Its parts are words, which net/url would refuse.
type URL struct {
	// Scheme and Host are in lower case. Port is empty where it is the scheme's default.
	Scheme, Host, Port string
	User, Password     string
	// Path starts with a slash. Query lacks its question mark.
	Path, Query string
}

// ParseURL splits an address, which may lack its scheme. It never fails.
func ParseURL(text string) URL {
	text, _, _ = strings.Cut(word.Unglob(text), "#") // a fragment is never sent
	u := URL{Scheme: "http"}
	if scheme, rest, ok := strings.Cut(text, ":/"); ok && isScheme(scheme) {
		u.Scheme, text = strings.ToLower(scheme), strings.TrimPrefix(rest, "/")
		if u.Scheme == "file" && !strings.HasPrefix(rest, "/") {
			text = "/" + text
		}
	}
	text, u.Query, _ = strings.Cut(text, "?")
	authority, rest, _ := strings.Cut(text, "/")
	u.Path = "/" + rest
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		u.User, u.Password, _ = strings.Cut(authority[:at], ":")
		authority = authority[at+1:]
	}
	u.Host, u.Port = SplitHost(authority)
	if u.Scheme == "http" && u.Port == "80" || u.Scheme == "https" && u.Port == "443" {
		u.Port = ""
	}
	return u
}

// HostOf returns the host in a URL, or in "user@host:port", without the brackets of an IPv6 address.
func HostOf(address string) string {
	// Most clients end the host at a backslash too.
	u := ParseURL(strings.ReplaceAll(address, `\`, "/"))
	if word.Vague(u.Port) { // it could hold an @
		return u.Authority()
	}
	return strings.Trim(u.Host, "[]")
}

// SplitHost splits "host", "host:port" or "[address]:port".
func SplitHost(authority string) (host, port string) {
	host = authority
	colon := strings.LastIndexByte(authority, ':')
	if _, err := netip.ParseAddr(authority); err != nil && colon > strings.LastIndexByte(authority, ']') {
		host, port = authority[:colon], authority[colon+1:]
	}
	return strings.ToLower(host), port
}

func isScheme(text string) bool {
	return text != "" && !strings.ContainsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '+' && r != '-' && r != '_'
	})
}

// Authority returns the host, with the port if there is one.
func (u URL) Authority() string {
	if u.Port == "" {
		return u.Host
	}
	return u.Host + ":" + u.Port
}

// String spells the address one way.
func (u URL) String() string {
	text := u.Scheme + "://"
	if u.Password != "" {
		text += u.User + ":" + u.Password + "@"
	} else if u.User != "" {
		text += u.User + "@"
	}
	text += u.Authority() + u.Path
	if u.Query != "" {
		text += "?" + u.Query
	}
	return text
}

// Place names what is addressed, for a person and for the effect key.
func (u URL) Place() string { return u.Authority() + strings.TrimSuffix(path.Clean(u.Path), "/") }

// FileName returns the name under which clients save the address, or "".
func (u URL) FileName() string { return u.Path[strings.LastIndexByte(u.Path, '/')+1:] }

// segments returns the path's elements as a server reads them. A dot counts the same when it is encoded.
func (u URL) segments() []string { return resolveDots(splitPath(u.Path)) }

func splitPath(text string) []string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '/' })
	for i, part := range parts {
		parts[i] = Unescape(part)
	}
	return parts
}

func resolveDots(parts []string) []string {
	var kept []string
	for _, part := range parts {
		if part == ".." {
			kept = kept[:max(len(kept)-1, 0)]
		} else if part != "." {
			kept = append(kept, part)
		}
	}
	return kept
}

// hostName returns the host as a resolver reads it: 2852039166 and 0xa9fea9fe are addresses too.
func (u URL) hostName() string {
	host := strings.TrimSuffix(Unescape(u.Host), ".")
	if host != "" && host[0] >= '0' && host[0] <= '9' && !strings.Contains(host, ".") {
		if n, err := strconv.ParseUint(host, 0, 32); err == nil {
			return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}).String()
		}
	}
	return host
}

// Unescape decodes percent signs, and leaves text that is not validly encoded as it is.
func Unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
