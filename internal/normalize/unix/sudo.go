package unix

import (
	"slices"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

var sudoGrammar = argv.Grammar{
	Options: `-u --user=, -g --group=, -D --chdir=, -R --chroot=, -C --close-from=, -p --prompt=, -r --role=, -t --type=, -h --host=,
		-T --command-timeout=, -U --other-user=, -A --askpass, -b --background, -B --bell, -E, --preserve-env?, -e --edit, -H --set-home,
		-i --login, -s --shell, -K --remove-timestamp, -k --reset-timestamp, -l --list, -n --non-interactive, -N --no-update,
		-P --preserve-groups, -S --stdin, -V --version, -v --validate, --help`,
	StopAtOperand: true, Abbreviations: true,
}

func sudo(c *call.Call) {
	args := sudoGrammar.Parse(c.Args)
	child := call.Child{User: "root"}
	if user, ok := args.Value("--user"); ok {
		child.User = user
	}
	child.Dir, _ = args.Value("--chdir")
	child.Env, child.Args = cutSettings(args.Operands)
	switch {
	case args.Has("--list", "--version", "--help"):
		c.Observe("list")
	case args.Has("--edit") || c.Name == "sudoedit":
		c.Respell(args.Canonical())
		for _, path := range args.Operands {
			files.Write(c, path, files.Edit, word.Unknown)
		}
	case len(child.Args) > 0:
		if args.Understood() {
			c.Respell(args.CanonicalOptions())
		}
		c.Anywhere()
		c.Exec(child)
	case args.Has("--login", "--shell"):
		userShell(c, child)
	}
}

var suGrammar = argv.Grammar{
	Options: `-c --command=, --session-command=, -u --user=, -g --group=, -G --supp-group=, -s --shell=, -w --whitelist-environment=,
		-l --login, -m -p --preserve-environment, -f --fast, -P --pty, -h --help, -V --version`,
	Abbreviations: true,
}

func su(c *call.Call) {
	args := c.Parse(&suGrammar)
	operands := slices.DeleteFunc(slices.Clone(args.Operands), func(each string) bool { return each == "-" })
	child := call.Child{User: "root"}
	if user, ok := args.Value("--user"); ok {
		child.User, child.Args = user, operands
	} else if len(operands) > 0 {
		child.User = operands[0]
	}
	switch commands := args.Values("--command", "--session-command"); {
	case args.Has("--help", "--version"):
		c.Observe("help")
	case len(commands) > 0:
		c.Script(commands[len(commands)-1], child)
	case len(child.Args) > 0:
		c.Exec(child)
	default:
		userShell(c, child)
	}
}

// userShell judges starting another user's shell.
func userShell(c *call.Call, child call.Child) {
	if c.Piped {
		child.Args = []string{"sh"}
		c.Exec(child)
		return
	}
	c.Become(child.User)
}
