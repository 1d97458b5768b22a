package task

import (
	"regexp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// runWithHooks runs the scripts that a name stands for, each between its pre and post scripts,
// and reports whether there are any.
func (p project) runWithHooks(c *call.Call, name string, args, env []string) bool {
	names := p.scriptNames(name)
	for _, each := range names {
		p.run(c, "pre"+each, nil, env)
		p.run(c, each, args, env)
		p.run(c, "post"+each, nil, env)
	}
	return len(names) > 0
}

// scriptNames resolves a name, which could be any script where it has holes. Pnpm also takes /regexps/.
func (p project) scriptNames(name string) []string {
	scripts := p.manifest.table("scripts")
	switch {
	case scripts[name] != nil:
		return []string{name}
	case !word.Literal(name):
		return p.scriptsThat(func(each string) bool { return word.Match(name, each) })
	case len(name) > 2 && name[0] == '/' && name[len(name)-1] == '/':
		// JavaScript has syntax that Go lacks, and such a pattern could match anything.
		pattern, err := regexp.Compile(name[1 : len(name)-1])
		return p.scriptsThat(func(each string) bool { return err != nil || pattern.MatchString(each) })
	}
	return nil
}

func (p project) scriptsThat(fit func(name string) bool) []string {
	return slices.DeleteFunc(p.manifest.table("scripts").keys(), func(name string) bool { return !fit(name) })
}

// run runs one script, and reports whether it exists.
func (p project) run(c *call.Call, name string, args, env []string) bool {
	text := p.manifest.table("scripts").text(name)
	if text == "" {
		return false
	}
	follow(c, p.dir+"/package.json", name, func() {
		if wired := p.manifest.table("wireit").table(name); text == "wireit" {
			for _, dependency := range wired.list("dependencies") {
				p.runWired(c, asText(dependency)+asTable(dependency).text("script"))
			}
			text = wired.text("command")
		}
		c.Script(withArguments(text, args), call.Child{Dir: p.dir, Env: append(p.variables(c, name, text), env...)})
	})
	return true
}

// runWired runs a dependency of Wireit's: a script, or "../package:script".
func (p project) runWired(c *call.Call, dependency string) {
	if dir, name, ok := strings.Cut(dependency, ":"); ok && strings.HasPrefix(dir, ".") {
		p, dependency = projectAt(c, within(c, p.dir, dir)), name
	}
	p.run(c, dependency, nil, nil)
}

// variables returns those that package managers set and the script's text uses.
func (p project) variables(c *call.Call, name, text string) []string {
	if !strings.Contains(text, "$") {
		return nil
	}
	env := []string{
		"npm_lifecycle_event=" + name, "npm_execpath=npm", "npm_node_execpath=node", "INIT_CWD=" + c.Dir,
		"npm_package_name=" + p.manifest.text("name"), "npm_package_version=" + p.manifest.text("version"),
	}
	for _, key := range p.manifest.table("config").keys() {
		env = append(env, "npm_package_config_"+key+"="+p.manifest.table("config").text(key))
	}
	return slices.DeleteFunc(env, func(each string) bool { return !strings.Contains(text, each[:strings.IndexByte(each, '=')]) })
}

// runInEach runs a script in the projects that have it, and records it as missing if none does.
func runInEach(c *call.Call, projects []project, name string, args []string) {
	found := false
	for _, each := range projects {
		found = each.runWithHooks(c, name, args, nil) || found
	}
	if !found {
		missing(c, "script", name)
	}
}
