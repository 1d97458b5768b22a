package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// A route is one line of a file in routes/, whose README gives the format.
type route struct {
	methods, path, marks       []string
	condition                  string
	system, operation          string
	scope, target, summaryText string
}

// maxSegments bounds the matching of "**". No API nests deeper.
const maxSegments = 64

func parseRoutes(system, text string) []route {
	var routes []route
	var prefix, scope string
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0] == "#":
		case fields[0] == "system":
			system = fields[1]
		case fields[0] == "under":
			prefix, scope = fields[1], fields[2]
		default:
			path, condition, _ := strings.Cut(fields[1], "?")
			routes = append(routes, route{
				methods: strings.Split(fields[0], "|"), condition: condition, marks: strings.Split(fields[2], ","),
				path:   strings.FieldsFunc(prefix+path, func(r rune) bool { return r == '/' }),
				system: system, operation: fields[3], scope: scope, target: strings.TrimPrefix(fields[4], "-"),
				summaryText: strings.Join(fields[5:], " "),
			})
		}
	}
	return routes
}

// route finds the action of a request among its service's routes, and then among those of any host.
func (x *exchange) route(method string, path []string) (action.Action, bool) {
	if len(path) > maxSegments {
		return action.Action{}, false
	}
	common := "any_write"
	if safe(method) {
		common = "any_read"
	}
	for _, name := range [...]string{x.service.name, common} {
		routes := workspace.Memo(x.c.Facts, "routes", name, func() []route {
			text, _ := routeFiles.ReadFile("routes/" + name + ".txt") // many services have only hosts
			return parseRoutes(name, string(text))
		})
		for i := range routes {
			r := &routes[i]
			if !slices.Contains(r.methods, method) && (r.methods[0] != "WRITE" || safe(method)) {
				continue
			}
			if bound, ok := matchPath(r.path, path); ok && x.meets(r.condition) {
				return x.apply(r, bound), true
			}
		}
	}
	return action.Action{}, false
}

// matchPath returns the pattern's placeholders, each followed by its value.
func matchPath(pattern, path []string) ([]string, bool) {
	if len(pattern) == 0 {
		return nil, len(path) == 0
	}
	head := pattern[0]
	if name, rest := strings.CutSuffix(head, "...}"); rest || head == "**" {
		for n := range len(path) + 1 {
			if bound, ok := matchPath(pattern[1:], path[n:]); ok {
				return append(bound, name+"}", strings.Join(path[:n], "/")), true
			}
		}
		return nil, false
	}
	if len(path) == 0 || head[0] != '{' && head != "*" && !among(path[0], head) {
		return nil, false
	}
	bound, ok := matchPath(pattern[1:], path[1:])
	if ok && head[0] == '{' {
		bound = append(bound, head, path[0])
	}
	return bound, ok
}

func among(text, choices string) bool {
	for choice := range strings.SplitSeq(choices, "|") {
		if strings.EqualFold(text, choice) {
			return true
		}
	}
	return false
}

// meets checks a condition: "name" for a field that is given, or "name=a|b" for its value.
func (x *exchange) meets(condition string) bool {
	if condition == "" {
		return true
	}
	name, choices, valued := strings.Cut(condition, "=")
	return x.field(name) != nil && (!valued || among(x.text(name), choices))
}

func (x *exchange) text(name string) string {
	if value := x.field(name); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// expand fills the placeholders of a template.
func (x *exchange) expand(template string, bound []string) string {
	before, rest, found := strings.Cut(template, "{")
	if !found {
		return template
	}
	name, after, _ := strings.Cut(rest, "}")
	var value string
	switch name {
	case "site":
		value = strings.TrimPrefix(strings.TrimPrefix(x.URL.Authority(), "api."), "uploads.")
	case "place":
		value = x.URL.Place()
	case "cargo":
		value = x.cargo()
	case "method":
		value = strings.ToLower(x.Method)
	default:
		if i := slices.Index(bound, "{"+name+"}"); i >= 0 {
			value = bound[i+1]
			break
		}
		for field := range strings.SplitSeq(name, "|") {
			value = cmp.Or(value, x.text(strings.TrimPrefix(field, ".")))
		}
	}
	return before + value + x.expand(after, bound)
}

func (x *exchange) apply(r *route, bound []string) action.Action {
	scope := x.expand(strings.TrimPrefix(r.scope, "-"), bound)
	a := action.Action{
		Category: action.Category(r.marks[0]), System: r.system, Operation: x.expand(r.operation, bound),
		Target: cmp.Or(strings.TrimRight(scope+x.expand(r.target, bound), "@#:/"), x.URL.Place()),
	}
	a.Summary = strings.Replace(x.expand(r.summaryText, bound), "%", a.Target, 1)
	local := x.local
	for _, mark := range r.marks[1:] {
		switch mark {
		case "own":
			if OwnRepository(x.c, scope) {
				a.Traits = append(a.Traits, action.Routine)
			}
		case "reply":
			if len(x.Files) == 0 && word.Known(x.Body) {
				a.Traits = append(a.Traits, action.Routine)
			}
		case "proxied":
			local = false
		default:
			if strings.Contains(mark, "=") {
				a.Params = append(a.Params, mark)
			} else {
				a.Traits = append(a.Traits, action.Trait(mark))
			}
		}
	}
	switch {
	case a.Category == action.Observation:
	case local:
		a.Traits = append(a.Traits, action.Local)
	case a.Category == action.Payment && x.testMode():
		a.Traits = append(a.Traits, action.Routine)
	}
	return a
}

// testMode reports whether the request presents a key that can move no real money.
func (x *exchange) testMode() bool {
	credentials, _ := x.parts()
	return x.service.name == "stripe" && word.Known(credentials) &&
		strings.Contains(credentials, "k_test_") && !strings.Contains(credentials, "k_live_")
}
