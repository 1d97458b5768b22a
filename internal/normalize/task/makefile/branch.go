package makefile

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A reach says whether make would read a line. Lines count either way, but only those it reads
// replace a variable's likeliest value.
type reach int

const (
	taken reach = iota
	undecided
	untaken
)

// A branch is the current arm of an open conditional.
type branch struct {
	// reach covers the conditionals around it too, and earlier is the best reach of the arms before it.
	reach, earlier reach
	// empty names the variables that the conditions test and find empty.
	empty []string
	// foreign marks an arm for Windows, where caveat does not run.
	foreign bool
	hasRule bool
	// open holds the rules that were taking recipe lines when the arm began.
	open []*rule
}

func (b *branch) firstRule() bool {
	first := !b.hasRule
	b.hasRule = true
	return first
}

func (m *machine) innermost() branch {
	if len(m.branches) == 0 {
		return branch{}
	}
	return m.branches[len(m.branches)-1]
}

func (m *machine) reach() reach { return m.innermost().reach }

func (m *machine) foreign() bool { return m.innermost().foreign }

// branch reads a line that opens, continues or closes a conditional, and reports whether it is one.
// The first outer conditionals were opened in another file.
func (m *machine) branch(l line, outer int) bool {
	switch l.keyword {
	case "ifeq", "ifneq", "ifdef", "ifndef":
		m.enter(l.keyword, l.text, branch{earlier: untaken})
	case "else", "endif":
		if len(m.branches) > outer {
			last := m.innermost()
			m.branches = m.branches[:len(m.branches)-1]
			// If the arm is skipped, the rule before it goes on after it.
			if last.reach != taken && !slices.Equal(last.open, m.open) {
				m.open = slices.Concat(last.open, m.open)
				m.work += stepCost * len(m.open)
			}
			if l.keyword == "else" {
				keyword, text := cutDirective(l.text)
				m.enter(keyword, text, last)
			}
		}
	default:
		return false
	}
	return true
}

func (m *machine) enter(keyword, text string, previous branch) {
	if len(m.branches) >= maxDepth {
		m.giveUp()
		return
	}
	around := m.innermost()
	own := m.test(keyword, text)
	next := branch{reach: max(own, untaken-previous.earlier, around.reach), earlier: min(own, previous.earlier), open: m.open}
	next.foreign = around.foreign || keyword == "ifeq" && own == untaken && strings.Contains(text, "Windows_NT") && strings.Contains(text, "$(OS)")
	next.empty = distinct(slices.Concat(around.empty, previous.empty, m.emptyVariables(keyword, text)))
	m.work += stepCost * len(next.empty)
	m.branches = append(m.branches, next)
}

// test evaluates a condition. A plain else has no keyword.
func (m *machine) test(keyword, text string) reach {
	var sides []string
	switch keyword {
	case "ifdef", "ifndef":
		sides = []string{"$(" + text + ")", ""}
		if found := m.lookup(m.expand(text)); !found.simple && found.others == nil {
			sides[0] = literal(found.value)
		}
	case "ifeq", "ifneq":
		if sides = comparedSides(text); len(sides) != 2 {
			return undecided
		}
	default:
		return taken
	}
	var equal, unequal bool
	for _, reading := range m.readings(sides[0] + "\x00" + sides[1]) {
		left, right, _ := strings.Cut(reading, "\x00")
		unsure := !word.Known(reading)
		equal, unequal = equal || unsure || left == right, unequal || unsure || left != right
	}
	switch {
	case equal && unequal:
		return undecided
	case equal == (keyword == "ifeq" || keyword == "ifndef"):
		return taken
	}
	return untaken
}

// comparedSides reads (a,b) or "a" "b".
func comparedSides(text string) []string {
	if inside, ok := strings.CutPrefix(text, "("); ok {
		sides := splitArguments(strings.TrimSuffix(inside, ")"), 2)
		for i := range sides {
			sides[i] = strings.TrimSpace(sides[i])
		}
		return sides
	}
	var sides []string
	for text != "" {
		side, rest, _ := strings.Cut(text[1:], text[:1])
		sides, text = append(sides, side), strings.TrimSpace(rest)
	}
	return sides
}

func (m *machine) emptyVariables(keyword, text string) []string {
	if keyword == "ifdef" || keyword == "ifndef" {
		text = "$(" + text + ")"
	}
	var names []string
	for _, piece := range strings.Split(text, "$")[1:] {
		if end := strings.IndexAny(piece, ")} "); end > 1 && piece[end] != ' ' && m.lookup(piece[1:end]).value == "" {
			names = append(names, piece[1:end])
		}
	}
	return names
}

// guarded rewrites a line of a branch that is reached only when some variable is not empty.
// Under `ifdef DIR`, `rm -rf $(DIR)/*` never means the root.
func (m *machine) guarded(text string) string {
	if current := m.innermost(); current.reach == untaken {
		for _, name := range current.empty {
			m.work += len(text) / stepCost
			text = strings.ReplaceAll(strings.ReplaceAll(text, "$("+name+")", word.Name), "${"+name+"}", word.Name)
		}
	}
	return text
}

// requireTested notes that make goes past an $(error) only if the variables tested for it are set.
func (m *machine) requireTested(text string) {
	if m.reach() == taken && strings.HasPrefix(strings.TrimLeft(text, " \t@"), "$(error") {
		for _, name := range m.innermost().empty {
			m.variables[name] = variable{value: word.Name, origin: fromDefault}
		}
	}
}
