package web

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A route is one line of an API's routes. The format is in docs/packs.md.
type route struct {
	methods, path, marks       []string
	conditions                 string
	system, operation          string
	scope, target, summaryText string
	line                       int
}

// maxSegments bounds the matching of "**". No API nests deeper.
const maxSegments = 64

func parseRoutes(system, text string) []route {
	var routes []route
	var prefix, scope string
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch fields := strings.Fields(line); {
		case len(fields) == 0 || fields[0][0] == '#':
		case fields[0] == "system" && len(fields) == 2:
			system = fields[1]
		case fields[0] == "under" && len(fields) == 3:
			prefix, scope = fields[1], fields[2]
		case len(fields) < 6:
			routes = append(routes, route{line: number})
		default:
			path, conditions, _ := strings.Cut(fields[1], "?")
			routes = append(routes, route{
				methods: strings.Split(fields[0], "|"), conditions: conditions, marks: strings.Split(fields[2], ","),
				path:   strings.FieldsFunc(prefix+path, func(r rune) bool { return r == '/' }),
				system: system, operation: fields[3], scope: scope, target: strings.TrimPrefix(fields[4], "-"),
				summaryText: strings.Join(fields[5:], " "), line: number,
			})
		}
	}
	return routes
}

// CheckRoutes reports each faulty line of a table of routes, counted from 1.
func CheckRoutes(text string, fail func(line int, fault string)) {
	for _, r := range parseRoutes("", text) {
		if r.marks == nil {
			fail(r.line, "a route is METHODS PATH CATEGORY OPERATION TARGET and a summary")
			continue
		}
		for _, method := range r.methods {
			if !word.Listed("GET HEAD POST PUT PATCH DELETE MUTATION", method) && (method != "WRITE" || len(r.methods) > 1) {
				fail(r.line, fmt.Sprintf("%q is not a method; use GET, HEAD, POST, PUT, PATCH, DELETE or MUTATION, or WRITE alone", method))
			}
		}
		if !slices.Contains(action.Categories(), action.Category(r.marks[0])) {
			fail(r.line, fmt.Sprintf("%q is not a category", r.marks[0]))
		}
		for _, mark := range r.marks[1:] {
			known := slices.Contains(action.Traits(), action.Trait(mark)) || slices.Contains(action.Categories(), action.Category(mark))
			if !known && !strings.Contains(mark, "=") && !word.Listed("own reply branch proxied", mark) {
				fail(r.line, fmt.Sprintf("%q is neither a trait, a category nor a mark", mark))
			}
		}
	}
}

// route finds the action of a request among its service's routes, and then among those of any host.
func (x *exchange) route(method string, path []string) ([]action.Action, bool) {
	if len(path) > maxSegments {
		return nil, false
	}
	common := "any_write"
	if safe(method) {
		common = "any_read"
	}
	for _, name := range [...]string{x.service.name, common} {
		routes := x.routesOf(name)
		for i := range routes {
			r := &routes[i]
			if !slices.Contains(r.methods, method) && (r.methods[0] != "WRITE" || safe(method) || method == "MUTATION") {
				continue
			}
			if bound, ok := matchPath(r.path, path); ok && x.fits(r) {
				return x.apply(r, bound), true
			}
		}
	}
	return nil, false
}

func (x *exchange) routesOf(name string) []route {
	if name == "" || x.c.APIs == nil {
		return nil
	}
	tables, err := x.c.APIs.Routes(name)
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		x.c.Unreadable("calls " + x.URL.Authority() + ", whose pack is broken (" + first + ")")
	}
	var all []route
	for _, table := range tables {
		key := [2]string{name, table}
		routes, known := parsedRoutes.Load(key)
		if !known {
			routes, _ = parsedRoutes.LoadOrStore(key, parseRoutes(name, table))
		}
		if len(tables) == 1 {
			return routes.([]route)
		}
		all = append(all, routes.([]route)...)
	}
	return all
}

// parsedRoutes keeps each table that a long-lived gate has read, by its API's name and its text.
var parsedRoutes sync.Map

// Match reports whether a URL's path fits a route's pattern, and returns what its placeholders take.
func (u URL) Match(pattern string) (map[string]string, bool) {
	path := u.segments()
	if len(path) > maxSegments {
		return nil, false
	}
	bound, ok := matchPath(strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' }), path)
	values := map[string]string{}
	for i := 0; i < len(bound); i += 2 {
		values[strings.Trim(bound[i], "{}")] = bound[i+1]
	}
	return values, ok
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
		start, open := strings.CutSuffix(choice, "*")
		if strings.EqualFold(text, choice) || open && len(text) >= len(start) && strings.EqualFold(text[:len(start)], start) {
			return true
		}
	}
	return false
}
