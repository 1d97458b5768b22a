// Package argv splits a program's arguments into options and operands, and spells them canonically.
package argv

import (
	"iter"
	"slices"
	"strings"
)

// A Grammar describes a program's options.
//
// Options is a comma-separated list. Each entry gives an option's spellings, the canonical one
// last, and may end in one mark:
//
//	-r -R --recursive     takes no value
//	-n --namespace=       takes a value, attached or in the next argument
//	-i --in-place?        takes a value only when it is attached
//	--arg==               takes two values
//
// A grammar is only text, searched on use, so that declaring one costs nothing at start-up.
// A spelling is listed once; where it is listed twice, the first entry wins, and Options
// comes before Cosmetic.
type Grammar struct {
	Options string
	// Cosmetic lists, in the same way, options that cannot change the outcome, such as verbosity
	// and output format. They are left out of the canonical form.
	Cosmetic string
	// Ordered lists, separated by commas, groups of canonical names whose order among themselves
	// matters, such as "--include --exclude". An option and its --no- form always keep their order.
	Ordered string

	// StopAtOperand ends the options at the first operand, as wrappers do.
	StopAtOperand bool
	// Abbreviations lets an unambiguous prefix stand for a long option, as getopt_long and git do.
	Abbreviations bool
	// SingleDash reads -name as one option, the same as --name, as Go's flag package does.
	// Entries then use two dashes.
	SingleDash bool
	// ShortEquals reads -n=value as -n value, as pflag and clap do.
	ShortEquals bool
}

// An entry is one option of a grammar.
type entry struct {
	name     string
	values   int
	attached bool
	cosmetic bool
}

func parseEntry(text string, cosmetic bool) entry {
	text = strings.TrimSpace(text)
	name := strings.TrimRight(text, "=?")
	if strings.HasSuffix(name, "-") { // the option is "-?" itself
		name = text
	}
	marks := text[len(name):]
	return entry{
		name:     name[strings.LastIndexAny(name, " \t\n")+1:],
		values:   strings.Count(marks, "="),
		attached: marks == "?",
		cosmetic: cosmetic,
	}
}

// starting yields the entries with a spelling that starts with prefix, and whether it is the whole spelling.
func (g *Grammar) starting(prefix string) iter.Seq2[entry, bool] {
	return func(yield func(entry, bool) bool) {
		if strings.ContainsAny(prefix, ", \t\n=") {
			return
		}
		for n, list := range [...]string{g.Options, g.Cosmetic} {
			for from := 0; ; {
				i := strings.Index(list[from:], prefix)
				if i < 0 {
					break
				}
				start := from + i
				from = start + len(prefix)
				if start > 0 && !strings.ContainsRune(", \t\n", rune(list[start-1])) {
					continue
				}
				text, _, _ := strings.Cut(list[strings.LastIndexByte(list[:start], ',')+1:], ",")
				whole := from == len(list) || strings.ContainsRune(", \t\n=?", rune(list[from]))
				if !yield(parseEntry(text, n == 1), whole) {
					return
				}
			}
		}
	}
}

func (g *Grammar) lookup(spelling string) (entry, bool) {
	var only entry
	candidates := 0
	for found, whole := range g.starting(spelling) {
		if whole {
			return found, true
		}
		if found.name != only.name {
			only = found
			candidates++
		}
	}
	return only, g.Abbreviations && candidates == 1 && strings.HasPrefix(spelling, "--")
}

// Declares reports whether name is the canonical name of one of the grammar's options.
func (g *Grammar) Declares(name string) bool {
	found, ok := g.lookup(name)
	return ok && found.name == name
}

// rank returns the key by which an option is sorted. Options whose order matters share one.
func (g *Grammar) rank(name string) string {
	name = positive(name)
	for group := range strings.SplitSeq(g.Ordered, ",") {
		if !strings.Contains(group, name[1:]) {
			continue
		}
		if names := strings.Fields(group); slices.ContainsFunc(names, func(each string) bool { return positive(each) == name }) {
			return positive(names[0])
		}
	}
	return name
}

func positive(name string) string {
	if rest, negated := strings.CutPrefix(name, "--no-"); negated {
		return "--" + rest
	}
	return name
}
