// Package unix judges the everyday programs that a pack cannot describe, because they have a
// language of their own or because what they print or copy matters to the rest of the command.
package unix

import "github.com/caveat-gate/caveat/internal/normalize/call"

// Handler returns the handler of a program, or nil. Homebrew's g-prefixed GNU tools count.
func Handler(name string) call.Handler {
	switch name {
	case "echo", "gecho", "print":
		return echo
	case "printf", "gprintf":
		return printf
	case "cat", "gcat":
		return cat
	case "tee", "gtee":
		return tee
	case "base64", "gbase64":
		return decode
	case "mktemp", "gmktemp":
		return mktemp
	case "pwd", "dirname", "basename", "realpath", "grealpath", "readlink", "greadlink":
		return pathText
	case "which":
		return which
	case "test", "[":
		return func(c *call.Call) { c.Observe("test") }
	case "expect":
		return expect
	case "env", "genv":
		return env
	case "sudo", "doas", "pkexec", "run0", "sudoedit":
		return sudo
	case "su", "runuser":
		return su
	case "xargs", "gxargs":
		return xargs
	case "parallel":
		return parallel
	case "find", "gfind", "bfs":
		return find
	case "cp", "gcp", "mv", "gmv", "ln", "gln", "link", "install", "ginstall", "ditto":
		return transfer
	case "dd", "gdd", "dcfldd", "dc3dd":
		return dd
	case "chmod", "gchmod", "chown", "gchown", "chgrp":
		return permit
	case "sed", "gsed":
		return sed
	case "tar", "gtar", "bsdtar":
		return tar
	case "rsync", "openrsync":
		return rsync
	case "caveat":
		return gate
	}
	return nil
}

// asksForHelp reports whether the call only prints its help or version, and if so records that.
func asksForHelp(c *call.Call) bool {
	asks := len(c.Args) > 0 && (c.Args[0] == "--help" || c.Args[0] == "--version")
	if asks {
		c.Observe("help")
	}
	return asks
}
