package task

import (
	"path"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/script"
)

// denoRun judges a module: a file, an address, or a package's program.
func denoRun(in *pack.Invocation) {
	if len(in.With) == 0 {
		return
	}
	module, args := in.With[0], in.With[1:]
	switch scheme, spec, _ := strings.Cut(module, ":"); {
	case module == "-":
		script.Input(in.Call, script.JavaScript, args)
	case scheme == "http" || scheme == "https":
		in.Downloaded()
	case scheme == "npm" || scheme == "jsr":
		in.Exec(call.Child{Args: append([]string{binaryOf(spec)}, args...)})
	case in.Words()[0] == "x":
		in.Exec(call.Child{Args: append([]string{binaryOf(module)}, args...)})
	case strings.ContainsAny(module, "./") || !runDenoTask(in, denoConfig(in), module, args):
		script.File(in.Call, script.JavaScript, module, args)
	}
}

func denoConfig(in *pack.Invocation) string {
	if file, ok := in.Parsed.Value("--config"); ok {
		return within(in.Call, in.Dir, file)
	}
	return findUp(in.Call, in.Dir, "deno.json", "deno.jsonc")
}

func denoTask(in *pack.Invocation) {
	words := in.Operands()
	if len(words) == 0 {
		return
	}
	if in.Parsed.Has("--eval") {
		in.Script(withArguments(words[0], words[1:]), call.Child{Dir: startDir(in)})
		return
	}
	configs := []string{denoConfig(in)}
	if in.Parsed.Has("--recursive", "--filter") {
		root, _ := load(in.Call, configs[0], "JSON", parseJSON)
		for _, marker := range [...]string{"deno.json", "deno.jsonc"} {
			for _, dir := range memberDirs(in.Call, path.Dir(configs[0]), root.texts("workspace"), marker) {
				configs = append(configs, dir+"/"+marker)
			}
		}
	}
	found := false
	for _, config := range configs {
		found = runDenoTask(in, config, words[0], words[1:]) || found
	}
	if !found {
		runInEach(in.Call, []project{projectAround(in.Call, in.Dir)}, words[0], words[1:])
	}
}

// runDenoTask runs the tasks of a config that match, and reports whether there are any.
func runDenoTask(in *pack.Invocation, config, pattern string, args []string) (found bool) {
	settings, _ := load(in.Call, config, "JSON", parseJSON)
	tasks, dir := settings.table("tasks"), path.Dir(config)
	if in.Parsed.Has("--cwd") {
		dir = startDir(in)
	}
	for _, name := range tasks.keys() {
		if !matches(pattern, name) {
			continue
		}
		found = true
		follow(in.Call, config, name, func() {
			for _, dependency := range tasks.table(name).texts("dependencies") {
				runDenoTask(in, config, dependency, nil)
			}
			in.Script(withArguments(tasks.text(name)+tasks.table(name).text("command"), args), call.Child{Dir: dir})
		})
	}
	return found
}
