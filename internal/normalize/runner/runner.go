// Package runner finds the command inside the arguments of the programs that run one, where that
// takes more than a pack can say.
package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/guess"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/script"
	"github.com/caveat-gate/caveat/internal/normalize/task"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// Via returns the code in this package that a pack names, or nil.
func Via(name string) pack.Via {
	switch name {
	case "joined-shell":
		return joinedShell
	case "javascript-code":
		return javascriptCode
	case "prints-program":
		return printsProgram
	case "remove-globs":
		return removeGlobs
	case "dotenv":
		return dotenv
	case "hyperfine":
		return hyperfine
	case "nix-command":
		return nixCommand
	case "python-run":
		return pythonRun
	case "python-tool":
		return pythonTool
	case "task-names":
		return taskNames
	case "program-arguments":
		return programArguments
	case "go-run":
		return goRun
	case "gradle":
		return gradle
	case "cmake-command":
		return cmakeCommand
	case "xcode-export":
		return xcodeExport
	}
	return nil
}

func joinedShell(in *pack.Invocation) { in.Script(strings.Join(in.With, " "), call.Child{}) }

func javascriptCode(in *pack.Invocation) {
	for _, text := range in.With {
		script.Code(in.Call, script.JavaScript, text, nil)
	}
}

// printsProgram gives the output of `mise which` and the like: a path that ends in the name asked for.
func printsProgram(in *pack.Invocation) {
	for _, name := range in.With {
		in.Print(word.Unknown + "/bin/" + name + "\n")
	}
}

// removeGlobs deletes paths whose globs the program expands itself.
func removeGlobs(in *pack.Invocation) {
	for _, pattern := range in.With {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		before, rest, _ := strings.Cut(pattern, "{")
		group, after, braced := strings.Cut(rest, "}")
		if !braced {
			before, group, after = pattern, "", ""
		}
		for each := range strings.SplitSeq(group, ",") {
			files.Delete(in.Call, word.Glob(strings.ReplaceAll(before+each+after, "**/", word.Deep)), true)
		}
	}
}

func dotenv(in *pack.Invocation) {
	sources := in.Parsed.Values("-e", "--file")
	if len(sources) == 0 || in.Name == "dotenvx" && !in.Parsed.Has("--file") {
		sources = append(sources, ".env")
	}
	if in.Parsed.Has("-p") {
		in.Draws(files.Read(in.Call, sources[0]))
		return
	}
	var env []string
	for _, source := range slices.Backward(sources) {
		if strings.Contains(source, "=") {
			env = append(env, source)
		} else {
			env = append(env, task.EnvFile(in.Call, source)...)
		}
	}
	command := in.Operands()
	if dashes := slices.Index(command, "--"); in.Parsed.Has("-c") && in.Parsed.Dashes < 0 && dashes > 0 {
		command = command[dashes+1:] // -c took the name of an environment
	}
	in.Exec(call.Child{Args: command, Env: append(env, in.Parsed.Values("-v")...)})
}

// maxVariants bounds the commands that hyperfine's parameters are expanded into.
const maxVariants = 64

func hyperfine(in *pack.Invocation) {
	commands := slices.Concat(in.Parsed.Values("--setup", "--prepare", "--reference"), in.Operands(), in.Parsed.Values("--conclude", "--cleanup"))
	for _, option := range in.Parsed.Options {
		if len(option.Values) != 2 {
			continue
		}
		values := strings.Split(option.Values[1], ",")
		if len(values)*len(commands) > maxVariants {
			values = []string{word.Unknown}
		}
		var variants []string
		for _, text := range commands {
			for _, value := range values {
				variants = append(variants, strings.ReplaceAll(text, "{"+option.Values[0]+"}", value))
			}
		}
		commands = slices.Compact(variants)
	}
	for _, text := range commands {
		in.Script(text, call.Child{Captured: !in.Parsed.Has("--show-output")})
	}
}

// nixCommand reads the raw arguments, since --command takes all that follow it.
func nixCommand(in *pack.Invocation) {
	in.Respell(append([]string{"?"}, in.Args...))
	if in.Words()[0] != "run" {
		if at := slices.IndexFunc(in.Args, func(arg string) bool { return arg == "-c" || arg == "--command" }); at >= 0 {
			in.Exec(call.Child{Args: in.Args[at+1:]})
		} else if in.Piped {
			in.Exec(call.Child{Args: []string{"bash"}})
		}
		return
	}
	words := append(slices.Clone(in.Operands()), ".")[:max(1, len(in.Operands()))]
	flake, attribute, _ := strings.Cut(words[0], "#")
	switch {
	case flake == "nixpkgs" || strings.HasPrefix(flake, "nixpkgs/") || strings.HasPrefix(strings.ToLower(flake), "github:nixos/nixpkgs"):
		words[0] = attribute[strings.LastIndexByte(attribute, '.')+1:]
		in.Exec(call.Child{Args: words})
	case strings.Contains(flake, ":") && !strings.HasPrefix(flake, "path:") && !strings.Contains(flake, "file:"):
		in.Downloaded()
	default:
		workspaceProgram(in.Call, words[0], append([]string{attribute}, words[1:]...))
	}
}

// workspaceProgram records a run of compiled code, which only its arguments say anything about.
func workspaceProgram(c *call.Call, name string, args []string) {
	if !guess.Unread(c, name, args) {
		c.Unseen(name, "builds and runs "+name)
	}
}

func pythonChild(in *pack.Invocation, args []string) call.Child {
	child := call.Child{Args: args}
	if dir, ok := in.Parsed.Value("--directory"); ok {
		child.Dir = in.Path(dir)
	}
	for _, file := range in.Parsed.Values("--env-file") {
		child.Env = append(child.Env, task.EnvFile(in.Call, file)...)
	}
	return child
}

// pythonRun judges a runner that takes a program, a script or a module.
func pythonRun(in *pack.Invocation) {
	command := in.Operands()
	switch {
	case len(command) == 0:
		return
	case fromAddress(command[0]):
		in.Downloaded()
		return
	case in.Parsed.Has("--module"):
		command = append([]string{"python", "-m"}, command...)
	case in.Parsed.Has("--script", "--gui-script") || in.Name == "coverage" || command[0] == "-" || path.Ext(command[0]) == ".py":
		command = append([]string{"python"}, command...)
	}
	in.Exec(pythonChild(in, command))
}

func fromAddress(spec string) bool {
	return strings.Contains(spec, "://") && !strings.Contains(spec, "file://")
}

// pythonTool judges uvx and `pipx run`, whose first operand is a requirement such as ruff==0.6.
func pythonTool(in *pack.Invocation) {
	command := slices.Clone(in.Operands())
	if len(command) == 0 {
		return
	}
	if from, _ := in.Parsed.Value("--from"); fromAddress(from) || fromAddress(command[0]) {
		in.Downloaded()
	}
	if end := strings.IndexAny(command[0], "@=<>!~[ "+word.Bracket); end > 0 {
		command[0] = command[0][:end]
	}
	switch {
	case command[0] == "awscli":
		command[0] = "aws"
	case path.Ext(command[0]) == ".py":
		command = append([]string{"python"}, command...)
	}
	in.Exec(pythonChild(in, command))
}
