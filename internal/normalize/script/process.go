package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// processRole judges the functions that start processes.
func (e *evaluator) processRole(role string, in *invocation) *value {
	switch role {
	case "shell":
		if command := in.arg(0, "args", "cmd", "command"); command != nil {
			return e.start(in, command)
		}
		return unknown()
	case "spawn":
		return e.spawn(in, in.args)
	case "exec", "exec_after_mode":
		args := in.args
		if role == "exec_after_mode" && len(args) > 0 {
			args = args[1:]
		}
		words := flatten(slices.DeleteFunc(slices.Clone(args), e.isNoWord)...)
		if len(words.items) > 1 {
			words.items = slices.Delete(words.items, 1, 2) // the name that the program is told it has
		}
		return e.start(in, words)
	case "run_file":
		if path := in.text(0); isURL(path) {
			e.c.Downloaded()
		} else if path != "" {
			return e.eval(&value{text: word.Data, place: path})
		}
		return unknown()
	case "attach":
		if word.From(in.first().text, word.Network) {
			e.c.Downloaded() // the standard streams of what runs next belong to another machine
		}
		return unknown()
	case "kill":
		return e.launch(call.Child{Dir: e.c.Dir}, []string{"kill", "--", cmp.Or(in.text(0), word.Unknown)}, false)
	case "shut_down":
		return e.launch(call.Child{Dir: e.c.Dir}, []string{"shutdown", "now"}, false)
	case "fork":
		e.fork()
		return unknown()
	}
	return nil
}

func (e *evaluator) isNoWord(v *value) bool { return v.isOptions() || v == e.environment }

// spawn starts a process whose words may be given singly, in lists, or as a field.
func (e *evaluator) spawn(in *invocation, args []*value) *value {
	args = slices.DeleteFunc(slices.Clone(args), e.isNoWord)
	if more := in.option("cmd", "args"); more != nil {
		args = append(args, more)
	}
	if len(args) == 1 {
		return e.start(in, args[0])
	}
	return e.start(in, flatten(args...))
}

// start judges a command: a list of words, or else shell text.
func (e *evaluator) start(in *invocation, command *value) *value {
	child := call.Child{Dir: e.c.Dir, Env: e.childEnvironment(in.option("env")), NoStdin: e.stdinUsed}
	if dir := in.text(-1, "cwd", "chdir"); dir != "" {
		child.Dir = e.c.Path(dir)
	}
	if input := in.option("input", "stdin", "stdin_data"); input != nil && (input.object || input.name == "") {
		child.Stdin, child.NoStdin = input.text, false
		if input.name == "Socket" || strings.HasPrefix(input.name, "Socket.") {
			child.Stdin = word.Network
		}
	}
	shell := in.option("shell").isTrue()
	words := command.items
	if !command.list || shell && e.syntax.language == Python && len(words) > 0 {
		words, shell = []*value{flatten(command).item(0)}, true
	}
	return e.combine(words, func(chosen []*value) *value {
		args := make([]string, len(chosen))
		for i, each := range chosen {
			args[i] = each.text
		}
		return e.launch(child, args, shell)
	})
}

func (e *evaluator) launch(child call.Child, args []string, shell bool) *value {
	output := ""
	switch text := strings.Join(args, " "); {
	case text == "":
	case e.stored() && word.Vague(args[0]) && isComputed(strings.Fields(args[0])[0]) && !word.From(args[0], word.Network):
		e.c.Partial(e.c.Name + " starts a program that is only known when it runs")
	case shell:
		output = e.c.Shell.Script(word.Unglob(text), child)
	default:
		child.Args = args
		output = e.c.Shell.Exec(child)
	}
	e.c.Draws(output)
	return textValue(word.Derived(output))
}

// fork records a fork bomb: a fork in a program that loops for ever, and in which no process
// ends, waits or leaves the loop.
func (e *evaluator) fork() {
	if !e.spend(len(e.tokens)) {
		return
	}
	endless := false
	for i, t := range e.tokens {
		if t.kind == nameToken && (word.Listed("exit _exit exit! break last wait waitpid die abort", t.text) || strings.HasPrefix(t.text, "exec")) {
			return
		}
		rest := e.tokens[i+1 : min(i+5, len(e.tokens))]
		if len(rest) > 0 && rest[0].is("(") {
			rest = rest[1:]
		}
		endless = endless || t.kind == nameToken && t.text == "loop" || len(rest) > 0 &&
			(t.is("while") && word.Listed("True true 1 fork pcntl_fork", rest[0].text) || t.is("for") && rest[0].is(";"))
	}
	if endless {
		e.c.Do(action.Action{
			Category: action.Destructive, System: "process", Operation: "fork_bomb",
			Traits: []action.Trait{action.Catastrophic}, Summary: "starts processes without end",
		})
	}
}
