package makefile

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// maxObjects is how many object files one pattern rule is followed for. The rest differ only in name.
const maxObjects = 4

// maxChain is how many pattern rules in a row may be needed to reach a file that exists.
const maxChain = 3

func (m *machine) makeGoals() {
	// Make first brings its own files up to date, even in a dry run.
	dryRun := m.DryRun
	m.DryRun = false
	for _, name := range m.makefiles {
		if m.rules[name] != nil {
			m.make(name)
		}
	}
	m.DryRun = dryRun

	goals := m.Goals
	if len(goals) == 0 {
		goals = m.words("$(.DEFAULT_GOAL)")
		if m.lookup(".DEFAULT_GOAL").value == "" {
			goals = append(goals, m.defaults...)
		}
	}
	for _, goal := range m.globbed(goals) {
		if !m.make(goal) {
			m.system.Missing(goal)
		}
	}
}

// make follows a target's rules, and reports whether it has any or exists.
func (m *machine) make(target string) bool {
	if m.visited[target] || !m.descend(len(m.patterns)+len(m.scoped)) {
		return true
	}
	defer m.ascend()
	m.visited[target] = true
	for _, scoped := range m.scoped {
		if _, ok := stemOf(scoped.target, target); ok {
			defer m.keep(scoped.name)()
			m.assignScoped(scoped)
		}
	}
	rules := m.rulesFor(target)
	var prerequisites, orderOnly []string
	// The prerequisites of the rule with the recipe come first.
	for _, each := range rules {
		if names := m.expandAgain(each.prerequisites, target, each.stem); each.recipe != nil {
			prerequisites = append(names, prerequisites...)
		} else {
			prerequisites = append(prerequisites, names...)
		}
		orderOnly = append(orderOnly, m.expandAgain(each.orderOnly, target, each.stem)...)
	}
	for _, name := range slices.Concat(prerequisites, orderOnly) {
		m.make(name)
	}
	if len(prerequisites) > 0 || !m.installed(target) {
		for _, each := range rules {
			m.runRecipe(each, target, prerequisites, orderOnly)
		}
	}
	return len(rules) > 0 || m.system.Stat(target) != nil
}

func (m *machine) assignScoped(scoped scopedAssignment) {
	if scoped.reach != taken {
		m.branches = []branch{{reach: scoped.reach}}
	}
	m.assign(scoped.assignment, fromFile)
	m.branches = nil
}

// installed reports whether the target is a tool that an earlier run fetched. Without
// prerequisites, make never fetches it again.
func (m *machine) installed(target string) bool {
	info := m.system.Stat(target)
	return info != nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 &&
		!m.Always && !m.phony(target) && m.system.Current()
}

func (m *machine) phony(target string) bool {
	return slices.ContainsFunc(m.rules[".PHONY"], func(r *rule) bool {
		m.work += len(r.prerequisites)
		return slices.Contains(r.prerequisites, target)
	})
}

// expandAgain resolves the prerequisites that .SECONDEXPANSION leaves for later.
func (m *machine) expandAgain(names []string, target, stem string) []string {
	defer m.bind("@", target)()
	defer m.bind("*", stem)()
	var expanded []string
	for _, name := range names {
		expanded = append(expanded, m.words(name)...)
	}
	m.work += len(names)
	return expanded
}

// rulesFor returns a target's own rules and, if none has a recipe, the pattern rules that could make it.
func (m *machine) rulesFor(target string) []*rule {
	rules := m.rules[target]
	if slices.ContainsFunc(rules, func(r *rule) bool { return r.recipe != nil }) {
		return rules
	}
	if word.Vague(target) && rules == nil {
		m.system.Unseen("makes a target that is only known when it runs")
		return []*rule{{}}
	}
	if m.phony(target) {
		return append(rules[:len(rules):len(rules)], &rule{})
	}
	exists := m.system.Stat(target) != nil
	var fitting, others []*rule
	for _, pattern := range m.patterns {
		instance := instantiate(pattern, target)
		if instance == nil || exists && pattern.target == "%" && len(pattern.prerequisites) == 0 {
			continue
		}
		if m.obtainable(instance.prerequisites, maxChain) {
			fitting = append(fitting, limitObjects(pattern, instance))
		} else if !exists && pattern.target != "%" {
			// An earlier recipe may yet make what it needs.
			others = append(others, limitObjects(pattern, instance))
		}
	}
	if fitting == nil && m.depth <= maxChain {
		fitting = others
	}
	if rules == nil && fitting == nil && !exists {
		return m.rules[".DEFAULT"]
	}
	return slices.Concat(rules, fitting)
}

func limitObjects(pattern, instance *rule) *rule {
	switch path.Ext(instance.target) {
	case ".o", ".obj", ".lo", ".d", ".class":
		if pattern.uses++; pattern.uses > maxObjects {
			instance.recipe = nil
		}
	}
	return instance
}

// instantiate applies a pattern rule to a target, or returns nil if it does not match.
func instantiate(pattern *rule, target string) *rule {
	if pattern.recipe == nil {
		return nil
	}
	if !word.Known(pattern.target) && !strings.Contains(pattern.target, "%") {
		if word.Match(pattern.target, target) {
			return pattern
		}
		return nil
	}
	dir, name := "", target
	if !strings.Contains(pattern.target, "/") {
		dir, name = path.Split(target)
	}
	stem, ok := stemOf(pattern.target, name)
	if !ok || stem == "" {
		return nil
	}
	fill := func(patterns []string) []string {
		names := withStem(patterns, stem)
		for i := range names {
			if names[i] != patterns[i] {
				names[i] = dir + names[i]
			}
		}
		return names
	}
	return &rule{target: target, stem: dir + stem, prerequisites: fill(pattern.prerequisites), orderOnly: fill(pattern.orderOnly), recipe: pattern.recipe}
}

// obtainable reports whether each name is a file or a target, or can be made from those.
func (m *machine) obtainable(names []string, chain int) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		if m.work += stepCost + len(m.patterns); m.work > maxWork {
			return true
		}
		if m.rules[name] != nil || strings.Contains(name, "$") || m.system.Stat(name) != nil || m.phony(name) {
			return false
		}
		return chain == 0 || !slices.ContainsFunc(m.patterns, func(pattern *rule) bool {
			instance := instantiate(pattern, name)
			return instance != nil && pattern.target != "%" && m.obtainable(instance.prerequisites, chain-1)
		})
	})
}

func (m *machine) runRecipe(r *rule, target string, prerequisites, orderOnly []string) {
	if r.recipe == nil {
		return
	}
	all, first := strings.Join(prerequisites, " "), listFunction("firstword", prerequisites)
	once := strings.Join(distinct(slices.Clone(prerequisites)), " ")
	for _, pair := range [...][2]string{
		{"@", target}, {"<", first}, {"^", once}, {"?", once}, {"+", all}, {"|", strings.Join(orderOnly, " ")}, {"*", r.stem},
	} {
		defer m.bind(pair[0], pair[1])()
	}
	lines := r.recipe
	oneShell := m.rules[".ONESHELL"] != nil
	if oneShell {
		lines = []string{strings.Join(lines, "\n")}
	}
	for _, text := range lines {
		recursive := strings.Contains(text, "$(MAKE)") || strings.Contains(text, "${MAKE}")
		for _, reading := range m.readings(text) {
			m.runLines(reading, recursive, oneShell)
		}
	}
}

// runLines runs one expanded recipe line, which a defined variable can turn into several.
func (m *machine) runLines(text string, forced, oneShell bool) {
	var commands []string
	for text != "" {
		var each string
		each, text = cutLine(text)
		command := strings.TrimLeft(each, "@-+ \t")
		forced = forced || strings.Contains(each[:len(each)-len(command)], "+")
		if command != "" {
			commands = append(commands, command)
		}
	}
	if m.DryRun && !forced || len(commands) == 0 {
		return
	}
	if oneShell {
		commands = []string{strings.Join(commands, "\n")}
	}
	shell, env := m.shell(), append(m.environment(), "MAKEFLAGS="+m.flags())
	for _, command := range commands {
		if m.work += 16 * stepCost; m.work <= maxWork {
			m.system.Run(Command{Shell: shell, Text: command, Env: env})
		}
	}
}

// flags spells what a nested make inherits, as MAKEFLAGS does.
func (m *machine) flags() string {
	var words []string
	if m.DryRun {
		words = []string{"n"}
	}
	for _, each := range m.Assignments {
		words = append(words, strings.ReplaceAll(each, " ", `\ `))
	}
	return strings.Join(words, " ")
}
