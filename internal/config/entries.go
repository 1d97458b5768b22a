package config

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/caveat-gate/caveat/internal/sshkey"
)

// Each of these says why an entry would not match what its author meant, or returns "".

func vetText(entry string) string {
	switch {
	case entry == "":
		return "is empty"
	case entry != strings.TrimSpace(entry) || strings.ContainsFunc(entry, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "has a stray space or an invisible character"
	case strings.ContainsAny(entry, "?[]{}^$\\") || entry[0] == '!':
		return "uses a pattern or a variable that caveat does not read; the only wildcard is *"
	}
	return ""
}

func vetName(entry string) string {
	if strings.ContainsAny(entry, " ,;") {
		return "looks like several entries; put each in its own quotes"
	}
	return vetText(entry)
}

func vetBranch(entry string) string {
	if strings.HasPrefix(entry, "refs/") || strings.HasPrefix(entry, "origin/") || strings.ContainsAny(entry, "#:") {
		return `must be a branch's short name, such as "main"`
	}
	return vetName(entry)
}

func vetPath(entry string) string {
	if strings.Contains("/"+entry+"/", "/../") || strings.HasPrefix(entry, "~") && !strings.HasPrefix(entry, "~/") {
		return `must start at "/", at "~/" or in the workspace, without ".."`
	}
	return vetText(entry)
}

func vetDestination(entry string) string {
	place := ParsePlace(entry)
	if domain := strings.TrimPrefix(place.Host, "*."); entry != "" && (domain == "" || strings.Contains(domain+place.Path, "*")) {
		return `must name a host, as "api.example.com", "*.example.com/uploads" and "s3://bucket" do`
	}
	return vetName(entry)
}

func vetPush(entry string) string {
	remote, branch, found := strings.Cut(entry, "#")
	if !found {
		remote, branch = "", entry
	}
	host, _, hasPath := strings.Cut(branch, "/")
	if strings.ContainsAny(remote, ":@") || strings.HasSuffix(remote, ".git") || found && !strings.Contains(remote, "/") ||
		!found && hasPath && strings.Contains(host, ".") || vetBranch(branch) != "" {
		return `must be a branch, such as "main", or a repository and a branch, such as "github.com/acme/shop#main"`
	}
	return vetName(entry)
}

// Idle finds the entries that most likely match nothing. They break no policy, since a host's name need not have a dot.
func (c *Config) Idle() (faults []error) {
	for _, entry := range c.AllowPush {
		remote, _, found := strings.Cut(entry, "#")
		host, path, _ := strings.Cut(remote, "/")
		if found && host != "" && host != "localhost" && !strings.ContainsAny(host, ".*") && !strings.Contains(path, "/") {
			faults = append(faults, fmt.Errorf("%s: %q in %s names no host; write %q or, if %s is the host, %q",
				c.Where(AllowPush), entry, AllowPush, "github.com/"+entry, host, "*"+entry))
		}
	}
	return faults
}

// A Place is where data goes. Its scheme is empty for the web, for ssh and for mail.
type Place struct{ Scheme, User, Host, Port, Path string }

// ParsePlace reads a URL with or without its scheme, a mail address, or scp's user@host:path.
func ParsePlace(text string) (p Place) {
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.ContainsAny(scheme, "/.:@") {
		text = rest
		switch scheme = strings.ToLower(scheme); scheme {
		case "http", "https", "ssh":
		default:
			p.Scheme = scheme
		}
	}
	authority, path, _ := strings.Cut(text, "/")
	if user, rest, found := strings.Cut(authority, "@"); found && !strings.Contains(user, ":") {
		p.User, authority = user, rest
	}
	host, port, _ := strings.Cut(authority, ":")
	if strings.Trim(port, "0123456789") != "" {
		port, path = "", port+"/"+path
	}
	p.Host, p.Port, p.Path = strings.ToLower(host), port, strings.Trim(path, "/")
	return p
}

func vetKey(entry string) string {
	if _, err := sshkey.Parse(entry); err != nil {
		return "cannot be used: " + err.Error()
	}
	return ""
}
