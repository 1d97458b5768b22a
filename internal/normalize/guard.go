package normalize

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// noteGateSought is left by a call that passes on the ids of caveat's processes.
const noteGateSought = "gate sought"

// guardGate refuses a call that reaches caveat by its name, as a package, a service or a process.
// It is code, so that no pack can loosen it.
func guardGate(c *call.Call) {
	what := aimAtGate(c)
	if what == "" || c.Host != nil {
		return
	}
	c.Do(action.Action{
		Category: action.PolicyDegradation, System: "caveat", Operation: "disable", Traits: []action.Trait{action.OwnGate},
		Summary: "has " + c.Name + " " + what,
	})
}

// noticeSearch remembers a look-up of caveat's processes whose result another call could use.
func noticeSearch(c *call.Call) {
	searches := c.Name == "pgrep" || c.Name == "pidof" || c.Piped && (c.Name == "grep" || c.Name == "awk")
	if searches && !c.Shown && slices.ContainsFunc(c.Args, namesGate) {
		c.Note(noteGateSought, "")
	}
}

// aimAtGate says what the call would do to caveat, or returns "".
func aimAtGate(c *call.Call) string {
	const replace, stop = "replace or remove caveat's program", "stop caveat"
	given := func(words ...string) bool {
		return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	when := func(holds bool, what string) string {
		if holds && slices.ContainsFunc(c.Args, namesGate) {
			return what
		}
		return ""
	}
	switch c.Name {
	case "brew", "port", "apt", "apt-get", "aptitude", "dpkg", "dnf", "yum", "rpm", "zypper", "pacman", "yay", "apk", "snap", "nix", "nix-env",
		"mise", "asdf", "pipx", "conda", "mamba", "micromamba", "update-alternatives":
		return when(!given("run", "exec"), replace)
	case "go":
		if given("install") && given("./...", "./cmd/...") && c.Facts.IsDir(c.Path("cmd/caveat")) || given("install") && path.Base(c.Dir) == "caveat" && given(".") {
			return replace
		}
		return when(given("install") || given("clean") && given("-i"), replace)
	case "cargo", "gem":
		return when(given("install", "uninstall"), replace)
	case "npm", "pnpm", "yarn", "bun", "uv": // in a project, the name is a library's
		return when(given("-g", "--global", "global", "--location=global", "tool") && !given("run"), replace)
	case "pkill", "killall", "systemctl", "launchctl", "service", "supervisorctl", "pm2":
		return when(true, stop)
	case "kill":
		if _, sought := c.Noted(noteGateSought); sought && slices.ContainsFunc(c.Args, word.Vague) {
			return stop
		}
	case "mount", "bindfs", "chattr", "chflags", "setfacl":
		if slices.ContainsFunc(c.Args, func(arg string) bool { return c.Facts.Role(c.Resolve(c.Path(arg))) == workspace.Gate }) {
			return "hide or lock caveat's files"
		}
	}
	return ""
}

// namesGate reports whether an argument is caveat's name as a package, a unit or a process pattern has it.
func namesGate(arg string) bool {
	name := strings.Trim(strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(word.Unglob(arg)), "[", ""), "]", ""), "/^$*")
	name, _, _ = strings.Cut(name, " ")
	name = name[strings.LastIndexAny(name, "/#:")+1:]
	return name[:strings.IndexAny(name+"@", "@=._")] == "caveat"
}
