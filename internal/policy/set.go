package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/caveat-gate/caveat/action"
)

// A file is the text of some settings or rules.
type file struct {
	path, text string
	builtIn    bool
}

// A set is the Cedar rules of a profile or a layer, scanned but not parsed. It is safe for concurrent use.
type set struct {
	rules []cedarRule

	mutex sync.Mutex
	plans map[kind][]step
}

// A kind is a category and traits: all that most rules read.
type kind struct {
	category action.Category
	traits   string
}

// A step is a rule that may apply to a kind. It is settled if it reads nothing else, and does apply.
type step struct {
	*cedarRule
	settled bool
}

const kindMask = 1<<category | 1<<traits

func scan(files ...*file) *set {
	size := 0
	for _, f := range files {
		size += strings.Count(f.text, ";") + 1
	}
	s := &set{rules: make([]cedarRule, 0, size), plans: map[kind][]step{}}
	terms := make(guard, 0, 3*size)
	for _, f := range files {
		for each := range statements(f.text) {
			t := each.tokens
			if len(each.text) > maxRule {
				t = nil // it is refused when it is parsed
			}
			for t.starts("@", "") {
				if t = t[2:]; t.starts("(", "", ")") {
					t = t[3:]
				}
			}
			from := len(terms)
			terms = terms.add(t)
			s.rules = append(s.rules, cedarRule{
				file: f, text: each.text, line: each.line, place: len(s.rules), guard: terms[from:], reads: reads(t), forbids: !t.starts("permit"),
			})
		}
	}
	return s
}

// plan returns the rules that may apply to a request's kind.
func (s *set) plan(r *request) []step {
	key := kind{category: r.Category}
	for _, trait := range r.Traits {
		key.traits += string(trait) + " "
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	steps, known := s.plans[key]
	if known {
		return steps
	}
	for i := range s.rules {
		rule := &s.rules[i]
		if rule.reads&^kindMask != 0 {
			if !rule.guard.excludesKind(r) {
				steps = append(steps, step{rule, false})
			}
		} else if rule.guard.admits(r) {
			if applies, err := rule.applies(r); applies || err != nil {
				steps = append(steps, step{rule, err == nil})
			}
		}
	}
	s.plans[key] = steps
	return steps
}

// excludesKind reports whether some clause speaks only of the category and traits, and fails.
func (g guard) excludesKind(r *request) bool {
	for len(g) > 0 {
		end := slices.IndexFunc(g, func(t term) bool { return t.last }) + 1
		if !slices.ContainsFunc(g[:end], func(t term) bool { return t.of > traits }) && !g[:end].admits(r) {
			return true
		}
		g = g[end:]
	}
	return false
}
