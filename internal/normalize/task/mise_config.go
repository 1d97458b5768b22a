package task

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
)

// A miseProject is every mise config that applies in a directory, the nearest first.
type miseProject struct {
	c            *call.Call
	environments []string
	configs      []miseConfig
	tasks        []miseTask
	// taskDirs are where file tasks lie, each with its root.
	taskDirs []miseTask
	env      []string
	done     map[string]bool
}

type miseConfig struct {
	root     string
	settings table
}

// A miseTask is a table in a config, or else a file.
type miseTask struct {
	name, root, file string
	// dir is the config's default directory for tasks.
	dir      string
	settings table
}

// maxTaskNesting bounds the directories of file tasks, which links could make endless.
const maxTaskNesting = 4

func loadMise(c *call.Call, dir string, environments []string) *miseProject {
	if inherited, ok := c.Shell.Getenv("MISE_ENV"); ok {
		environments = append(environments, inherited)
	}
	p := &miseProject{c: c, environments: environments, done: map[string]bool{}}
	names := []string{
		"mise.local.toml", ".mise.local.toml", "mise.toml", ".mise.toml",
		"mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml",
	}
	for _, each := range strings.FieldsFunc(strings.Join(environments, ","), func(r rune) bool { return r == ',' }) {
		names = append([]string{"mise." + each + ".local.toml", "mise." + each + ".toml", ".mise." + each + ".toml"}, names...)
	}
	for root := range upward(c, dir) {
		includes := []string{"mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks", "mise/tasks"}
		for _, name := range names {
			if settings, ok := load(c, find(c, root, name), "TOML", parseTOML); ok {
				p.configs = append(p.configs, miseConfig{root, settings})
				p.addTables(root, settings.table("tasks"))
				includes = append(settings.table("task_config").texts("includes"), includes...)
			}
		}
		for _, name := range includes {
			p.include(root, within(c, root, name), "", 0)
		}
	}
	return p
}

func (p *miseProject) addTables(root string, tasks table) {
	for _, name := range tasks.keys() {
		settings := tasks.table(name)
		if settings == nil {
			settings = table{"run": tasks[name]}
		}
		p.tasks = append(p.tasks, miseTask{name: name, root: root, settings: settings, dir: p.setting("task_config", "dir")})
	}
}

// include adds the tasks in a file or under a directory, whose path there makes the name.
func (p *miseProject) include(root, file, name string, depth int) {
	if depth == 0 {
		p.taskDirs = append(p.taskDirs, miseTask{root: root, file: file})
	}
	switch {
	case p.c.Host != nil || p.c.Facts.Lstat(file) == nil || len(p.tasks) > maxTasks:
	case p.c.Facts.IsDir(file):
		for _, entry := range p.c.Facts.List(file) {
			if depth < maxTaskNesting && !strings.HasPrefix(entry, ".") && entry != "node_modules" {
				p.include(root, file+"/"+entry, name+":"+entry, depth+1)
			}
		}
	case path.Ext(file) == ".toml":
		tasks, _ := load(p.c, file, "TOML", parseTOML)
		p.addTables(root, tasks)
	default:
		name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, ":"), path.Ext(file)), ":_default")
		p.tasks = append(p.tasks, miseTask{name: name, root: root, file: file})
	}
}

// find returns the tasks that a name, an alias or a wildcard stands for. Of those with one name,
// it keeps all that share the nearest root, since they can add to each other.
func (p *miseProject) find(name string) []miseTask {
	var found []miseTask
	keep := func(fits func(miseTask) bool) {
		for _, each := range p.tasks {
			if fits(each) && !slices.ContainsFunc(found, func(t miseTask) bool { return t.name == each.name && t.root != each.root }) {
				found = append(found, each)
			}
		}
	}
	keep(func(t miseTask) bool {
		return matchesBraces(name, t.name) || t.file != "" && name == t.name+path.Ext(t.file) || slices.Contains(t.settings.texts("alias"), name)
	})
	for _, dir := range p.taskDirs {
		if file := dir.file + "/" + strings.ReplaceAll(name, ":", "/"); found == nil && p.c.Facts.Lstat(file) == nil && exists(p.c, file) {
			found = []miseTask{{name: name, root: dir.root, file: file}} // the event writes it
		}
	}
	if found == nil {
		keep(func(t miseTask) bool { return t.file != "" && slices.Contains(p.header(t.file).texts("alias"), name) })
	}
	return found
}

// setting returns a member of a section, from the nearest config that has it.
func (p *miseProject) setting(section, name string) string {
	for _, config := range p.configs {
		if value := config.settings.table(section).text(name); value != "" {
			return value
		}
	}
	return ""
}

// environment returns the variables that the configs set.
func (p *miseProject) environment() []string {
	if p.env == nil {
		p.env = []string{}
		for _, config := range slices.Backward(p.configs) {
			template := &miseTemplate{project: p, task: miseTask{root: config.root}}
			for _, env := range config.settings.list("env") {
				p.env = append(p.env, template.variables(asTable(env))...)
			}
		}
	}
	return p.env
}

// matchesBraces is matches with one group of {alternatives}.
func matchesBraces(pattern, name string) bool {
	before, rest, opened := strings.Cut(pattern, "{")
	group, after, closed := strings.Cut(rest, "}")
	if !opened || !closed {
		return matches(pattern, name)
	}
	return slices.ContainsFunc(strings.Split(group, ","), func(each string) bool { return matches(before+each+after, name) })
}
