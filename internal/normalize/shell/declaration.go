package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// declaration evaluates export, local, declare, typeset and readonly.
func (e *evaluator) declaration(c *syntax.DeclClause, f frame, s state) outcome {
	x := e.expansion(f, s)
	d := declarer{expansion: x, variant: c.Variant.Value}
	for _, a := range c.Args {
		switch {
		case a.Name == nil:
			for _, field := range x.fields([]*syntax.Word{a.Value}) {
				d.field(field)
			}
		case a.Naked:
			d.declare(a.Name.Value, nil, false)
		default:
			d.declare(a.Name.Value, x.assignment(a), true)
		}
	}
	if len(c.Args) == 0 || len(c.Args) == 1 && c.Args[0].Name == nil && strings.HasPrefix(d.options, "-") {
		e.print(f, s, word.Data+word.Mixed) // it lists the variables
	}
	e.forgetIssuers(f.shown)
	e.unspent = true
	return succeeds(x.state, then(x.captures, nothing))
}

type declarer struct {
	*expansion
	variant, options string
}

// field takes one expanded argument: an option, a name or an assignment.
func (d *declarer) field(field string) {
	name, value, assigns := strings.Cut(field, "=")
	switch {
	case strings.HasPrefix(field, "-") || strings.HasPrefix(field, "+"):
		d.options += field
	case syntax.ValidName(name):
		d.declare(name, []string{value}, assigns)
	default:
		d.trace.Inexact = true
		d.trace.Partial("it sets variables whose names are only known when it runs")
	}
}

func (d *declarer) declare(name string, values []string, assigns bool) {
	has := func(letters string) bool { return strings.ContainsAny(d.options, letters) }
	if defined := d.state.function(name); has("f") {
		if defined != nil {
			exportedCopy := *defined
			exportedCopy.exported = true
			d.state = d.state.define(exportedCopy)
		}
		return
	}
	if d.frame.locals != nil && d.variant != "export" && d.variant != "readonly" && !has("g") {
		*d.frame.locals = append(*d.frame.locals, name)
		if !assigns {
			d.state = d.assign(d.frame, d.state, name)
		}
	}
	// References, integers and case conversion change what later assignments store.
	if has("nilu+") || d.variant == "nameref" || d.variant == "readonly" || has("r") {
		d.trace.Inexact = true
	}
	if has("nilu") || d.variant == "nameref" {
		for _, target := range values {
			if syntax.ValidName(target) && has("n") {
				d.state = d.assign(d.frame, d.state, target, word.Unknown)
			}
		}
		values, assigns = []string{word.Derived(values...)}, true
	}
	if assigns {
		d.state = d.assign(d.frame, d.state, name, values...)
	}
	if v, known := d.state.variable(name); known {
		if d.variant == "export" || has("x") {
			v.reach = exported
		}
		// A local one goes with its function, and may then be declared again.
		v.readonly = v.readonly || d.variant == "readonly" || has("r") && d.frame.locals == nil
		d.state = d.state.with(v)
	}
}
