package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/git"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// lenient reports whether the route could let a request pass.
func (r *route) lenient() bool {
	return slices.ContainsFunc(r.marks, func(mark string) bool { return word.Listed("observation routine own reply branch", mark) })
}

// expand fills the placeholders of a template.
func (x *exchange) expand(template string, bound []string) string {
	before, rest, found := strings.Cut(template, "{")
	if !found {
		return template
	}
	name, after, _ := strings.Cut(rest, "}")
	return before + x.placeholder(name, bound) + x.expand(after, bound)
}

func (x *exchange) placeholder(name string, bound []string) string {
	switch name {
	case "site":
		return x.service.site
	case "place":
		return x.URL.Place()
	case "cargo":
		return x.cargo()
	case "method":
		return strings.ToLower(x.Method)
	}
	if i := slices.Index(bound, "{"+name+"}"); i >= 0 {
		return bound[i+1]
	}
	if paths, ok := strings.CutPrefix(name, "*"); ok {
		return x.beneath(paths)
	}
	for source := range strings.SplitSeq(name, "|") {
		if text, literal := strings.CutPrefix(source, "="); literal {
			return text
		}
		if text := x.text(strings.TrimPrefix(source, ".")); text != "" {
			return text
		}
	}
	return ""
}

// apply returns a route's action, once for each of its categories.
func (x *exchange) apply(r *route, bound []string) []action.Action {
	// Forges ignore the case of an owner's and a repository's name.
	scope := strings.ToLower(x.expand(strings.TrimPrefix(r.scope, "-"), bound))
	a := action.Action{
		Category: action.Category(r.marks[0]), System: r.system, Operation: x.expand(r.operation, bound),
		Target: strings.TrimRight(scope+x.expand(r.target, bound), "@#:/"),
	}
	var besides []action.Category
	for _, mark := range r.marks[1:] {
		if slices.Contains(action.Categories(), action.Category(mark)) {
			besides = append(besides, action.Category(mark))
		} else {
			x.mark(&a, mark, scope)
		}
	}
	a.Target = cmp.Or(a.Target, x.URL.Place())
	a.Summary = strings.Replace(x.expand(r.summaryText, bound), "%", a.Target, 1)
	switch {
	case a.Category == action.Observation:
	case x.local && !slices.Contains(r.marks, "proxied"):
		a.Traits = append(a.Traits, action.Local)
	case a.Category == action.Payment && x.testMode():
		a.Traits = append(a.Traits, action.Routine)
	}
	actions := []action.Action{a}
	for _, a.Category = range besides {
		a.Traits = slices.Clone(a.Traits)
		actions = append(actions, a)
	}
	return actions
}

func (x *exchange) mark(a *action.Action, mark, scope string) {
	routine := false
	switch mark {
	case "proxied":
	case "own":
		routine = OwnRepository(x.c, scope)
	case "reply":
		routine = len(x.Files) == 0 && word.Known(x.Body)
	case "branch":
		a.Target = strings.Replace(a.Target, "#"+gitrepo.Heads+gitrepo.Heads, "#"+gitrepo.Heads, 1)
		_, branch, isBranch := strings.Cut(a.Target, "#"+gitrepo.Heads)
		if isBranch && (x.garbled || git.Protected(x.c.Facts.Repo(x.c.Workspace), branch)) {
			a.Traits = append(a.Traits, action.Protected)
		} else {
			routine = isBranch && word.Known(branch) && OwnRepository(x.c, scope)
		}
	case string(action.Addressed):
		*a = call.Address(*a, []string{a.Target})
	default:
		if strings.Contains(mark, "=") {
			a.Params = append(a.Params, mark)
		} else {
			a.Traits = append(a.Traits, action.Trait(mark))
		}
	}
	if routine {
		a.Traits = append(a.Traits, action.Routine)
	}
}

// testMode reports whether the request presents a key that can move no real money.
func (x *exchange) testMode() bool {
	credentials, _ := x.parts()
	return x.service.name == "stripe" && word.Known(credentials) &&
		strings.Contains(credentials, "k_test_") && !strings.Contains(credentials, "k_live_")
}
