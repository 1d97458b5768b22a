package everyday

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
)

// tmuxOptions are the options that take a value in the commands that start a program.
var tmuxOptions = argv.Grammar{Options: "-c=, -e=, -f=, -F=, -l=, -n=, -p=, -s=, -t=, -x=, -y=, -w=, -T=", StopAtOperand: true}

var keyOptions = argv.Grammar{Options: "-t=, -N=, -c=", StopAtOperand: true}

// tmux judges what a list of tmux commands runs or types.
func tmux(in *pack.Invocation) {
	for _, text := range in.Parsed.Values("-c") {
		in.Script(text, call.Child{})
	}
	for rest := in.Operands(); len(rest) > 0; {
		end := slices.Index(rest, ";")
		if end < 0 {
			end = len(rest)
		}
		if end > 0 {
			tmuxCommand(in, rest[0], rest[1:end])
		}
		rest = rest[min(end+1, len(rest)):]
	}
}

func tmuxCommand(in *pack.Invocation, name string, args []string) {
	// tmux takes any unambiguous prefix of a command, and its aliases are prefixes too or end like "neww".
	is := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case is("send"):
		typeIn(in, typed(keyOptions.Parse(args)))
	case is("new", "sp", "respawn", "run", "if", "pipe", "popup", "display-po"):
		start(in, tmuxOptions.Parse(splitSwitches(args)), is("if"))
	case is("kill"):
		in.Do(action.Action{
			Category: action.Destructive, Operation: "kill", Target: strings.Join(args, " "),
			Traits: []action.Trait{action.Routine}, Summary: "ends tmux sessions or panes, and what runs in them",
		})
	case is("paste", "source"):
		in.Unseen("tmux", "has tmux run text that is not in the command")
	}
}

// splitSwitches drops -f where it is split-window's switch, and so is followed by another option.
func splitSwitches(args []string) []string {
	if i := slices.Index(args, "-f"); i >= 0 && (i+2 >= len(args) || strings.HasPrefix(args[i+1], "-")) {
		return slices.Delete(slices.Clone(args), i, i+1)
	}
	return args
}

// start judges a new pane's command: one argument is shell text, and several are a program.
func start(in *pack.Invocation, args *argv.Args, firstOnly bool) {
	child := call.Child{Env: args.Values("-e"), NoStdin: true}
	if dir, ok := args.Value("-c"); ok {
		child.Dir = in.Path(dir)
	}
	switch {
	case len(args.Operands) == 0:
	case len(args.Operands) == 1 || firstOnly:
		in.Script(args.Operands[0], child)
	default:
		child.Args = args.Operands
		in.Exec(child)
	}
}

// typed returns the text that send-keys types.
func typed(args *argv.Args) string {
	var text strings.Builder
	for _, key := range args.Operands {
		switch lower := strings.ToLower(key); {
		case args.Has("-l"):
			text.WriteString(key)
		case lower == "space" || lower == "tab":
			text.WriteByte(' ')
		case len(key) == 3 && key[1] == '-' && strings.Contains("cm", lower[:1]),
			slices.Contains([]string{"enter", "kpenter", "escape", "up", "down", "left", "right", "bspace", "home", "end"}, lower):
			text.WriteByte('\n')
		default:
			text.WriteString(key)
		}
	}
	return text.String()
}

// typeIn judges text typed into a terminal. What is not shell is meant for some other program there.
func typeIn(in *pack.Invocation, text string) {
	if _, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err != nil {
		in.Unseen("terminal", "types text into another terminal")
		return
	}
	in.Partial("the state of the other terminal is not known")
	in.Script(text, call.Child{NoStdin: true})
}
