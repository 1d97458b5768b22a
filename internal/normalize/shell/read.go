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
	lines := []string{word.Derived(f.stdin)}
	if args[0] == "read" && len(names) == 1 && !parsed.Has("-a", "-n", "-N", "-u") && f.stdin != "" && !word.Vague(f.stdin) {
		if known := e.expansion(f, s).lines(f.stdin, parsed); len(known) < maxStates {
			lines = known
		}
	}
	filled := func(value string) []state {
		each := s
		for _, name := range names {
			each = e.assign(f, each, name, value)
		}
		return []state{each}
	}
	// At the end of its input, read still assigns whatever was left.
	result := outcome{failed: filled(word.Derived(f.stdin)), step: step}
	for _, line := range lines {
		result.ok = append(result.ok, filled(line)...)
	}
	return result
}

// lines returns what read gives a single variable for each line of its input.
func (x *expansion) lines(input string, parsed *argv.Args) []string {
	delimiter := "\n"
	if given, ok := parsed.Value("-d"); ok {
		delimiter = (given + "\x00")[:1]
	}
	if word.From(input, word.Deep) { // what find prints stands for its names, however they are separated
		input = strings.NewReplacer("\n", delimiter, "\x00", delimiter).Replace(input)
	}
	separators := x.separators()
	if len(parsed.Operands) == 0 { // REPLY is not trimmed
		separators = ""
	}
	lines := strings.SplitN(strings.TrimSuffix(input, delimiter), delimiter, maxStates)
	for i, line := range lines {
		lines[i] = strings.TrimFunc(line, func(r rune) bool {
			return strings.ContainsRune(defaultSeparators, r) && strings.ContainsRune(separators, r)
		})
		if !word.Known(separators) || !parsed.Has("-r") && strings.Contains(line, `\`) || strings.TrimRight(lines[i], separators) != lines[i] {
			lines[i] = word.Unknown
		}
	}
	return lines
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
