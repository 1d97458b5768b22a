package guess

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
)

// wrapped judges a well-known command among the arguments, and returns how many precede it.
func wrapped(c *call.Call) int {
	direct := true // only options, their values and verbs such as "run" have been seen
	for i, arg := range c.Args {
		previous := ""
		if i > 0 {
			previous = c.Args[i-1]
		}
		first, _, spaced := strings.Cut(arg, " ")
		switch {
		case isOption(arg):
		case spaced && listed("script", previous) && listed("command", first):
			c.Script(arg, call.Child{})
		case i+1 < len(c.Args) && listed("command", arg) && (previous == "--" || direct && isCommand(c.Args[i:], previous)):
			c.Exec(call.Child{Args: c.Args[i:]})
			return i
		case !isOption(previous) && !listed("launcher", arg):
			direct = false
		}
	}
	return len(c.Args)
}

// isCommand tells a command from a subcommand or a value of the same name.
func isCommand(args []string, previous string) bool {
	switch args[0] {
	case "rm":
		return strings.HasPrefix(args[1], "-r") || strings.HasPrefix(args[1], "-fr") || strings.HasPrefix(args[1], "-R")
	case "env", "make", "node", "ssh", "python", "python3":
		return listed("launcher", previous)
	}
	return !listed("names", previous)
}
