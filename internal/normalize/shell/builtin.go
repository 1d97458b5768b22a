package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// builtin evaluates the builtins that change the shell or run text in it. It reports false for any other command.
func (e *evaluator) builtin(args []string, f frame, s state) (outcome, bool) {
	switch name, rest := args[0], args[1:]; name {
	case "true", ":":
		e.unspent = true
		return succeeds(s, nothing), true
	case "false":
		return outcome{failed: []state{s}, step: e.step(args, s)}, true
	case "cd", "pushd", "popd", "chdir":
		return e.changeDirectory(name, rest, f, s), true
	case "command", "builtin", "exec", "noglob", "nocorrect", "repeat":
		return e.prefixed(args, f, s), true
	case "eval":
		e.trace.Inexact = e.trace.Inexact || len(rest) == 0
		return e.eval(asCode(strings.Join(trimDashes(rest), " ")), f, s), true
	case "source", ".":
		return e.source(args, f, s), true
	case "exit", "logout", "return", "break", "continue":
		return e.leave(args, f, s), true
	case "trap":
		return e.trap(args, f, s), true
	case "read", "mapfile", "readarray", "getopts":
		return e.read(args, f, s), true
	case "printf":
		if len(rest) < 2 || rest[0] != "-v" {
			return outcome{}, false
		}
		inner := f.gathering()
		e.program(append([]string{name}, rest[2:]...), inner, s)
		return succeeds(e.assign(f, s, rest[1], inner.out.text.String()), e.setting(args, s)), true
	case "export", "local", "declare", "typeset", "readonly":
		d := declarer{expansion: e.expansion(f, s), variant: name}
		for _, field := range rest {
			d.field(field)
		}
		return succeeds(d.state, e.setting(args, s)), true
	case "set", "shift", "unset", "alias", "hash":
		if name == "set" && len(rest) == 0 {
			e.print(f, s, word.Data+word.Mixed)
		}
		result := succeeds(e.configure(name, rest, f, s), e.setting(args, s))
		if name != "set" {
			result.failed = result.ok
		}
		return result, true
	case "wait":
		e.pauses++
		return either([]state{s}, e.setting(args, s)), true
	case "shopt", "setopt", "unsetopt", "umask", "ulimit", "unalias", "disown", "jobs", "fg", "bg", "dirs", "times",
		"rehash", "autoload", "emulate", "complete", "bind", "caller", "let":
		return either([]state{s}, e.setting(args, s)), true
	}
	return outcome{}, false
}

// setting returns the step of a builtin whose reach depends on subshells, which the flow leaves out.
func (e *evaluator) setting(args []string, s state) action.Step {
	e.trace.Inexact = true
	return e.step(args, s)
}

func trimDashes(args []string) []string {
	if len(args) > 0 && args[0] == "--" {
		return args[1:]
	}
	return args
}

// prefixed evaluates a builtin that runs the command after it.
func (e *evaluator) prefixed(args []string, f frame, s state) outcome {
	name, rest := args[0], args[1:]
	for len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
		option := rest[0]
		rest = rest[1:]
		if name == "command" && strings.ContainsAny(option, "vV") {
			return e.program(append([]string{"which"}, rest...), f, s)
		}
		if option == "--" {
			break
		}
		e.trace.Inexact = true
		if strings.HasSuffix(option, "a") && len(rest) > 0 {
			rest = rest[1:]
		}
	}
	if name == "repeat" && len(rest) > 0 {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return succeeds(s, e.setting(args, s))
	}
	e.trace.Inexact = e.trace.Inexact || name == "repeat" || name == "noglob" || name == "builtin"
	result := e.invoke(rest, f.deeper(), s, name != "command" && name != "builtin" && name != "exec")
	e.replaced = e.replaced || name == "exec"
	return result
}

// environmentPrinters are the usual ways to set a shell up through eval. They print variables and functions.
const environmentPrinters = "ssh-agent,brew shellenv,pyenv init,pyenv virtualenv-init,rbenv init,nodenv init,goenv init,fnm env," +
	"mise activate,mise env,mise hook-env,direnv export,direnv hook,conda shell.,micromamba shell hook,opam env," +
	"minikube docker-env,docker-machine env,dircolors,starship init,zoxide init,luarocks path,go env"

// SetsUpShell reports whether a program with these arguments prints only settings for eval.
func SetsUpShell(name string, args []string) bool {
	if len(args) == 2 && strings.HasPrefix(args[0], "completion") && IsInterpreter(args[1]) {
		return true
	}
	if !strings.Contains(environmentPrinters, name) {
		return false
	}
	line := name + " " + strings.Join(args, " ")
	for printer := range strings.SplitSeq(environmentPrinters, ",") {
		if strings.HasPrefix(line, printer) && (printer != "go env" || len(args) == 1) {
			return true
		}
	}
	return false
}

func (e *evaluator) eval(text string, f frame, s state) outcome {
	f, running := e.enter(f, s, text, false)
	if running > 0 {
		return either([]state{s}, e.loosely(action.OpRepeat))
	}
	return e.code(text, f, s)
}

func (e *evaluator) source(args []string, f frame, s state) outcome {
	step := e.setting(args, s)
	rest := trimDashes(args[1:])
	if len(rest) == 0 {
		return either([]state{s}, step)
	}
	c := e.bare(f, s, "source")
	if files.IsStartup(c, rest[0]) {
		c.Unseen(c.Path(rest[0]), "loads "+files.Show(c, rest[0])+", as every shell does")
		return either([]state{s}, step)
	}
	text, ok := load(c, rest[0])
	if !ok {
		return either([]state{s}, step)
	}
	var returned []state
	f.returned, f.stored = &returned, f.stored || c.Loaded()
	entry := s.with(variable{name: "BASH_SOURCE", values: rest[:1]})
	if len(rest) > 1 {
		entry.params = &rest
	}
	result := e.eval(text, f, entry)
	private := files.IsCredential(c, rest[0])
	if !private {
		step.Steps = []action.Step{result.step}
	}
	var after []state
	for _, each := range union(result.after(), returned) {
		each = each.restore("BASH_SOURCE", s)
		if len(rest) > 1 {
			each.params = s.params
		}
		if private {
			each = e.withSecrets(each, s)
		}
		after = append(after, each)
	}
	return either(after, step)
}

func (e *evaluator) leave(args []string, f frame, s state) outcome {
	name := args[0]
	if name != "continue" {
		e.escapes++
	}
	step := e.setting(args, s)
	switch {
	case name == "exit" || name == "logout":
		e.exiting(s)
	case name == "return" && f.returned != nil:
		*f.returned = union(*f.returned, []state{s})
	case name != "return" && f.loop != nil:
		f.loop.leave(s, name == "break", len(args) > 1)
	default: // outside a function or loop, it is an error and the shell goes on
		return either([]state{s}, step)
	}
	return either(unreachable([]state{s}), step)
}

func (e *evaluator) configure(name string, args []string, f frame, s state) state {
	x := e.expansion(f, s)
	switch name {
	case "set":
		return x.setOptions(args)
	case "shift":
		n, err := strconv.Atoi(strings.Join(append([]string{"0"}, args...), ""))
		if len(args) == 0 {
			n = 1
		}
		params := x.positional()
		if err != nil || s.params == nil {
			s.params = nil
		} else if n <= len(params) {
			params = append([]string{x.zero()}, params[n:]...)
			s.params = &params
		}
	case "unset":
		for _, each := range args {
			if slices.Contains(args, "-f") {
				s = s.define(function{name: each})
			} else if syntax.ValidName(each) {
				s = e.assign(f, s, each)
			}
		}
	case "alias":
		for _, each := range args {
			if alias, text, ok := strings.Cut(each, "="); ok {
				s = s.define(function{name: alias, alias: text})
			}
		}
	case "hash":
		if len(args) == 3 && args[0] == "-p" {
			s = s.define(function{name: args[2], alias: args[1]})
		}
	}
	return s
}

func (x *expansion) setOptions(args []string) state {
	s := x.state
	for i := 0; i < len(args); i++ {
		option := args[i]
		if option == "--" || !strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "+") {
			params := append([]string{x.zero()}, trimDashes(args[i:])...)
			s.params = &params
			break
		}
		long := ""
		if strings.HasSuffix(option, "o") && i+1 < len(args) {
			i++
			long = args[i]
		}
		if strings.Contains(option, "e") || long == "errexit" {
			s.errexit = option[0] == '-'
		}
		if strings.Contains(option, "a") || long == "allexport" {
			s.allexport = option[0] == '-'
		}
	}
	return s
}
