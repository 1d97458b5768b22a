package web

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// spellCurlOption spells a body one way, and reports whether it made the path of a file absolute.
func spellCurlOption(c *call.Call, o argv.Option) (argv.Option, bool) {
	value, start := o.Value(), -1
	switch o.Name {
	case "--data", "--data-binary", "--data-raw", "--json":
		if !strings.HasPrefix(value, "@") && o.Name != "--json" && word.Known(value) {
			o.Name = "--data"
		} else if strings.HasPrefix(value, "@") && o.Name != "--data-raw" {
			start = 1
		}
	case "--form":
		if field, content, _ := strings.Cut(value, "="); strings.HasPrefix(content, "@") {
			start = len(field) + len("=@")
		}
	case "--upload-file":
		start = 0
	}
	if start < 0 || !plainPath(c, value[start:]) {
		return o, false
	}
	o.Values = []string{value[:start] + files.Spell(c, value[start:])}
	return o, true
}

// plainPath reports whether text names one file here, and is not the input, a list or a pattern.
func plainPath(c *call.Call, text string) bool {
	return c.Host == nil && text != "" && text != "-" && text != "." && word.Literal(text) && !strings.ContainsAny(text+c.Dir, `;,"{[\ `)
}

// sortHeaders puts each --header in order of its name, which it folds. Those of one name keep their order.
func sortHeaders(options []argv.Option) {
	var places []int
	var headers []string
	for i, o := range options {
		if o.Name != "--header" {
			continue
		}
		name, value, found := strings.Cut(o.Value(), ":")
		if !found || !word.Known(o.Value()) || strings.ContainsAny(name, "@; ") || strings.ContainsAny(value, "\r\n") {
			return
		}
		places, headers = append(places, i), append(headers, strings.ToLower(name)+": "+strings.TrimLeft(value, " "))
	}
	slices.SortStableFunc(headers, func(x, y string) int {
		return strings.Compare(x[:strings.IndexByte(x, ':')], y[:strings.IndexByte(y, ':')])
	})
	for i, place := range places {
		options[place].Values = headers[i : i+1]
	}
}

func respellWget(c *call.Call, given *argv.Args) {
	args := *given
	args.Options, args.Operands = slices.Clone(args.Options), slices.Clone(args.Operands)
	for i, o := range args.Options {
		if (o.Name == "--post-file" || o.Name == "--body-file") && plainPath(c, o.Value()) && o.Value()[0] != '~' {
			args.Options[i].Values = []string{files.Spell(c, o.Value())}
		}
	}
	sortHeaders(args.Options)
	for i, address := range args.Operands {
		args.Operands[i] = canonicalURL(address)
	}
	c.Respell(args.Canonical())
}
