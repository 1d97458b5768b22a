package pack

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// spell gives the call's step its canonical arguments: variables, options, "--", then operands.
func (in *Invocation) spell() {
	spelt, folded := in.spellVars()
	if !in.Parsed.Understood() || !in.reading.exact {
		in.Respell(slices.Concat(spelt, []string{"?"}, in.Args))
		return
	}
	if in.program.positional {
		in.Respell(append(spelt, inOrder(in.program.read(in.Args, "").args)...))
		return
	}
	if in.program.Anywhere && in.portable() {
		for _, argument := range in.named {
			if !strings.Contains(*argument, "://") {
				*argument = in.canonicalPath(*argument)
			}
		}
		in.Anywhere()
	}
	in.dropTrue()
	spelt = append(spelt, sortKeyed(in.Parsed.CanonicalOptions(folded...), in.program.Keyed)...)
	// Where the output is the point and goes on to something else, a format can choose what it holds.
	if category := in.outcome.Category; !in.Shown && (!consequential(category) || category == action.SecretAccess) {
		spelt = append(spelt, in.Parsed.Formats()...)
	}
	operands := in.Parsed.Operands
	if in.operandIsVar() {
		operands = nil
	}
	// Between operands, "--" can separate a program's own from its child's.
	if at := in.Parsed.Dashes; at >= 0 && at < len(operands) && (in.program.subcommands || at > 0 && !in.program.Anywhere) {
		spelt = append(spelt, "@"+strings.Repeat(".", at))
	}
	if len(operands) > 0 {
		spelt = append(append(spelt, "--"), operands...)
	}
	in.Respell(spelt)
}

// sortKeyed sorts each run of one of the named options, if its values set keys that have nothing to do with each other.
func sortKeyed(options []string, names string) []string {
	for name := range strings.FieldsSeq(names) {
		for from := 0; from < len(options); from++ {
			start := from
			for from < len(options) && strings.HasPrefix(options[from], name+"=") {
				from++
			}
			if run := options[start:from]; len(run) > 1 && independent(run, name+"=") {
				slices.Sort(run)
			}
		}
	}
	return options
}

// independent reports whether each setting is one plain KEY or KEY=VALUE, and no key starts another.
func independent(settings []string, prefix string) bool {
	var keys []string
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting[len(prefix):], "=")
		key = strings.ToLower(key)
		if strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789_.-") != "" || strings.ContainsAny(value, ", \t\n") || value == "@-" {
			return false
		}
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		if strings.HasPrefix(keys[i], keys[i-1]) {
			return false
		}
	}
	return true
}

// inOrder spells each option by its canonical name, and moves nothing.
func inOrder(a *argv.Args) []string {
	spelt, options := []string{"!"}, a.Options
	for i := range len(a.Operands) + 1 {
		for ; len(options) > 0 && options[0].Before <= i; options = options[1:] {
			if o := options[0]; len(o.Values) == 0 {
				spelt = append(spelt, o.Name)
			} else {
				spelt = append(append(spelt, o.Name+"="+o.Values[0]), o.Values[1:]...)
			}
		}
		if i == a.Dashes {
			spelt = append(spelt, "--")
		}
		spelt = append(spelt, a.Operands[i:min(i+1, len(a.Operands))]...)
	}
	return spelt
}

// Undotted drops the "./" before a file, unless the rest could be read as an option, an address or a list.
func (in *Invocation) Undotted(path string) string {
	rest, dotted := strings.CutPrefix(path, "./")
	name := strings.TrimPrefix(rest, ".")
	if dotted && name != "" && isLetter(name[0]) && word.Literal(rest) && !strings.ContainsAny(rest, ":=,@#") && in.Host == nil {
		if there, dir := in.exists(rest); !dir && (there || hasExtension(rest)) {
			return rest
		}
	}
	return path
}

// MarkPath says that an argument is one path on this machine, as if an effect had named it.
func (in *Invocation) MarkPath(argument *string) {
	switch {
	case *argument == "" || *argument == "-" || strings.Contains(*argument, "://") && !strings.Contains(*argument, ","):
	case strings.ContainsAny(*argument, ":,"):
		in.rooted = true
	default:
		*argument = in.Undotted(*argument)
		in.named = append(in.named, argument)
	}
}

// dropTrue spells --force=true as --force, in the kinds of program that accept both.
func (in *Invocation) dropTrue() {
	if !in.program.subcommands && !in.reading.grammar.SingleDash {
		return
	}
	for i, o := range in.Parsed.Options {
		if o.Value() == "true" && strings.HasPrefix(o.Name, "--") && !in.reading.takesValue(o.Name) {
			in.Parsed.Options[i].Values = nil
		}
	}
}

// operandIsVar reports whether the only operand stands in for an option, as a variable's "--dbname | 1" says.
func (in *Invocation) operandIsVar() bool {
	if len(in.Parsed.Operands) != 1 || in.program.subcommands {
		return false
	}
	for name, sources := range in.program.Vars {
		option, rest, _ := strings.Cut(sources, " | ")
		if strings.HasPrefix(option, "--") && strings.HasPrefix(rest+" ", "1 ") && !in.Parsed.Has(option) && in.vars[name] == in.Parsed.Operands[0] {
			return true
		}
	}
	return false
}

// spellVars returns "name=value" for each variable that is set, and the options that those stand for.
func (in *Invocation) spellVars() (spelt, folded []string) {
	for name, sources := range in.program.Vars {
		value := in.Var(name)
		option, _, _ := strings.Cut(sources, "|")
		option = strings.TrimSpace(option)
		if given := in.Parsed.Values(option); len(given) == 1 && given[0] == value && value != "" {
			folded = append(folded, option)
		}
	}
	if len(in.vars) == 0 {
		return nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(in.vars)) {
		if value := in.vars[name]; value != "" {
			spelt = append(spelt, name+"="+value)
		}
	}
	return spelt, folded
}

// portable reports whether nothing depends on the working directory but the paths that effects named.
func (in *Invocation) portable() bool {
	if in.rooted || len(in.Step.Env) > 0 || in.Host != nil || !in.outcome.decides() {
		return false
	}
	for _, value := range in.vars {
		if in.couldBePath(value) {
			return false
		}
	}
	named := make(map[*string]bool, len(in.named))
	for _, argument := range in.named {
		named[argument] = true
	}
	for _, o := range in.Parsed.Options {
		if len(o.Values) > 0 && !named[&o.Values[0]] && takesPath(o.Name) && !strings.HasPrefix(o.Value(), "/") && !strings.Contains(o.Value(), "://") {
			return false
		}
	}
	for _, each := range slices.Concat(arguments(in.Operands()), in.source("values")) {
		if named[each.argument] && !word.Known(each.text) || !named[each.argument] && in.couldBePath(each.text) {
			return false
		}
	}
	return true
}

// takesPath reports whether an option's name says that its value is a path, which need not exist yet.
func takesPath(name string) bool {
	switch name[strings.LastIndexByte(name, '-')+1:] {
	case "file", "filename", "dir", "directory", "path", "config", "kubeconfig", "kustomize", "source":
		return true
	}
	return false
}

// couldBePath reports whether an argument might be, or hold, a relative path.
func (in *Invocation) couldBePath(argument string) bool {
	if !word.Literal(argument) || strings.HasPrefix(argument, "@") || strings.Contains(argument, "=@") {
		return true
	}
	parts := strings.FieldsFunc(argument, func(r rune) bool { return strings.ContainsRune("=@,: ", r) })
	if !strings.Contains(argument, "://") {
		parts = append(parts, argument)
	}
	return len(parts) > 2*maxWords || slices.ContainsFunc(parts, func(part string) bool {
		if strings.HasPrefix(part, "//") && strings.Contains(argument, "file") { // file://relative
			part = part[2:]
		}
		if part == "" || part[0] == '/' {
			return false
		}
		there, _ := in.exists(part)
		return there || part[0] == '.' || hasExtension(part)
	})
}

// hasExtension catches files that are yet to be made, or that the program is to write.
func hasExtension(name string) bool {
	switch path.Ext(name) {
	case ".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".sql", ".zip", ".gz", ".tgz", ".tar", ".pem", ".log", ".out", ".sh", ".tfvars", ".ini":
		return true
	}
	return false
}

// canonicalPath drops a trailing slash, unless it follows a link or picks the directories among a glob's matches.
func (in *Invocation) canonicalPath(argument string) string {
	spelt := files.Spell(in.Call, argument)
	trimmed := strings.TrimRight(spelt, "/")
	if info := in.Facts.Lstat(trimmed); info != nil && info.IsDir() {
		return trimmed
	}
	return spelt
}
