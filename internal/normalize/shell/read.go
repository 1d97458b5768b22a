package shell

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/secret"
)

var readGrammar = argv.Grammar{Options: "-a=, -d=, -i=, -n=, -N=, -p=, -t=, -u=, -r, -s, -e"}

// read evaluates the builtins that fill variables from input. Where the input is a few known
// lines, each becomes a state of its own.
func (e *evaluator) read(args []string, f frame, s state) outcome {
	step := e.setting(args, s)
	parsed := readGrammar.Parse(args[1:])
	names := slices.Concat(parsed.Operands, parsed.Values("-a"))
	switch args[0] {
	case "read":
		if len(names) == 0 {
			names = []string{"REPLY"}
		}
	case "getopts":
		names = append(names[min(1, len(names)):], "OPTARG", "OPTIND")
	default:
		names = []string{"MAPFILE", args[len(args)-1]}
	}
	lines := strings.FieldsFunc(f.stdin, func(r rune) bool { return r == '\n' || r == 0 })
	exact := args[0] == "read" && len(names) == 1 && !parsed.Has("-a", "-n", "-N", "-u") && !word.Vague(f.stdin)
	if !exact || len(lines) == 0 || len(lines) >= maxStates {
		lines = []string{word.Derived(f.stdin)}
	}
	result := outcome{failed: []state{s}, step: step}
	for _, line := range lines {
		filled := s
		for _, name := range names {
			filled = e.assign(f, filled, name, strings.TrimSpace(line))
		}
		result.ok = append(result.ok, filled)
	}
	if args[0] != "read" || !exact {
		for _, name := range names {
			s = e.assign(f, s, name, word.Derived(f.stdin))
		}
		result.failed = []state{s}
	}
	return result
}

// withSecrets marks the variables that a credentials file has just set.
func (e *evaluator) withSecrets(s, before state) state {
	for _, v := range s.all() {
		if old, _ := before.variable(v.name); len(v.values) != 1 || slices.Equal(old.values, v.values) {
			continue
		}
		if secret.IsName(v.name) {
			v.values = []string{word.Secret}
			s = s.with(v)
		} else if secret.CouldBe(v.values[0]) {
			e.trace.Conceal(v.values[0])
		}
	}
	return s
}
