package makefile

import (
	"maps"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// choices steers one reading of a line, and gathers the readings still to be tried.
type choices struct {
	picked  map[string]int
	tried   map[choice]bool
	pending []map[string]int
}

type choice struct {
	key   string
	index int
}

// readings expands text so that each value of each variable in it is used at least once.
// The first reading is the likeliest.
func (m *machine) readings(text string) []string {
	if !strings.Contains(text, "$") {
		return []string{text}
	}
	outer := m.choices
	defer func() { m.choices = outer }()
	state := &choices{pending: []map[string]int{nil}}
	m.choices = state
	var results []string
	for i := 0; i < len(state.pending) && m.work <= maxWork; i++ {
		state.picked = state.pending[i]
		results = append(results, m.expand(text))
	}
	if len(results) == 0 {
		return []string{word.Unknown}
	}
	return distinct(results)
}

// choose picks one of count alternatives, and queues readings for those not yet tried.
func (m *machine) choose(key string, count int) int {
	state := m.choices
	if state == nil || count == 1 {
		return 0
	}
	for index := 1; index < count; index++ {
		if state.tried[choice{key, index}] {
			continue
		}
		if state.tried == nil {
			state.tried = map[choice]bool{}
		}
		state.tried[choice{key, index}] = true
		picked := map[string]int{key: index}
		maps.Copy(picked, state.picked)
		m.work += stepCost * len(picked)
		state.pending = append(state.pending, picked)
	}
	return min(state.picked[key], count-1)
}

// words returns the words of every reading of the text.
func (m *machine) words(text string) []string {
	return distinct(strings.Fields(strings.Join(m.readings(text), " ")))
}

func (m *machine) expand(text string) string {
	if !strings.Contains(text, "$") {
		m.work += len(text)
		return text
	}
	if !m.descend(len(text)) {
		return word.Unknown
	}
	defer m.ascend()
	var out strings.Builder
	for m.work <= maxWork {
		at := strings.IndexByte(text, '$')
		if at < 0 || at == len(text)-1 {
			break
		}
		end := at + referenceLength(text[at:])
		out.WriteString(text[:at])
		switch reference := text[at+1 : end]; {
		case reference == "$":
			out.WriteByte('$')
		case len(reference) == 1:
			out.WriteString(m.value(reference))
		default:
			out.WriteString(m.reference(reference[1 : len(reference)-1]))
		}
		text = text[end:]
	}
	m.work += out.Len()
	return out.String() + text
}

// reference expands what stands between the brackets of $(...).
func (m *machine) reference(inside string) string {
	if at := strings.IndexAny(inside, " \t\n"); at > 0 {
		if result, ok := m.function(inside[:at], strings.TrimLeft(inside[at:], " \t\n")); ok {
			return result
		}
	}
	name := m.expand(inside)
	if base, substitution, ok := strings.Cut(name, ":"); ok {
		if from, to, ok := strings.Cut(substitution, "="); ok {
			if !strings.Contains(from, "%") {
				from, to = "%"+from, "%"+to
			}
			return m.patsubst(from, to, m.value(base))
		}
	}
	return m.value(name)
}

func (m *machine) value(name string) string {
	if !word.Known(name) {
		return word.Derived(name)
	}
	if len(name) == 2 && strings.ContainsAny(name[:1], "@<^+?*|") {
		switch name[1] {
		case 'D':
			return m.expand("$(patsubst %/,%,$(dir $" + name[:1] + "))")
		case 'F':
			return m.expand("$(notdir $" + name[:1] + ")")
		}
	}
	found := m.lookup(name)
	if index := m.choose(name, 1+len(found.others)); index > 0 {
		return m.expand(found.others[index-1])
	}
	return m.expand(found.value)
}

// capture judges the command of $(shell) or !=, and returns its output on one line.
func (m *machine) capture(command string) string {
	output, ok := m.outputs[command]
	if ok || m.work > maxWork {
		return output
	}
	m.outputs[command] = word.Unknown // SHELL itself can be set by $(shell)
	output = m.system.Run(Command{Shell: m.shell(), Text: command, Captured: true})
	output = strings.ReplaceAll(strings.TrimRight(output, "\n"), "\n", " ")
	if program := lookedUp(command); program != "" && !word.Known(output) {
		output = program
	}
	m.outputs[command] = output
	return output
}

// lookedUp returns the program whose path the command prints, since running that path runs the program.
func lookedUp(command string) string {
	first, _, _ := strings.Cut(command, "||")
	for _, prefix := range [...]string{"which ", "command -v ", "type -p ", "type -P "} {
		if rest, ok := strings.CutPrefix(first, prefix); ok && !strings.ContainsAny(rest, "|;`$") {
			program, _ := cutWord(rest)
			return strings.Trim(program, `"'`)
		}
	}
	return ""
}

func (m *machine) shell() []string {
	return strings.Fields(m.expand(m.lookup("SHELL").value + " " + m.lookup(".SHELLFLAGS").value))
}
