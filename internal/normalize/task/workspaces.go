package task

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// A project is a directory with a package.json. Its manifest is nil if that could not be read.
type project struct {
	dir      string
	manifest table
}

func projectAt(c *call.Call, dir string) project {
	manifest, _ := load(c, find(c, dir, "package.json"), "JSON", parseJSON)
	if edits, ok := c.Noted(scriptEdits + dir); ok {
		manifest = withScripts(manifest, strings.Split(edits, "\x00"))
	}
	return project{dir, manifest}
}

// projectAround returns the project that holds a directory.
func projectAround(c *call.Call, dir string) project {
	if file := findUp(c, dir, "package.json"); file != "" {
		dir = path.Dir(file)
	}
	return projectAt(c, dir)
}

// A monorepo is a project and its workspaces, if it has any.
type monorepo struct {
	root    project
	members []project
}

func monorepoAround(c *call.Call, dir string) monorepo {
	for each := range upward(c, dir) {
		root := projectAt(c, each)
		pnpm, _ := load(c, find(c, each, "pnpm-workspace.yaml"), "YAML", parseYAML)
		lerna, _ := load(c, find(c, each, "lerna.json"), "JSON", parseJSON)
		patterns := slices.Concat(root.manifest.texts("workspaces"), root.manifest.table("workspaces").texts("packages"),
			pnpm.get("packages").texts(), lerna.texts("packages"))
		if len(patterns) > 0 {
			repo := monorepo{root: root}
			for _, member := range memberDirs(c, each, patterns, "package.json") {
				repo.members = append(repo.members, projectAt(c, member))
			}
			return repo
		}
	}
	return monorepo{root: projectAround(c, dir)}
}

// maxMemberDepth is how many directories a ** in a workspace pattern stands for.
const maxMemberDepth = 3

// memberDirs returns the directories that match the patterns and hold the marker file.
func memberDirs(c *call.Call, root string, patterns []string, marker string) []string {
	var dirs []string
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		level := []string{root}
		for element := range strings.SplitSeq(path.Clean(pattern), "/") {
			level = matchingDirs(c, level, element)
		}
		dirs = append(dirs, slices.DeleteFunc(level, func(dir string) bool { return find(c, dir, marker) == "" })...)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func matchingDirs(c *call.Call, parents []string, element string) []string {
	if element == "**" {
		all := slices.Clone(parents)
		for range maxMemberDepth {
			parents = matchingDirs(c, parents, "*")
			all = append(all, parents...)
		}
		return all
	}
	var dirs []string
	for _, parent := range parents {
		if !strings.ContainsAny(element, "*?{") {
			dirs = append(dirs, within(c, parent, element))
			continue
		}
		for _, name := range c.Facts.List(parent) {
			if name != "node_modules" && name[0] != '.' && matchesBraces(element, name) && !c.Late() && c.Facts.IsDir(parent+"/"+name) {
				dirs = append(dirs, parent+"/"+name)
			}
		}
	}
	return dirs
}

// selected returns the members that any filter chooses, or all of them if there is none. A filter is
// a name, a directory or a glob of either, and "..." on it adds dependencies or dependents.
func (m monorepo) selected(c *call.Call, from string, filters []string) []project {
	var chosen []project
	narrowed := false
	for _, filter := range filters {
		if strings.HasPrefix(filter, "!") {
			continue
		}
		narrowed = true
		// What depends on a package, or has changed since a commit, could be any member.
		if strings.HasPrefix(filter, "...") || strings.Contains(filter, "[") || !word.Known(filter) {
			chosen = append(chosen, m.members...)
		}
		pattern, deep := strings.CutSuffix(word.Unglob(filter), "...")
		for _, each := range append([]project{m.root}, m.members...) {
			if each.fits(c, from, strings.TrimSuffix(pattern, "^")) && (each.dir != m.root.dir || !strings.Contains(pattern, "*")) {
				if chosen = append(chosen, each); deep {
					chosen = append(chosen, m.dependencies(each)...)
				}
			}
		}
	}
	if !narrowed {
		chosen = slices.Clone(m.members)
	}
	return slices.DeleteFunc(distinctProjects(chosen), func(p project) bool { return slices.Contains(filters, "!"+p.manifest.text("name")) })
}

func distinctProjects(projects []project) []project {
	slices.SortFunc(projects, func(a, b project) int { return strings.Compare(a.dir, b.dir) })
	return slices.CompactFunc(projects, func(a, b project) bool { return a.dir == b.dir })
}

func (p project) fits(c *call.Call, from, pattern string) bool {
	name := p.manifest.text("name")
	if matchesBraces(pattern, name) || matches(pattern, path.Base(name)) {
		return true
	}
	dir := within(c, from, strings.Trim(pattern, "{}"))
	return matches(dir, p.dir) || workspace.Within(p.dir, dir)
}

// dependencies returns the members that a project needs, directly or not.
func (m monorepo) dependencies(of project) []project {
	needed := []project{of}
	rest := slices.Clone(m.members)
	for i := 0; i < len(needed); i++ {
		manifest := needed[i].manifest
		rest = slices.DeleteFunc(rest, func(member project) bool {
			name := member.manifest.text("name")
			needs := manifest.table("dependencies")[name] != nil || manifest.table("devDependencies")[name] != nil
			if needs {
				needed = append(needed, member)
			}
			return needs
		})
	}
	return needed[1:]
}
