package pack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/guess"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// judge says what one call of a program does.
func (l *Library) judge(p *program, c *call.Call) {
	if c.Program == c.Name {
		c.Name = canonicalWord(p.Synonyms, c.Name)
		c.Program = c.Name
	}
	asGiven := c.Step.Args
	in := l.invoke(p, c, "")
	doubts := in.reading.doubts()
	decided := in.judge()
	// A program with neither options nor rules does the same whatever it is given.
	indifferent := p.Options == "" && len(p.Rules) == 0 && p.harmless()
	if !in.Parsed.Understood() && !indifferent && (decided != nil || len(c.Args) > 1) {
		c.Partial(c.Name + " is given an option that caveat does not know")
		for _, valued := range doubts {
			other := l.invoke(p, c, valued)
			if len(other.Parsed.Operands) != len(in.Parsed.Operands) || len(other.Parsed.Options) != len(in.Parsed.Options) {
				other.reconsider(decided)
			}
		}
	}
	if slices.Equal(c.Step.Args, asGiven) {
		in.spell()
	}
}

func (l *Library) invoke(p *program, c *call.Call, valued string) *Invocation {
	r := p.read(c.Args, valued)
	return &Invocation{Call: c, Parsed: r.args, library: l, program: p, reading: r, outcome: &p.outcome}
}

// judge returns the outcome that it applied, or nil if the call only asks for help or is a dry run.
func (in *Invocation) judge() *outcome {
	in.conceal(in.program.Conceals)
	if in.asksForHelp() {
		in.Observe("help")
		return nil
	}
	if len(in.Parsed.Operands) == 0 && in.program.Implied != "" {
		in.Parsed.Operands = []string{in.program.Implied}
	}
	if in.callCode(in.program.Prepare); in.done {
		return in.outcome
	}
	in.choose()
	if in.hidesHarm() {
		in.Unreadable("runs " + in.Name + " with a subcommand that is only known when it runs")
	}
	if !in.perform() {
		return nil
	}
	return in.outcome
}

// reconsider judges another reading of the arguments, if it could be worse than the first.
func (in *Invocation) reconsider(first *outcome) {
	if in.asksForHelp() {
		return
	}
	step := in.Step.Args
	defer func() { in.Step.Args = step }()
	if in.callCode(in.program.Prepare); in.done {
		return
	}
	in.choose()
	// The same rule says nothing new, unless what it does depends on the operands.
	o := in.outcome
	if !o.harmless() && (o != first || o.effects != effects{} || o.Via+o.Local+in.program.Local != "") {
		in.perform()
	}
}

// choose finds the rule that decides. Without one, the program's own outcome stays.
func (in *Invocation) choose() {
	var best *rule
	length := 0
	for i := range in.program.Rules {
		r := &in.program.Rules[i]
		floating := strings.HasPrefix(r.Match, "**")
		if r.Also || best != nil && !floating {
			continue
		}
		if in.fits(r, false) && (best == nil || in.matched < length) {
			if best, length = r, in.matched; !floating {
				break
			}
		}
	}
	if in.matched = length; best != nil {
		in.outcome = &best.outcome
	}
}

// fits reports whether a rule fits, and leaves the length of its match.
func (in *Invocation) fits(r *rule, hopeful bool) bool {
	if in.use != nil {
		return in.fitsUse(r)
	}
	in.matched = match(r.Match, in.Parsed.Operands, hopeful)
	return in.matched >= 0 && (r.When == "" || in.Holds(r.When))
}

// hidesHarm reports whether an unknown word could select a rule that is held, where the one chosen is not.
func (in *Invocation) hidesHarm() bool {
	operands, chosen := in.Parsed.Operands, in.matched
	first := slices.IndexFunc(operands, func(operand string) bool { return !word.Literal(operand) })
	if first < 0 || first >= maxWords || consequential(in.outcome.Category) && !in.outcome.harmless() {
		return false
	}
	defer func() { in.matched = chosen }()
	for i := range in.program.Rules {
		r := &in.program.Rules[i]
		if &r.outcome == in.outcome {
			return false // later rules cannot win
		}
		// Past a known subcommand, a hole is most likely a name, as in "get $kind".
		named := chosen > 0 && first >= chosen && (r.Category == action.SecretAccess || strings.HasPrefix(r.Match, "**"))
		if !r.Also && !named && !r.harmless() && match(r.Match, operands, false) < 0 && in.fits(r, true) && !in.dryRun(&r.outcome) {
			return true
		}
	}
	return false
}

func (in *Invocation) dryRun(o *outcome) bool { return in.Holds(cmp.Or(o.DryRun, in.program.DryRun)) }

// perform applies the chosen outcome and the rules that add to it. It returns false for a dry run.
func (in *Invocation) perform() bool {
	chosen, length := in.outcome, in.matched
	dry, besides := in.dryRun(chosen), []action.Category{chosen.Besides}
	for i := range in.program.Rules {
		if r := &in.program.Rules[i]; r.Also && in.fits(r, false) {
			if r.Match == "" {
				in.matched = length
			}
			in.add(&r.outcome, dry && r.DryRun != never)
			besides = append(besides, r.Besides)
		}
	}
	in.outcome, in.matched, in.done = chosen, length, false
	switch {
	case dry:
		in.conceal(chosen.Conceals)
		in.takeIn(chosen)
		in.Observe("dry_run")
	case chosen.decides():
		before := len(in.Actions)
		in.apply()
		in.fileUnder(besides, in.Actions[min(before, len(in.Actions)):])
	default:
		guess.Subcommand(in.Call, in.Parsed.Operands)
	}
	if !dry && !in.done && chosen.Category == "" && len(in.traits) > 0 {
		a := in.Action()
		a.Category = action.Unknown
		in.Do(a)
	}
	if !in.Described() {
		in.Observe("run")
	}
	return !dry
}

// fileUnder records the rule's own actions again, in each further category that they belong to.
func (in *Invocation) fileUnder(categories []action.Category, recorded []action.Action) {
	for _, category := range categories {
		for _, a := range recorded {
			if category != "" && a.Category == in.outcome.Category && consequential(a.Category) {
				a.Category, a.Traits = category, slices.Clone(a.Traits)
				in.Add(a)
			}
		}
	}
}

// add applies a rule that is marked "also".
func (in *Invocation) add(o *outcome, dry bool) {
	if dry {
		in.conceal(o.Conceals)
		in.takeIn(o)
		return
	}
	traits := in.traits
	in.outcome, in.traits, in.done = o, nil, false
	in.apply()
	if o.Category == "" {
		traits = append(traits, in.traits...)
	}
	in.traits = traits
}

// callCode runs the Go code that "name template..." asks for.
func (in *Invocation) callCode(text string) {
	name, with, _ := strings.Cut(text, " ")
	if name == "" {
		return
	}
	via := in.library.Via(name)
	if via == nil {
		in.Unreadable("runs " + in.Name + ", whose pack names code that caveat lacks")
		return
	}
	in.With = in.Expand(with)
	via(in)
}
