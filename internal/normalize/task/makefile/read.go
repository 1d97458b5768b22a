package makefile

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A rule says how to make its target, which is a pattern if it has a %.
type rule struct {
	target                   string
	prerequisites, orderOnly []string
	// stem is set for a static pattern rule.
	stem   string
	recipe []string
	// uses counts the object files that a pattern rule was followed for.
	uses int
}

// A scopedAssignment holds while the targets that match are being made.
type scopedAssignment struct {
	target string
	assignment
	reach reach
}

func (m *machine) include(name string, optional bool) {
	m.makefiles = append(m.makefiles, name)
	file, ok := m.system.Include(name)
	switch {
	case ok:
		m.read(file)
	case !optional && m.reach() != untaken:
		m.system.Unseen("runs a makefile that includes " + name + ", which is missing")
	}
}

func (m *machine) read(file File) {
	if !m.descend(0) {
		return
	}
	defer m.ascend()
	outer := len(m.branches)
	m.open = nil
	for _, each := range file {
		if m.work += stepCost + len(each.raw); m.work > maxWork {
			break
		}
		m.readLine(each, outer)
	}
	m.open, m.branches = nil, m.branches[:outer]
}

func (m *machine) readLine(l line, outer int) {
	prefix := "\t"
	if custom := m.variables[".RECIPEPREFIX"].value; custom != "" {
		prefix = custom[:1]
	}
	if m.open != nil && strings.HasPrefix(l.raw, prefix) {
		m.addRecipe(strings.ReplaceAll(l.raw[1:], "\\\n"+prefix, "\\\n"))
		return
	}
	if m.branch(l, outer) || m.foreign() || l.assignment == nil && l.keyword == "" && l.text == "" {
		return
	}
	m.open = nil
	if l.assignment != nil {
		if m.guarded(l.assignment.value) == l.assignment.value {
			m.assign(*l.assignment, fromFile)
		}
		return
	}
	m.directive(l)
}

func (m *machine) directive(l line) {
	switch l.keyword {
	case "":
		m.requireTested(l.text)
		m.readRule(l)
	case "include", "-include", "sinclude":
		if m.reach() == untaken && m.guarded(l.text) != l.text {
			return
		}
		for _, name := range m.globbed(m.words(l.text)) {
			// An include guard ends this in make, but here every branch is read.
			if m.reach() == taken || !slices.Contains(m.makefiles, name) {
				m.include(name, l.keyword != "include")
			}
		}
	case "export":
		m.exportAll = m.exportAll || l.text == ""
		for _, name := range m.words(l.text) {
			m.export(name)
		}
	case "undefine":
		if name := m.expand(l.text); m.reach() == taken && m.lookup(name).origin <= fromFile {
			m.variables[name] = variable{}
		}
	case "load", "-load":
		m.system.Unseen("loads the make plugin " + l.text)
	}
}

func (m *machine) globbed(names []string) []string {
	var paths []string
	for _, name := range names {
		if strings.ContainsAny(name, "*?[") && !strings.ContainsAny(name, "%$") {
			paths = append(paths, m.system.Glob(name)...)
		} else {
			paths = append(paths, strings.TrimPrefix(name, "./"))
		}
	}
	return paths
}

func (m *machine) readRule(l line) {
	text, raw := l.text, l.raw
	if indexOutside(text, ":") < 0 {
		expanded := strings.TrimSpace(m.readings(m.guarded(text))[0])
		if !strings.Contains(expanded, ":") {
			if strings.Trim(expanded, "; \t\n") != "" && m.reach() == taken && word.Known(expanded) {
				m.system.Unseen("runs a makefile with a line that caveat cannot read")
			}
			return
		}
		text, raw = literal(expanded), literal(expanded)
	}
	colon := indexOutside(text, ":")
	targets := m.words(strings.TrimSuffix(text[:colon], "&"))
	rest := strings.TrimLeft(text[colon:], ":")
	if scoped, _ := parseAssignment(strings.TrimSpace(rest)); scoped != nil && !strings.Contains(scoped.name, ";") {
		for _, target := range targets {
			m.scoped = append(m.scoped, scopedAssignment{target, *scoped, m.reach()})
		}
		return
	}
	semicolon := indexOutside(rest, ";")
	if semicolon < 0 {
		m.addRules(targets, rest)
		return
	}
	m.addRules(targets, rest[:semicolon])
	m.addRecipe(raw[indexOutside(raw, ";")+1:])
}

func (m *machine) addRules(targets []string, rest string) {
	pattern := ""
	if colon := indexOutside(rest, ":"); colon >= 0 {
		pattern, rest = strings.TrimSpace(m.expand(rest[:colon])), rest[colon+1:]
	}
	later := ""
	if bar := indexOutside(rest, "|"); bar >= 0 {
		rest, later = rest[:bar], rest[bar+1:]
	}
	prerequisites, orderOnly := m.prerequisites(rest), m.prerequisites(later)
	m.open = []*rule{}
	for _, target := range m.globbed(targets) {
		m.work += stepCost + len(prerequisites)
		added := &rule{target: target, prerequisites: prerequisites, orderOnly: orderOnly}
		if stem, ok := stemOf(pattern, target); ok {
			added.stem, added.prerequisites, added.orderOnly = stem, withStem(prerequisites, stem), withStem(orderOnly, stem)
		}
		m.addRule(added)
	}
}

// prerequisites keeps whole the references that are left for a second expansion.
func (m *machine) prerequisites(text string) []string {
	var names []string
	for _, reading := range m.readings(text) {
		if strings.Contains(reading, "$") {
			names = append(names, reading)
		} else {
			names = append(names, m.globbed(strings.Fields(reading))...)
		}
	}
	return distinct(names)
}

func (m *machine) addRule(added *rule) {
	m.open = append(m.open, added)
	target := added.target
	if parts := strings.Split(target, "."); len(parts) == 3 && parts[0] == "" && added.prerequisites == nil && !strings.ContainsAny(target, "/%") {
		// It may be an old suffix rule, such as .c.o, as well as a file.
		suffixRule := &rule{target: "%." + parts[2], prerequisites: []string{"%." + parts[1]}}
		m.open, m.patterns = append(m.open, suffixRule), append(m.patterns, suffixRule)
	}
	if strings.Contains(target, "%") || !word.Known(target) {
		m.patterns = append(m.patterns, added)
		if word.Known(target) {
			return
		}
	}
	m.rules[target] = append(m.rules[target], added)
	m.exportAll = m.exportAll || target == ".EXPORT_ALL_VARIABLES"
	if !m.settled && (!strings.HasPrefix(target, ".") || strings.Contains(target, "/")) {
		if len(m.branches) == 0 || m.branches[len(m.branches)-1].firstRule() {
			m.defaults, m.settled = append(m.defaults, target), m.reach() == taken
		}
	}
}

func (m *machine) addRecipe(text string) {
	if m.foreign() {
		return
	}
	m.requireTested(text)
	m.work += len(m.open) * stepCost
	for _, each := range m.open {
		each.recipe = append(each.recipe, m.guarded(text))
	}
}

func withStem(patterns []string, stem string) []string {
	names := make([]string, len(patterns))
	for i, pattern := range patterns {
		names[i] = strings.Replace(pattern, "%", stem, 1)
	}
	return names
}
