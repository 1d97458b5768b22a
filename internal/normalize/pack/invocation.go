package pack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A Via is Go code that a pack names, for what data cannot say.
type Via func(*Invocation)

// An Invocation is a call, as its pack reads it.
type Invocation struct {
	*call.Call
	Parsed *argv.Args
	// With holds the templates that follow the code's name in the pack, expanded.
	With []string

	library *Library
	program *program
	reading reading
	// use is the tool call or the click, for a server or a site, and page what the rule's page takes from its address.
	use  *Use
	page map[string]string
	// outcome is the one being applied, and matched the number of operands that its rule took.
	outcome *outcome
	matched int
	vars    map[string]string
	traits  []action.Trait
	done    bool
	// named are the arguments that an effect used as paths, and rooted says that the effects
	// depend on the working directory in some other way.
	named  []*string
	rooted bool
}

// Words returns the operands that the rule matched.
func (in *Invocation) Words() []string {
	return in.Parsed.Operands[:min(in.matched, len(in.Parsed.Operands))]
}

// Operands returns the operands after the matched words.
func (in *Invocation) Operands() []string { return in.Parsed.Operands[len(in.Words()):] }

// Var returns a variable, or "" if none of its sources is set.
func (in *Invocation) Var(name string) string {
	text, known := in.vars[name]
	if !known && in.program.Vars[name] != "" {
		in.Set(name, "") // in case it refers to itself
		if values := in.placeholder(in.program.Vars[name]); len(values) > 0 {
			text = values[len(values)-1].text
		}
		in.Set(name, text)
	}
	return text
}

// Set gives a variable a value, which becomes part of the act.
func (in *Invocation) Set(name, value string) {
	if in.vars == nil {
		in.vars = map[string]string{}
	}
	in.vars[name] = value
}

// AddTraits adds to the traits of the rule's action.
func (in *Invocation) AddTraits(traits ...action.Trait) { in.traits = append(in.traits, traits...) }

// Done says that the code has described the call, so that the pack adds nothing.
func (in *Invocation) Done() { in.done = true }

// Action returns the action that the rule describes.
func (in *Invocation) Action() action.Action {
	o, p := in.outcome, in.program
	a := action.Action{
		Category:  o.Category,
		System:    in.phrase(cmp.Or(o.System, p.System)),
		Operation: cmp.Or(in.phrase(o.Operation), strings.Join(in.Words(), "_"), "run"),
		Summary:   in.phrase(o.Say),
		Traits:    append(traitsIn(o.Traits), in.traits...),
	}
	if o.Category == action.Observation && len(a.Traits) == 0 && o.Target+p.Target == "" {
		return a
	}
	a.Target = in.phrase(cmp.Or(o.Target, p.Target, "{operands}"))
	if a.Summary == "" {
		a.Summary = in.plainSummary(o.Category)
	}
	if !in.Remote() && in.Holds(cmp.Or(o.Local, p.Local)) {
		a.Traits = append(a.Traits, action.Local)
	}
	if o.Category == action.DataBoundary && word.From(word.Derived(in.Stdin), word.Secret) && !a.Has(action.Local) {
		a.Traits = append(a.Traits, action.Credential)
	}
	return a
}

func traitsIn(list string) []action.Trait {
	var traits []action.Trait
	for name := range strings.FieldsSeq(list) {
		traits = append(traits, action.Trait(name))
	}
	return traits
}

// maxShown is as many operands as a question has room for.
const maxShown = 6

// plainSummary serves a rule that has no words of its own.
func (in *Invocation) plainSummary(category action.Category) string {
	shown := in.Parsed.Operands[:min(len(in.Parsed.Operands), maxShown)]
	summary := "runs " + strings.Join(slices.Concat([]string{in.Name}, shown), " ")
	if consequential(category) {
		summary += " (" + strings.ReplaceAll(string(category), "_", " ") + ")"
	}
	return summary
}
