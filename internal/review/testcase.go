package review

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/receipt"
)

// withheld stands in a case for what its receipt holds only as a digest.
const withheld = "REDACTED"

// testCase spells a call as one table of a case file. It is rebuilt from the receipt, which has no
// secret that caveat knew for one, and it names neither the home nor the workspace.
func testCase(call *receipt.Body, class, home string) (string, error) {
	act, err := call.DecodeAct()
	if err != nil {
		return "", err
	}
	table := "gate"
	if class == receipt.ParserOverreach {
		table = "pass"
	}
	w := caseWriter{home: home, workspace: call.Workspace}
	event, whole := w.event(act)
	note := ""
	if !whole || act.Source != "" {
		note = "  # The receipt does not hold the whole call. Complete it by hand.\n"
	}
	return fmt.Sprintf("\n[[%s]]\nevents = [\n  # Judged by rule %s.\n%s  %s,\n]\n", table, action.Printable(call.Rule), note, event), nil
}

type caseWriter struct{ home, workspace string }

// event returns a TOML value, and whether nothing that could decide the call is missing from it.
func (w caseWriter) event(act *action.Act) (text string, whole bool) {
	if act.Runtime == action.RuntimeShell {
		command := w.step(act.Flow)
		return tomlString(command), !strings.Contains(command, withheld)
	}
	var names []string
	switch act.Runtime {
	case action.RuntimeFile:
		names, whole = []string{"operation", "path", "content"}, true
	case action.RuntimeHTTP:
		names = []string{"method", "url"}
	default:
		names = []string{"server", "tool"}
	}
	text = "{ runtime = " + tomlString(act.Runtime)
	for i, name := range names {
		if i < len(act.Flow.Args) && act.Flow.Args[i] != "" {
			text += ", " + name + " = " + tomlString(w.plain(act.Flow.Args[i]))
		}
	}
	return text + " }", whole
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
	for _, arg := range s.Args {
		words = append(words, w.word(arg))
	}
	// What it runs in turn is left out, since judging the case finds that again.
	return strings.Join(words, " ")
}

func (w caseWriter) list(steps []action.Step, separator string) string {
	parts := make([]string, len(steps))
	for i, s := range steps {
		if parts[i] = w.step(s); s.Op != action.OpCall && s.Op != action.OpPipe {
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
