package unix

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

var envGrammar = argv.Grammar{
	Options: `-i --ignore-environment, -u --unset=, -C --chdir=, -S --split-string=, -a --argv0=, -P=, -0 --null,
		--block-signal?, --default-signal?, --ignore-signal?, --list-signal-handling, --help, --version`,
	Cosmetic: "-v --debug", StopAtOperand: true, Abbreviations: true,
}

func env(c *call.Call) {
	args := envGrammar.Parse(c.Args)
	child := call.Child{Env: args.Values("--unset"), ClearEnv: args.Has("--ignore-environment")}
	child.Dir, _ = args.Value("--chdir")
	rest := args.Operands
	if len(rest) > 0 && rest[0] == "-" {
		child.ClearEnv, rest = true, rest[1:]
	}
	if split, ok := args.Value("--split-string"); ok {
		child.Args = append([]string{c.Name}, rest...)
		c.Script("env "+split+` "$@"`, child)
		return
	}
	settings, command := cutSettings(rest)
	child.Env, child.Args = append(child.Env, settings...), command
	if len(command) == 0 || args.Has("--help", "--version") {
		c.Observe("list")
		if !child.ClearEnv {
			c.Draws(word.Data + word.Mixed)
		}
		return
	}
	// The child's step holds its variables and directory, which is all that these options change.
	if args.Understood() && len(args.CanonicalOptions("--unset", "--chdir", "--ignore-environment")) == 0 {
		c.Transparent()
	}
	c.Exec(child)
}

// cutSettings separates leading NAME=value words from the command after them.
func cutSettings(words []string) (settings, command []string) {
	end := slices.IndexFunc(words, func(each string) bool { return !strings.Contains(each, "=") })
	if end < 0 {
		return words, nil
	}
	// In env $(cat .env) command, the unknown word is settings far more often than a program.
	if word.Vague(words[end]) && !word.From(words[end], word.Network) && end+1 < len(words) && word.From(words[end], word.Secret) {
		more, rest := cutSettings(words[end+1:])
		return slices.Concat(words[:end], []string{word.Secret + "=" + word.Secret}, more), rest
	}
	return words[:end], words[end:]
}
