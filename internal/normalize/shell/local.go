package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A local variable hides another until its function returns. What it hides is kept in the state,
// under a name that no script can spell, since only some of the ways may have declared it.
const (
	localPrefix = "local "
	// intact leads the values of what is kept, unless a merge has blurred them.
	intact = "intact"
)

// scopeAt returns what leads the names that are kept for a function at this depth. Outer ones sort first.
func scopeAt(depth int) string { return localPrefix + strconv.Itoa(100+depth) + " " }

// shadow keeps a variable until the scope ends. It reports false if the variable is local already.
func (s state) shadow(scope, name string) (state, bool) {
	if _, local := s.variable(scope + name); local {
		return s, false
	}
	kept := variable{name: scope + name, values: []string{intact}}
	if outer, known := s.variable(name); known {
		kept.outer, kept.values = &outer, append(kept.values, outer.values...)
	}
	return s.with(kept), true
}

// unshadow ends a scope.
func (s state) unshadow(scope string) state {
	for _, kept := range s.all() {
		name, own := strings.CutPrefix(kept.name, scope)
		if !own {
			continue
		}
		switch now, _ := s.variable(name); {
		case kept.values[0] != intact:
			now.values = []string{word.Derived(slices.Concat(now.values, kept.values)...)}
			s = s.with(now)
		case kept.outer != nil && kept.outer.temporary && !now.temporary: // Bash exports the assignment before the call
		case kept.outer != nil:
			s = s.with(*kept.outer)
		default:
			s = s.keeping(func(v variable) bool { return v.name != name })
		}
	}
	return s.keeping(func(v variable) bool { return !strings.HasPrefix(v.name, scope) })
}

// global returns what is kept of the global variable, if a local one hides it.
func (s state) global(name string) (variable, bool) {
	for _, kept := range s.all() {
		if strings.HasPrefix(kept.name, localPrefix) && strings.HasSuffix(kept.name, " "+name) {
			return kept, true
		}
	}
	return variable{}, false
}

// blank gives a new local variable no value.
func (d *declarer) blank(name string) {
	outer, known := d.state.variable(name)
	if outer.temporary { // Bash keeps the value, and other shells do not
		d.state = d.assign(d.frame, d.state, name, word.Derived(outer.values...))
		return
	}
	if value, inherited := d.trace.Facts.Getenv(name); !known && inherited && value != "" {
		outer.values = []string{word.Unknown}
	}
	d.state = d.assign(d.frame, d.state, name)
	if v, _ := d.state.variable(name); v.reach != private && len(outer.passed()) > 0 {
		v.outer = &outer
		d.state = d.state.with(v)
	}
}
