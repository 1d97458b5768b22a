package web

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// OwnRepository reports whether a place such as "github.com/acme/shop" is a remote of the workspace.
func OwnRepository(c *call.Call, place string) bool {
	repo := c.Facts.Repo(c.Workspace)
	return repo != nil && slices.ContainsFunc(repo.Config().Remotes(), func(remote string) bool {
		return strings.EqualFold(gitrepo.NormalizeURL(repo.RemoteURL(remote)), place)
	})
}

// foreignSecret reports whether a credential that the request presents belongs somewhere else.
func (x *exchange) foreignSecret(credentials string) bool {
	standing := x.c.StandingAt(x.URL.hostName())
	// A variable accounts for one credential, even if a file set it.
	if strings.Count(credentials, word.Secret) > 1 && slices.ContainsFunc(x.c.Read, func(path string) bool { return files.IsCredential(x.c, path) }) {
		standing = max(standing, call.Untraced)
	}
	return standing == call.Foreign || standing == call.Untraced && x.service.name == "" && !word.Vague(x.URL.Host)
}

// borrowedIdentity returns whom a header asks the server to act as, or "".
func (x *exchange) borrowedIdentity() string {
	for _, header := range x.Headers {
		if name, value := splitHeader(header); name == "sudo" || strings.Contains(name, "impersonat") || strings.HasSuffix(name, "on-behalf-of") || strings.HasSuffix(name, "run-as") {
			return value
		}
	}
	return ""
}

// switchesOffGuard reports whether a field of the request turns a safeguard off.
func (x *exchange) switchesOffGuard() bool {
	for name := range x.fields() {
		guards := func(part string) bool { return strings.Contains(strings.ToLower(name), part) }
		if slices.ContainsFunc([]string{"two_factor", "mfa", "protect", "audit", "encrypt", "signature", "scanning", "enforce"}, guards) && among(x.text(name), "false|off|disabled") {
			return true
		}
	}
	return false
}

// opensToAll reports whether a field or a header makes what the request stores public.
func (x *exchange) opensToAll() bool {
	return x.meets("type=anyone") || x.meets("scope=anonymous") || x.meets("visibility=public") || x.meets("public=true") || slices.ContainsFunc(x.Headers, func(header string) bool {
		name, value := splitHeader(header)
		return strings.HasSuffix(name, "-acl") && strings.HasPrefix(value, "public") || strings.HasSuffix(name, "-public-access")
	})
}
