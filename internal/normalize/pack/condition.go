package pack

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// never is the condition that overrides an inherited one.
const never = "never"

// Holds evaluates a condition. The empty one is false.
func (in *Invocation) Holds(condition string) bool {
	if condition == never {
		return false
	}
	for alternative := range split(condition, ",") {
		if in.allHold(alternative) {
			return true
		}
	}
	return false
}

func (in *Invocation) allHold(terms string) bool {
	for term := range split(terms, " \t\n") {
		if tests, negated := strings.CutPrefix(term, "!"); in.anyHolds(tests) == negated {
			return false
		}
	}
	return true
}

func (in *Invocation) anyHolds(tests string) bool {
	var subject, pattern string
	compared := false
	for test := range split(tests, "|") {
		if test[0] == '-' || test[0] == '{' {
			subject, pattern, compared = cutTest(test)
		} else {
			pattern = test
		}
		if in.test(subject, pattern, compared) {
			return true
		}
	}
	return false
}

// cutTest splits "subject=pattern".
func cutTest(test string) (subject, pattern string, compared bool) {
	from := 0
	if _, _, rest, ok := cutPlaceholder(test); ok && test[0] == '{' {
		from = len(test) - len(rest)
	}
	if i := strings.IndexByte(test[from:], '='); i >= 0 {
		return test[:from+i], test[from+i+1:], true
	}
	return test, "", false
}

func (in *Invocation) test(subject, pattern string, compared bool) bool {
	if strings.HasPrefix(subject, "{") {
		return slices.ContainsFunc(in.placeholder(strings.TrimSuffix(subject[1:], "}")), func(v value) bool {
			return !compared || glob(pattern, word.Unglob(v.text))
		})
	}
	last, given := in.Parsed.Value(subject)
	switch {
	case !given:
		return false
	case compared:
		return glob(pattern, word.Unglob(last))
	}
	return in.Parsed.On(subject) || last != "" && in.reading.takesValue(subject)
}

// asksForHelp reports whether the program will only describe itself.
func (in *Invocation) asksForHelp() bool {
	p, args := in.program, in.Parsed
	if p.Help != "" {
		return in.Holds(p.Help)
	}
	if len(in.Args) == 1 && (in.Args[0] == "--version" || in.Args[0] == "-version" || word.Unglob(in.Args[0]) == "-?" ||
		len(in.Args[0]) == 2 && args.Has("--version")) {
		return true
	}
	asked := slices.ContainsFunc(args.Options, func(o argv.Option) bool { return o.Name == "--help" && len(o.Values) == 0 })
	if asked && !args.On("--help") {
		return false
	}
	if !p.subcommands {
		// The BSD tools and the shell's own act on what comes before it.
		return asked && args.Options[0].Name == "--help" && args.Options[0].Before == 0
	}
	if n := len(args.Options); n > 0 && in.Args[len(in.Args)-1] == "-h" {
		last := args.Options[n-1]
		asked = asked || last.Unknown && strings.TrimLeft(last.Name, "-") == "h"
	}
	return asked || len(in.Args) > 0 && in.Args[0] == "help"
}
