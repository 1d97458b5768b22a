package task

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/script"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// startDir returns the directory in which a package manager is told to work.
func startDir(in *pack.Invocation) string {
	dirs := in.Parsed.Values("--prefix", "--dir", "--cwd", "--working-dir", "--cd", "--project")
	if len(dirs) == 0 {
		return in.Dir
	}
	return within(in.Call, in.Dir, dirs[len(dirs)-1])
}

// spansWorkspaces reports whether the options choose among a monorepo's members, and with which filters.
func spansWorkspaces(in *pack.Invocation) (filters []string, spans bool) {
	filters = in.Parsed.Values("--workspace", "--filter", "--filter-prod", "--scope")
	if in.Name == "npm" {
		filters = in.Parsed.Values("--workspace") // its --scope is a registry's
	}
	return filters, len(filters) > 0 || in.Parsed.On("--workspaces") || in.Parsed.On("--recursive") || in.Parsed.On("--parallel") && in.Name != "bun"
}

// chosenProjects returns the projects that a package manager's options choose.
func chosenProjects(in *pack.Invocation) []project {
	dir := startDir(in)
	filters, spans := spansWorkspaces(in)
	withRoot := in.Parsed.Has("--workspace-root", "--include-workspace-root", "--top-level")
	if !spans && !withRoot {
		return []project{projectAround(in.Call, dir)}
	}
	var chosen []project
	repo := monorepoAround(in.Call, dir)
	if spans {
		chosen = repo.selected(in.Call, dir, filters)
	}
	if withRoot || repo.members == nil && len(chosen) == 0 {
		chosen = append(chosen, repo.root)
	}
	return chosen
}

func packageRun(in *pack.Invocation) {
	if len(in.With) == 0 || runScripts(in, chosenProjects(in)) {
		return
	}
	switch name := in.With[0]; {
	case in.Parsed.On("--if-present") && word.Literal(name) && projectAround(in.Call, startDir(in)).manifest != nil:
	case name == "restart":
		in.Script("npm stop --if-present; npm start", call.Child{Dir: startDir(in)})
	case name == "start" && find(in.Call, startDir(in), "server.js") != "":
		in.Exec(call.Child{Args: []string{"node", "server.js"}, Dir: startDir(in)})
	default:
		missing(in.Call, "script", name, in.With[1:]...)
	}
}

// runScripts runs the script that With names in each project, and reports whether any has it.
func runScripts(in *pack.Invocation, projects []project) (found bool) {
	name, args := in.With[0], in.With[1:]
	// Only pnpm hands the separator on.
	if len(args) > 0 && args[0] == "--" && in.Name != "pnpm" && in.Name != "npm" {
		args = args[1:]
	}
	var env []string
	for _, option := range in.Parsed.Options {
		if option.Unknown && in.Name == "npm" {
			env = append(env, "npm_config_"+strings.ReplaceAll(strings.TrimLeft(option.Name, "-"), "-", "_")+"="+cmp.Or(option.Value(), "true"))
		}
	}
	if shell, ok := in.Parsed.Value("--script-shell"); ok {
		in.Exec(call.Child{Args: []string{shell, "-c", ":"}})
	}
	for _, each := range projects {
		found = each.runWithHooks(in.Call, name, args, env) || found
		if in.Name == "bun" && in.Parsed.Has("--parallel", "--sequential") {
			found = each.runMatching(in.Call, in.With, nil) || found
		}
	}
	return found
}

// ownCommands are the words that Yarn or pnpm takes as its own before it looks for a script.
const ownCommands = `access add adduser approve-builds audit autoclean bin bugs cache cat-file cat-index check ci clean completion config constraints create
	dedupe deploy deprecate dist-tag dlx docs doctor edit env exec explain fetch find find-hash generate-lock-entry get global help home
	ignored-builds import info init install issues licenses link list login logout node npm outdated owner pack patch patch-commit patch-remove
	ping pkg plugin policies prefix profile prune publish purge rebuild remove repo restart root run s sbom se search self-update server set set-script
	setup show stage star stars store tag team token unlink unplug unpublish unstar up update upgrade upgrade-interactive v version versions view
	whoami why workspace workspaces xmas`

// spellRun spells "yarn ship" as "yarn run ship".
func spellRun(in *pack.Invocation) {
	if len(in.Words()) == 0 && in.Name != "bun" && in.Parsed.Dashes < 0 && !word.Listed(ownCommands, in.With[0]) {
		in.Parsed.Operands = append([]string{"run"}, in.Parsed.Operands...)
	}
}

// packageRunOrExec serves the managers for which a name that is no script is a program, or a file for Bun.
func packageRunOrExec(in *pack.Invocation) {
	if len(in.With) == 0 {
		if in.Name == "bun" && in.Piped {
			script.Input(in.Call, script.JavaScript, nil)
		}
		return
	}
	projects, dir := chosenProjects(in), startDir(in)
	if runScripts(in, projects) {
		spellRun(in)
		return
	}
	switch name := in.With[0]; {
	case in.Name == "bun" && name == "-":
		script.Input(in.Call, script.JavaScript, in.With[1:])
	case in.Name == "bun" && path.Ext(name) == ".sh":
		in.Exec(call.Child{Args: append([]string{"sh"}, in.With...), Dir: dir})
	case in.Name == "bun" && (strings.ContainsAny(name, "./") || !word.Known(name)):
		script.File(in.Call, script.JavaScript, within(in.Call, dir, name), in.With[1:])
	case findUp(in.Call, dir, "node_modules/.bin/"+name) != "":
		in.Exec(call.Child{Args: in.With, Dir: dir})
	default:
		missing(in.Call, "script", name, in.With[1:]...)
		// These are the names of scripts, and of no program that a package installs.
		usual := strings.Contains(name, ":") || slices.Contains([]string{"build", "dev", "start", "test", "lint", "format", "check", "typecheck", "clean", "preview", "watch"}, name)
		if !usual && word.Known(name) {
			in.Exec(call.Child{Args: in.With, Dir: dir})
		}
	}
}

// packageLifecycle runs the scripts that a command of the package manager triggers.
func packageLifecycle(in *pack.Invocation) {
	if in.Parsed.On("--ignore-scripts") {
		return
	}
	var names string
	projects := chosenProjects(in)
	switch verb := in.Words()[len(in.Words())-1]; {
	case verb == "publish":
		names, projects = "prepublish prepublishOnly prepack prepare postpack publish postpublish", publishedProjects(in)
	case verb == "pack":
		names = "prepack prepare postpack"
	case verb == "version":
		if len(in.Operands()) > 0 || in.Name == "yarn" {
			names = "preversion version postversion"
		}
	case in.Parsed.On("--global") || in.Parsed.Has("--dry-run", "--package-lock-only", "--lockfile-only"), in.Name == "npm" && len(in.Operands()) > 0:
	default:
		names = "preinstall install postinstall preprepare prepare postprepare"
		if in.Name == "npm" || in.Name == "yarn" {
			names += " prepublish"
		}
		if strings.HasSuffix(verb, "-test") {
			names += " pretest test posttest"
		}
		if _, spans := spansWorkspaces(in); !spans {
			repo := monorepoAround(in.Call, startDir(in))
			projects = distinctProjects(slices.Concat(projects, repo.members, []project{repo.root}))
		}
	}
	for _, each := range projects {
		for name := range strings.FieldsSeq(names) {
			each.run(in.Call, name, nil, nil)
		}
	}
}

// publishedProjects returns what a publish command sends. A tarball has no manifest.
func publishedProjects(in *pack.Invocation) []project {
	if operands := in.Operands(); len(operands) > 0 {
		return []project{projectAt(in.Call, within(in.Call, startDir(in), operands[0]))}
	}
	return chosenProjects(in)
}

func packagePublish(in *pack.Invocation) {
	projects := publishedProjects(in)
	if len(projects) == 0 {
		projects = []project{{dir: startDir(in)}}
	}
	for _, each := range projects {
		a := in.Action()
		a.Operation, a.Target = "publish", each.dir
		if name := each.manifest.text("name"); name != "" {
			a.Target = name + "@" + cmp.Or(append(in.Parsed.Values("--new-version"), each.manifest.text("version"))...)
		}
		registry := cmp.Or(each.manifest.table("publishConfig").text("registry"), in.Var("registry"), "the npm registry")
		a.Summary = "publishes " + a.Target + " to " + cmp.Or(append(in.Parsed.Values("--registry"), registry)...)
		in.Do(a)
		files.Send(in.Call, each.dir)
		// The settings choose the registry, and can lie outside the package.
		for _, settings := range [...]string{findUp(in.Call, each.dir, ".npmrc"), find(in.Call, in.Facts.Home, ".npmrc")} {
			if text, err := in.Facts.Read(settings); err == nil {
				in.BindContent("settings:"+settings, text)
			}
		}
	}
	in.Done()
}

const scriptEdits = "script edits\x00"

// packageEdit remembers the scripts that `npm pkg set` defines, for the rest of the event.
func packageEdit(in *pack.Invocation) {
	for _, each := range chosenProjects(in) {
		earlier, _ := in.Noted(scriptEdits + each.dir)
		in.Note(scriptEdits+each.dir, strings.Join(append([]string{earlier}, in.With...), "\x00"))
	}
}

func withScripts(manifest table, edits []string) table {
	scripts, changed := map[string]any{}, table{}
	maps.Copy(scripts, manifest.table("scripts"))
	maps.Copy(changed, manifest)
	for _, edit := range edits {
		key, text, _ := strings.Cut(edit, "=")
		if name, ok := strings.CutPrefix(key, "scripts"); ok {
			scripts[strings.Trim(name, `.[]"'`)] = text
		}
	}
	changed["scripts"] = scripts
	return changed
}

// yarnWorkspaces runs a yarn command in some of the workspaces.
func yarnWorkspaces(in *pack.Invocation) {
	dir := startDir(in)
	repo, command := monorepoAround(in.Call, dir), in.Operands()
	filters := in.Parsed.Values("--include", "--from")
	switch verb := in.Words()[len(in.Words())-1]; {
	case len(command) == 0:
		return
	case verb == "workspace":
		filters, command = command[:1], command[1:]
	case verb == "run":
		command = append([]string{"run"}, command...)
	case in.Parsed.Has("--from", "--recursive"):
		filters = nil // it follows dependencies from there
	}
	projects := repo.selected(in.Call, dir, filters)
	if name := scriptName(command); slices.ContainsFunc(projects, func(p project) bool { return p.scriptNames(name) != nil }) {
		projects = slices.DeleteFunc(projects, func(p project) bool { return p.scriptNames(name) == nil && name != "publish" })
	}
	execInEach(in.Call, projects, dir, append([]string{"yarn"}, command...))
}

func scriptName(command []string) string {
	if len(command) > 1 && command[0] == "run" {
		return command[1]
	}
	return strings.Join(command[:min(1, len(command))], "")
}

// execInEach runs a program in each project or, if none was found, in some directory under dir.
func execInEach(c *call.Call, projects []project, dir string, args []string) {
	if len(projects) == 0 {
		projects = []project{{dir: dir + "/" + word.Name}}
	}
	for _, each := range projects {
		c.Exec(call.Child{Args: args, Dir: each.dir})
	}
}
