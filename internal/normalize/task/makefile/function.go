package makefile

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// function calls one of Make's functions, and reports whether there is one of that name.
func (m *machine) function(name, text string) (string, bool) {
	switch name {
	case "if":
		return m.conditional(text), true
	case "or", "and":
		return m.logical(name == "or", text), true
	case "foreach":
		return m.foreach(text), true
	case "call":
		return m.call(text), true
	case "shell":
		return m.capture(m.expand(text)), true
	case "eval":
		open := m.open
		m.read(Parse(m.expand(text)))
		m.open = open
		return "", true
	case "file":
		return m.file(m.arguments(text, 2)), true
	case "info", "warning", "error":
		m.expand(text)
		return "", true
	case "value":
		return m.lookup(m.expand(text)).value, true
	case "origin":
		return m.lookup(m.expand(text)).origin.String(), true
	case "flavor", "let", "intcmp":
		return word.Derived(m.expand(text)), true
	case "guile":
		m.system.Unseen("runs Scheme code in a makefile")
		return word.Unknown, true
	case "dir", "notdir", "suffix", "basename", "abspath", "realpath", "wildcard":
		return m.mapWords(m.expand(text), func(each string) string { return m.fileName(name, each) }), true
	case "strip", "sort", "firstword", "lastword", "words":
		return listFunction(name, strings.Fields(m.expand(text))), true
	case "findstring", "filter", "filter-out", "addprefix", "addsuffix", "join", "word":
		return m.textFunction(name, m.arguments(text, 2)), true
	case "subst", "patsubst", "wordlist":
		return m.textFunction(name, m.arguments(text, 3)), true
	}
	return "", false
}

// arguments returns exactly count expanded arguments.
func (m *machine) arguments(text string, count int) []string {
	args := make([]string, count)
	for i, arg := range splitArguments(text, count) {
		args[i] = m.expand(arg)
	}
	return args
}

func (m *machine) conditional(text string) string {
	args := append(splitArguments(text, 3), "", "")
	condition := strings.TrimSpace(m.expand(args[0]))
	if condition == "" || word.Vague(condition) && m.choose(text, 2) == 1 {
		return m.expand(args[2])
	}
	return m.expand(args[1])
}

func (m *machine) logical(or bool, text string) string {
	result := ""
	for _, arg := range splitArguments(text, 0) {
		result = strings.TrimSpace(m.expand(arg))
		if or == (result != "") && (!word.Vague(result) || m.choose(arg, 2) == 0) {
			break
		}
	}
	return result
}

func (m *machine) foreach(text string) string {
	args := append(splitArguments(text, 3), "", "")
	name := strings.TrimSpace(m.expand(args[0]))
	return m.mapWords(m.expand(args[1]), func(each string) string {
		defer m.bind(name, each)()
		return m.expand(args[2])
	})
}

func (m *machine) call(text string) string {
	args := splitArguments(text, 0)
	for i := range args {
		args[i] = m.expand(args[i])
	}
	name := strings.TrimSpace(args[0])
	if result, ok := m.function(name, literal(strings.Join(args[1:], ","))); ok {
		return result
	}
	// The arguments of an outer call are hidden, too.
	for i := 0; i < len(args) || m.variables[strconv.Itoa(i)].origin == automatic; i++ {
		value := ""
		if i < len(args) {
			value = args[i]
		}
		defer m.bind(strconv.Itoa(i), value)()
	}
	return m.value(name)
}

func (m *machine) file(args []string) string {
	operation := strings.TrimSpace(args[0])
	name := strings.TrimLeft(operation, "<> \t")
	if strings.HasPrefix(operation, "<") {
		return m.capture("cat " + name)
	}
	m.system.Write(name, args[1]+"\n", strings.HasPrefix(operation, ">>"))
	return ""
}

func (m *machine) fileName(function, name string) string {
	dir, base := path.Split(name)
	switch {
	case function == "wildcard" && word.Literal(name):
		m.work += 32 * stepCost
		return strings.Join(m.system.Glob(name), " ")
	case function == "wildcard" || word.Vague(base):
		return name
	}
	switch function {
	case "dir":
		if dir == "" {
			return "./"
		}
		return dir
	case "notdir":
		return base
	case "suffix":
		return path.Ext(name)
	case "basename":
		return strings.TrimSuffix(name, path.Ext(name))
	}
	if word.Vague(name) {
		return name
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(m.Dir, name)
}

func listFunction(name string, list []string) string {
	switch name {
	case "sort":
		slices.Sort(list)
		list = slices.Compact(list)
	case "firstword":
		list = list[:min(1, len(list))]
	case "lastword":
		list = list[max(0, len(list)-1):]
	case "words":
		if slices.ContainsFunc(list, word.Vague) {
			return word.Name
		}
		return strconv.Itoa(len(list))
	}
	return strings.Join(list, " ")
}

func (m *machine) textFunction(name string, args []string) string {
	first, last := args[0], args[len(args)-1]
	switch name {
	case "subst":
		if m.work += strings.Count(last, first) * len(args[1]); first == "" || m.work > maxWork {
			return last + args[1]
		}
		return strings.ReplaceAll(last, first, args[1])
	case "patsubst":
		return m.patsubst(strings.TrimSpace(first), args[1], last)
	case "addprefix":
		return m.mapWords(last, func(each string) string { return first + each })
	case "addsuffix":
		return m.mapWords(last, func(each string) string { return each + first })
	case "filter", "filter-out":
		return m.filter(strings.Fields(first), last, name == "filter")
	}
	if all := strings.Join(args, " "); !word.Known(all) {
		return word.Derived(all)
	}
	list := strings.Fields(last)
	switch name {
	case "findstring":
		if strings.Contains(last, first) {
			return first
		}
		return ""
	case "join":
		joined := strings.Fields(first)
		for i, each := range list {
			if i == len(joined) {
				joined = append(joined, "")
			}
			joined[i] += each
		}
		return strings.Join(joined, " ")
	}
	from, _ := strconv.Atoi(strings.TrimSpace(first))
	to, _ := strconv.Atoi(strings.TrimSpace(args[len(args)-2]))
	if to = min(to, len(list)); from < 1 || from > to {
		return ""
	}
	return strings.Join(list[from-1:to], " ")
}

func (m *machine) filter(patterns []string, list string, keep bool) string {
	unsure := slices.ContainsFunc(patterns, func(pattern string) bool { return !word.Known(pattern) })
	return m.mapWords(list, func(each string) string {
		m.work += len(patterns)
		matched := slices.ContainsFunc(patterns, func(pattern string) bool {
			_, ok := stemOf(pattern, each)
			return ok
		})
		if matched == keep || !word.Known(each) || keep && unsure && m.choose("filter "+each, 2) == 1 {
			return each
		}
		return ""
	})
}

func (m *machine) patsubst(from, to, list string) string {
	return m.mapWords(list, func(each string) string {
		if stem, ok := stemOf(from, each); ok {
			return strings.Replace(to, "%", stem, 1)
		}
		return each
	})
}

// stemOf returns what the % of a pattern matches in a name.
func stemOf(pattern, name string) (string, bool) {
	prefix, suffix, wild := strings.Cut(pattern, "%")
	if !wild {
		return "", pattern == name
	}
	rest, ok := strings.CutPrefix(name, prefix)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(rest, suffix)
}

func (m *machine) mapWords(list string, change func(string) string) string {
	var changed []string
	for each := range strings.FieldsSeq(list) {
		if m.work > maxWork {
			break
		}
		if each = change(each); each != "" {
			changed = append(changed, each)
		}
		m.work += 1 + len(each)
	}
	return strings.Join(changed, " ")
}
