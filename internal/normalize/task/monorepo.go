package task

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

func lernaProjects(in *pack.Invocation) []project {
	filters := in.Parsed.Values("--scope")
	if in.Parsed.Has("--include-dependencies", "--include-dependents") {
		filters = nil
	}
	return monorepoAround(in.Call, in.Dir).selected(in.Call, in.Dir, filters)
}

func lernaRun(in *pack.Invocation) {
	if words := in.Operands(); len(words) > 0 {
		for name := range strings.SplitSeq(words[0], ",") {
			runInEach(in.Call, lernaProjects(in), name, words[1:])
		}
	}
}

func lernaExec(in *pack.Invocation) {
	execInEach(in.Call, lernaProjects(in), in.Dir, []string{"sh", "-c", strings.Join(in.Operands(), " ")})
}

// A pipeline runs the tasks of a monorepo, each after those that it depends on, and each once.
type pipeline struct {
	c    *call.Call
	repo monorepo
	// settings is turbo.json or nx.json.
	settings table
	done     map[[2]string]bool
}

func (p *pipeline) first(member project, name string) bool {
	key := [2]string{member.dir, name}
	defer func() { p.done[key] = true }()
	return !p.done[key]
}

func turbo(in *pack.Invocation) {
	dir := startDir(in)
	p := &pipeline{c: in.Call, repo: monorepoAround(in.Call, dir), done: map[[2]string]bool{}}
	p.settings, _ = load(in.Call, find(in.Call, p.repo.root.dir, "turbo.json", "turbo.jsonc"), "JSON", parseJSON)
	names, passed := splitAtDashes(in)
	for _, name := range names {
		members := p.repo.selected(in.Call, dir, in.Parsed.Values("--filter"))
		if p.repo.members == nil || p.turboTask(p.settings, "//#"+name) != nil {
			members = append(members, p.repo.root)
		}
		if !p.turboRun(members, name, passed) {
			missing(in.Call, "task", name)
		}
	}
}

func (p *pipeline) turboTask(settings table, key string) table {
	if task := settings.table("tasks").table(key); task != nil {
		return task
	}
	return settings.table("pipeline").table(key)
}

// turboRun runs a task in the members, unless it names its own package, and reports whether it is defined.
func (p *pipeline) turboRun(members []project, name string, args []string) (found bool) {
	if owner, task, ok := strings.Cut(name, "#"); ok {
		if members, name = p.repo.selected(p.c, p.repo.root.dir, []string{owner}), task; owner == "//" {
			members = []project{p.repo.root}
		}
	}
	for _, member := range members {
		if found = found || member.scriptNames(name) != nil; !p.first(member, name) {
			continue
		}
		own, _ := load(p.c, find(p.c, member.dir, "turbo.json", "turbo.jsonc"), "JSON", parseJSON)
		for _, key := range [...]string{name, member.manifest.text("name") + "#" + name, "//#" + name} {
			for _, task := range [...]table{p.turboTask(p.settings, key), p.turboTask(own, key)} {
				for _, dependency := range slices.Concat(task.texts("dependsOn"), task.texts("with")) {
					if upstream, ok := strings.CutPrefix(dependency, "^"); ok {
						p.turboRun(p.repo.dependencies(member), upstream, nil)
					} else {
						p.turboRun([]project{member}, dependency, nil)
					}
				}
			}
		}
		member.runWithHooks(p.c, name, args, nil)
	}
	return found
}

func nx(in *pack.Invocation) {
	p := &pipeline{c: in.Call, repo: monorepoAround(in.Call, in.Dir), done: map[[2]string]bool{}}
	p.settings, _ = load(in.Call, find(in.Call, p.repo.root.dir, "nx.json"), "JSON", parseJSON)
	for _, dir := range memberDirs(in.Call, p.repo.root.dir, []string{"*", "*/*", "{apps,libs,packages}/*/*"}, "project.json") {
		p.repo.members = append(p.repo.members, projectAt(in.Call, dir))
	}
	p.repo.members = distinctProjects(p.repo.members)

	words, passed := splitAtDashes(in)
	targets, owners := in.Expand("{--targets:split}"), in.Expand("{--projects:split}")
	switch verb := strings.Join(in.Words(), ""); {
	case verb == "run-many" || verb == "affected":
		// Either option can take several words.
		if targets = append(targets, words...); owners != nil {
			owners = append(owners, words...)
		}
	case len(words) == 0:
	case verb == "run" && strings.Contains(words[0], ":"):
		owner, target, _ := strings.Cut(words[0], ":")
		owners, targets = []string{owner}, []string{target}
	default:
		owners, targets = words[1:min(2, len(words))], words[:1]
	}
	for _, target := range targets {
		base, _, _ := strings.Cut(target, ":") // what follows can be a configuration
		if !p.nxRun(p.nxProjects(owners), target, passed) && !p.nxRun(p.nxProjects(owners), base, passed) {
			missing(in.Call, "target", target)
		}
	}
}

func (p *pipeline) nxSettings(member project) table {
	if settings, ok := load(p.c, find(p.c, member.dir, "project.json"), "JSON", parseJSON); ok {
		return settings
	}
	return member.manifest.table("nx")
}

func (p *pipeline) nxProjects(patterns []string) []project {
	return slices.DeleteFunc(slices.Clone(p.repo.members), func(member project) bool {
		name := cmp.Or(p.nxSettings(member).text("name"), member.manifest.text("name"), path.Base(member.dir))
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool {
			return matches(pattern, name) || pattern == path.Base(name) || strings.ContainsAny(pattern, ":!")
		})
	})
}

// nxRun runs a target in the members, and reports whether any defines it.
func (p *pipeline) nxRun(members []project, name string, args []string) (found bool) {
	for _, member := range members {
		target := p.nxSettings(member).table("targets").table(name)
		if target == nil && member.scriptNames(name) == nil {
			continue
		}
		if found = true; !p.first(member, name) {
			continue
		}
		defaults := p.settings.table("targetDefaults").table(name)
		for _, dependency := range slices.Concat(defaults.list("dependsOn"), target.list("dependsOn")) {
			needed, owners := asText(dependency)+asTable(dependency).text("target"), []project{member}
			if strings.HasPrefix(needed, "^") || asTable(dependency)["projects"] != nil || asTable(dependency)["dependencies"] != nil {
				owners = p.repo.members // Nx finds dependencies in the source code
			}
			p.nxRun(owners, strings.TrimPrefix(needed, "^"), nil)
		}
		ran := p.nxCommands(member, target, args) || p.nxCommands(member, defaults, args) ||
			member.runWithHooks(p.c, cmp.Or(target.table("options").text("script"), name), args, nil)
		if !ran {
			missing(p.c, "executor of the target", name)
		}
	}
	return found
}

// nxCommands runs the commands of a target, in all of its configurations, and reports whether it has any.
func (p *pipeline) nxCommands(member project, target table, args []string) (found bool) {
	all := []table{target, target.table("options")}
	for _, name := range target.table("configurations").keys() {
		all = append(all, target.table("configurations").table(name))
	}
	fill := strings.NewReplacer("{projectRoot}", member.dir, "{workspaceRoot}", p.repo.root.dir, "{args}", word.Unknown)
	for _, options := range all {
		dir := within(p.c, p.repo.root.dir, fill.Replace(cmp.Or(options.text("cwd"), target.table("options").text("cwd"))))
		for _, command := range slices.Concat(options.list("command"), options.list("commands")) {
			found = true
			p.c.Script(withArguments(fill.Replace(asText(command)+asTable(command).text("command")), args), call.Child{Dir: dir})
		}
	}
	return found
}
