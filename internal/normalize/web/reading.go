package web

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
)

// worstReading judges a request that servers could read in several ways. The plainest reading
// stands, unless it would pass or says little, and another names something that matters.
func (x *exchange) worstReading() []action.Action {
	sent := x.Method
	methods := append(x.overrides(), sent)
	x.Method = methods[0]
	actions, listed := x.actions()
	for _, path := range append([][]string{nil}, x.URL.otherReadings()...) {
		for _, method := range methods {
			if path == nil && method == x.Method {
				continue
			}
			other := *x
			if other.Method = method; path != nil {
				other.locate(path)
			}
			more, known := other.actions()
			switch {
			case !slices.ContainsFunc(more, weighty):
			case known && !listed && method == x.Method:
				actions, listed = more, true
			// Overrides ride on POST. Beside another method, the server may well ignore one.
			case !slices.ContainsFunc(actions, weighty), known && method != x.Method && method != "POST":
				actions = append(actions, more...)
			}
		}
	}
	return actions
}

// overrides returns the methods that headers and fields ask the server to act on instead.
// One that only reads is not believed.
func (x *exchange) overrides() []string {
	var methods []string
	add := func(method string) {
		if method = strings.ToUpper(strings.TrimSpace(method)); method != "" && !safe(method) && !slices.Contains(methods, method) && len(methods) < 4 {
			methods = append(methods, method)
		}
	}
	for _, header := range x.Headers {
		if name, value := splitHeader(header); among(strings.ReplaceAll(name, "_", "-"), "x-http-method-override|x-http-method|x-method-override") {
			for method := range strings.SplitSeq(value, ",") {
				add(method)
			}
		}
	}
	if strings.Contains(x.URL.Query, "method") || strings.Contains(x.Body, "_method") {
		add(x.text("_method"))
	}
	return methods
}

// otherReadings returns the path as less usual servers read it: with encoded slashes, backslashes,
// ";" parameters and a format's ending resolved, or with its dots left in.
func (u URL) otherReadings() [][]string {
	if !strings.ContainsAny(u.Path, `%\;`) && !strings.Contains(u.Path, "/.") && !strings.HasSuffix(u.Path, ".json") {
		return nil
	}
	plain := splitPath(u.Path)
	eager := splitPath(strings.ReplaceAll(Unescape(strings.Join(plain, "/")), `\`, "/"))
	trim := func(parts []string) []string {
		parts = slices.Clone(parts)
		for i := range parts {
			if parts[i], _, _ = strings.Cut(parts[i], ";"); i == len(parts)-1 {
				parts[i] = strings.TrimSuffix(strings.TrimSpace(parts[i]), ".json")
			}
		}
		return resolveDots(parts)
	}
	readings := [][]string{u.segments()}
	for _, each := range [...][]string{trim(plain), trim(eager), plain} {
		if len(each) > 0 && !slices.ContainsFunc(readings, func(seen []string) bool { return slices.Equal(seen, each) }) {
			readings = append(readings, each)
		}
	}
	return readings[1:]
}
