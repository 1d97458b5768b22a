package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/secret"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/receipt"
)

// withheld stands in a case for what its receipt holds only as a digest.
const withheld = "REDACTED"

// testCase spells a call as one table of a case file, with no secret that caveat knows for one, and
// naming neither the home nor the workspace. A receipt holds the act and not its text, so without
// the command as it was typed the case is a respelling, and is judged to see that it still fits.
func (d Desk) testCase(call *receipt.Body, class, typed string) (string, error) {
	act, err := call.DecodeAct()
	if err != nil {
		return "", err
	}
	w := caseWriter{home: d.Home, workspace: call.Workspace}
	event := w.event(act)
	if typed != "" {
		event = action.Event{Runtime: action.RuntimeShell, Command: w.plain(scrub(typed))}
	}
	table, note := "gate", ""
	if class == receipt.ParserOverreach {
		table = "pass"
	}
	if event.Cwd = call.Workspace; !d.Reproduces(event, call) {
		note = "  # This is not judged as the call was. Complete it by hand, or report it again with --command.\n"
	}
	return fmt.Sprintf("\n[[%s]]\nevents = [\n  # Judged by rule %s.\n%s  %s,\n]\n", table, action.Printable(call.Rule), note, tomlEvent(&event)), nil
}

func scrub(text string) string {
	clean, from := "", 0
	for start, end := range secret.Find(text) {
		clean, from = clean+text[from:start]+withheld, end
	}
	return clean + text[from:]
}

func tomlEvent(event *action.Event) string {
	if event.Runtime == action.RuntimeShell {
		return tomlString(event.Command)
	}
	var members []string
	for _, member := range [][2]string{
		{"runtime", event.Runtime}, {"operation", event.Operation}, {"path", event.Path}, {"content", event.Content},
		{"method", event.Method}, {"url", event.URL}, {"server", event.Server}, {"tool", event.Tool},
	} {
		if member[1] != "" {
			members = append(members, member[0]+" = "+tomlString(member[1]))
		}
	}
	return "{ " + strings.Join(members, ", ") + " }"
}

type caseWriter struct{ home, workspace string }

func (w caseWriter) event(act *action.Act) action.Event {
	event := action.Event{Runtime: act.Runtime}
	fields := []*string{&event.Server, &event.Tool}
	switch act.Runtime {
	case action.RuntimeShell:
		event.Command, fields = w.step(act.Flow), nil
	case action.RuntimeFile:
		fields = []*string{&event.Operation, &event.Path, &event.Content}
	case action.RuntimeHTTP:
		fields = []*string{&event.Method, &event.URL}
	}
	for i := range min(len(fields), len(act.Flow.Args)) {
		*fields[i] = w.plain(act.Flow.Args[i])
	}
	return event
}

// step spells a step as a shell would read it.
func (w caseWriter) step(s action.Step) string {
	var text string
	switch s.Op {
	case action.OpCall:
		text = w.call(s)
	case action.OpNothing:
		text = ":"
	case action.OpAnd:
		text = w.list(s.Steps, " && ")
	case action.OpOr:
		text = w.list(s.Steps, " || ")
	case action.OpPipe:
		text = w.list(s.Steps, " | ")
	case action.OpNot:
		text = "! " + w.list(s.Steps, "; ")
	case action.OpBackground:
		text = "(" + w.list(s.Steps, "; ") + " &)"
	case action.OpCapture:
		text = `: "$(` + w.list(s.Steps, "; ") + `)"`
	default:
		// Every branch counts, so a branch or a loop is as good as its body.
		text = w.list(s.Steps, "; ")
	}
	if len(s.Redirects) > 0 && s.Op != action.OpCall {
		text = "{ " + text + "; }"
	}
	for _, redirect := range s.Redirects {
		target := strings.TrimLeft(strings.TrimLeft(redirect, "0123456789"), "<>&|")
		text += " " + strings.TrimSuffix(redirect, target) + w.word(strings.TrimPrefix(target, " "))
	}
	if dir := w.word(s.Dir); s.Dir != "" && dir != "." {
		text = "(cd " + dir + " && " + text + ")"
	}
	return text
}

func (w caseWriter) call(s action.Step) string {
	var words []string
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, w.word(name)+"="+w.word(value))
	}
	for _, arg := range asTyped(s.Args) {
		words = append(words, w.word(arg))
	}
	// A bare wrapper, such as sudo, keeps its command as a step. Judging finds what any other call runs.
	if len(s.Args) == 1 && len(s.Steps) == 1 && !strings.Contains(s.Args[0], "/") {
		words = append(words, w.step(s.Steps[0]))
	}
	return strings.Join(words, " ")
}

// asTyped undoes what the canonical form of a call adds: the facts that follow its program,
// a needless "--", and the resolved parts of a push.
func asTyped(args []string) []string {
	if len(args) > 1 {
		first := slices.IndexFunc(args[1:], func(arg string) bool { return !strings.Contains(arg, "=") || strings.HasPrefix(arg, "-") })
		args = slices.Concat(args[:1], args[1+max(first, 0):])
	}
	end := slices.Index(args, "--")
	if end < 0 || args[0] == "git" && slices.Contains(args[:end], "checkout") ||
		slices.ContainsFunc(args[end+1:], func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		return args
	}
	typed := slices.Clone(args[:end])
	push := args[0] == "git" && slices.Contains(typed, "push")
	for _, arg := range args[end+1:] {
		switch name, value, resolved := strings.Cut(arg, "="); {
		case !push || !resolved:
			typed = append(typed, arg)
		case name == "remote":
			typed = append(typed, value)
		case name != "url":
			_, destination, _ := strings.Cut(value, ":")
			typed = append(typed, name+":"+destination)
		}
	}
	return typed
}

func (w caseWriter) list(steps []action.Step, separator string) string {
	parts := make([]string, len(steps))
	for i, s := range steps {
		if parts[i] = w.step(s); s.Op != action.OpCall && s.Op != action.OpPipe && s.Op != action.OpNothing {
			parts[i] = "{ " + parts[i] + "; }"
		}
	}
	return cmp.Or(strings.Join(parts, separator), ":")
}

func (w caseWriter) word(text string) string {
	prefix, rest := "", w.plain(text)
	if rest != text && rest[0] == '~' {
		cut := min(len("~/"), len(rest))
		prefix, rest = rest[:cut], rest[cut:]
	}
	if prefix+rest != "" && !strings.ContainsAny(rest, " \t\"'\\;&|<>()$`#*?[]{}~!") {
		return prefix + rest
	}
	return prefix + "'" + strings.ReplaceAll(rest, "'", `'\''`) + "'"
}

// plain drops a text's digests, and what it says of this machine.
func (w caseWriter) plain(text string) string {
	if strings.HasPrefix(text, "hmac:") {
		return withheld
	}
	for {
		before, rest, opened := strings.Cut(text, "‹")
		_, after, closed := strings.Cut(rest, "›")
		if !opened || !closed {
			break
		}
		text = before + withheld + after
	}
	for _, place := range [][2]string{{w.workspace, "."}, {w.home, "~"}} {
		if len(place[0]) <= len("/") {
			continue
		}
		if workspace.Within(text, place[0]) {
			text = place[1] + text[len(place[0]):]
		}
		text = strings.ReplaceAll(text, place[0]+"/", place[1]+"/")
	}
	return text
}

// tomlString spells out whatever a terminal could obey.
func tomlString(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case strconv.IsPrint(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return `"` + out.String() + `"`
}
