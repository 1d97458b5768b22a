package gitrepo

import (
	"path"
	"slices"
	"strings"
)

// RemoteURL returns the address that a remote is fetched from, or "" if there is no such remote.
// It may hold a password: see [NormalizeURL].
func (r *Repo) RemoteURL(name string) string {
	config := r.Config()
	urls := config.Values("remote." + name + ".url")
	if len(urls) == 0 {
		return ""
	}
	url, _ := config.rewrite(urls[0], "insteadof")
	return url
}

// Remotes returns the names of the remotes that have an address.
func (c Config) Remotes() []string {
	var names []string
	for _, setting := range c.Settings {
		if section, remote, name := setting.Parts(); section == "remote" && (name == "url" || name == "pushurl") {
			names = append(names, remote)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// PushURLs returns every address that a push goes to, given a remote's name or an address.
func (c Config) PushURLs(remote string) []string {
	urls := c.Values("remote." + remote + ".pushurl")
	if len(urls) == 0 {
		if urls = c.Values("remote." + remote + ".url"); len(urls) == 0 {
			urls = []string{remote}
		}
		var aliases []string
		for _, url := range urls {
			if alias, ok := c.rewrite(url, "pushinsteadof"); ok {
				aliases = append(aliases, alias)
			}
		}
		if len(aliases) > 0 {
			return aliases
		}
	}
	for i, url := range urls {
		urls[i], _ = c.rewrite(url, "insteadof")
	}
	return urls
}

// rewrite applies the url.<base>.<rule> with the longest match.
func (c Config) rewrite(url, rule string) (string, bool) {
	result, longest := url, -1
	for _, setting := range c.Settings {
		section, base, name := setting.Parts()
		if section == "url" && name == rule && len(setting.Value) > longest && strings.HasPrefix(url, setting.Value) {
			result, longest = base+url[len(setting.Value):], len(setting.Value)
		}
	}
	return result, longest >= 0
}

// A URL is the address of a repository. Host is empty for a path on this machine.
type URL struct{ Scheme, User, Host, Path string }

// ParseURL reads any form of address that git accepts. User includes the password, if there is one.
func ParseURL(address string) URL {
	var url URL
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		url.Scheme = strings.ToLower(scheme)
		url.Host, url.Path, _ = strings.Cut(rest, "/")
		url.Path = "/" + url.Path
	} else if host, rest, ok := strings.Cut(address, ":"); ok && !strings.Contains(host, "/") {
		url = URL{Scheme: "ssh", Host: host, Path: rest}
	} else {
		return URL{Scheme: "file", Path: address}
	}
	if at := strings.LastIndexByte(url.Host, '@'); at >= 0 {
		url.User, url.Host = url.Host[:at], url.Host[at+1:]
	}
	return url
}

// NormalizeURL names a repository the same way for every protocol, without credentials:
// "github.com/acme/shop". A path on this machine is only cleaned.
func NormalizeURL(address string) string {
	url := ParseURL(address)
	if url.Scheme == "file" {
		return path.Clean(url.Path)
	}
	host := strings.ToLower(url.Host)
	for _, usual := range [...]string{":22", ":80", ":443", ":9418"} {
		host = strings.TrimSuffix(host, usual)
	}
	name, _, _ := strings.Cut(url.Path, "?")
	return host + strings.TrimSuffix(path.Clean("/"+name), ".git")
}
