package pack

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
)

// maxWords is the deepest that a subcommand can have its own options. Real ones have at most five words.
const maxWords = 8

// A reading is one way to split a call's arguments.
type reading struct {
	args    *argv.Args
	grammar *argv.Grammar
	// exact is false if the canonical form could hide a difference.
	exact bool
}

// over returns a grammar in which the syntax's options come before those of base.
func (s *syntax) over(base argv.Grammar) argv.Grammar {
	base.Options, base.Cosmetic = joinLists(s.Options, base.Options), joinLists(s.Cosmetic, base.Cosmetic)
	base.Ordered = joinLists(s.Ordered, base.Ordered)
	return base
}

// read parses arguments. The options in valued, which the pack lacks, are taken to have a value.
func (p *program) read(given []string, valued string) reading {
	grammar := p.grammar
	grammar.Options = joinLists(grammar.Options, valued)
	r := reading{grammar: &grammar, exact: !p.positional || !p.greedy}
	if len(p.Commands) == 0 && p.Aliases == "" && p.Stop <= 1 {
		grammar.StopAtOperand = p.Stop == 1
		r.args = grammar.Parse(given)
	} else {
		r.descend(p, given)
	}
	if p.greedy {
		r.gather()
	}
	return r
}

// descend reads one operand at a time, since each may bring its own options.
func (r *reading) descend(p *program, given []string) {
	var options []argv.Option
	var operands []string
	dashes, aliases, stop := -1, p.Aliases, p.Stop
	for rest := given; len(rest) > 0; {
		r.grammar.StopAtOperand = len(operands) < max(maxWords, stop)
		part := r.grammar.Parse(rest)
		for _, option := range part.Options {
			option.Before += len(operands)
			options = append(options, option)
		}
		if part.Dashes >= 0 {
			dashes = len(operands) + part.Dashes
		}
		if part.Dashes >= 0 || len(part.Operands) == 0 || !r.grammar.StopAtOperand {
			operands = append(operands, part.Operands...)
			break
		}
		operands, rest = append(operands, canonicalWord(aliases, part.Operands[0])), part.Operands[1:]
		aliases = ""
		for i := range p.Commands {
			if c := &p.Commands[i]; match(c.Match, operands, false) == len(operands) {
				r.enter(c, options)
				aliases = joinLists(c.Aliases, aliases)
				if c.Stop > 0 {
					stop = len(operands) + c.Stop
				}
			}
		}
		if len(operands) == stop {
			operands = append(operands, rest...)
			break
		}
	}
	// Args keep their grammar and the arguments as given, for their canonical form.
	r.grammar.StopAtOperand = true
	r.args = r.grammar.Parse(given)
	r.args.Options, r.args.Operands, r.args.Dashes = options, operands, dashes
}

// enter adds a command's options. One that was given earlier, under a name that the command also
// has, may mean something else there.
func (r *reading) enter(c *command, earlier []argv.Option) {
	own := c.over(argv.Grammar{})
	if slices.ContainsFunc(earlier, func(o argv.Option) bool { return own.Declares(o.Name) }) {
		r.exact = false
	}
	*r.grammar = c.over(*r.grammar)
}

func canonicalWord(aliases, given string) string {
	if !strings.Contains(aliases, given) {
		return given
	}
	for entry := range strings.SplitSeq(aliases, ",") {
		spellings := strings.Fields(entry)
		for _, spelling := range spellings {
			canonical := spellings[len(spellings)-1]
			shortest, open := strings.CutSuffix(spelling, "*")
			if !open && spelling == given || open && strings.HasPrefix(given, shortest) && strings.HasPrefix(canonical, given) {
				return canonical
			}
		}
	}
	return given
}

// gather gives each unlisted long option the operands that follow it.
func (r *reading) gather() {
	a := r.args
	all, from, switches := a.Operands, 0, 0
	end := len(all)
	if a.Dashes >= 0 {
		end = a.Dashes
	}
	a.Operands = nil
	for i := range a.Options {
		o := &a.Options[i]
		a.Operands, from = append(a.Operands, all[from:max(from, o.Before)]...), max(from, o.Before)
		o.Before = len(a.Operands)
		if !o.Unknown || o.Before == 0 || !strings.HasPrefix(o.Name, "--") {
			continue
		}
		next := end
		if i+1 < len(a.Options) {
			next = a.Options[i+1].Before
		}
		if len(o.Values) == 0 {
			o.Values, from = slices.Clone(all[from:next]), next
		}
		if o.Unknown = false; len(o.Values) == 0 {
			switches++
		}
	}
	a.Operands = append(a.Operands, all[from:]...)
	if a.Dashes >= 0 {
		a.Dashes -= len(all) - len(a.Operands)
	}
	// Two unlisted switches may undo each other, and one name may abbreviate another; order then matters.
	r.exact = r.exact && switches < 2 && !abbreviates(a.Options)
}

func abbreviates(options []argv.Option) bool {
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = o.Name
	}
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if rest, ok := strings.CutPrefix(names[i], names[i-1]); ok && rest != "" && rest[0] != '-' {
			return true
		}
	}
	return false
}

// maxDoubts is how many unknown options are tried in every combination.
const maxDoubts = 4

// doubts returns the lists of unknown options that might each have taken a value.
func (r *reading) doubts() []string {
	var unknown []string
	for _, o := range r.args.Options {
		if entry := o.Name + "="; o.Unknown && len(o.Values) == 0 && !strings.ContainsAny(o.Name, ", \t\n") &&
			len(unknown) < 8*maxDoubts && !slices.Contains(unknown, entry) {
			unknown = append(unknown, entry)
		}
	}
	if len(unknown) > maxDoubts {
		return append(unknown, strings.Join(unknown, ","))
	}
	var lists []string
	for _, entry := range unknown {
		for _, list := range lists {
			lists = append(lists, list+","+entry)
		}
		lists = append(lists, entry)
	}
	return lists
}

// takesValue reports whether the grammar gives the option a value of its own.
func (r *reading) takesValue(name string) bool {
	return len(r.grammar.Parse([]string{name, "value"}).Operands) == 0
}
