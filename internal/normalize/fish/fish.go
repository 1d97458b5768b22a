// Package fish judges fish, csh and tcsh by their verbs.
//
// Their text looks like Bash's and means something else, so it never reaches that parser. It is split into
// commands and words by the shell's own quoting, and only those are judged. Control flow is not followed,
// so coverage is always opaque.
package fish

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/shell"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// IsInterpreter reports whether a program is a shell that this package judges.
func IsInterpreter(name string) bool { return name == "fish" || name == "csh" || name == "tcsh" }

// An invocation is a shell's command line.
type invocation struct {
	// startup is text that runs before the commands, the script or the input.
	startup, commands, operands []string
	// idle says that it runs nothing, and stdin that its operands name no script.
	idle, stdin bool
}

func fishInvocation(args []string) (v invocation) {
	const valued = "command init-command debug debug-output profile profile-startup features"
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		option := args[0]
		if args = args[1:]; option == "--" {
			break
		}
		name, value, joined := strings.Cut(strings.TrimPrefix(option, "--"), "=")
		if option[1] != '-' {
			at := strings.IndexAny(option, "cCdDfop")
			if at < 0 {
				v.idle = v.idle || option == "-n" || option == "-v"
				continue
			}
			name, value, joined = option[at:at+1], option[at+1:], at+1 < len(option)
		} else if !strings.Contains(" "+valued, " "+name) { // any start of a name stands for it
			v.idle = v.idle || word.Listed("no-execute version help", name)
			continue
		}
		if !joined && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		if strings.HasPrefix("command", name) {
			v.commands = append(v.commands, value)
		} else if name == "C" || strings.HasPrefix("init-command", name) {
			v.startup = append(v.startup, value)
		}
	}
	v.operands = args
	return v
}

func cshInvocation(args []string) (v invocation) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		option := args[0]
		args = args[1:]
		v.idle = v.idle || word.Listed("-n --version --help", option)
		v.stdin = v.stdin || strings.ContainsAny(option, "ist")
		if strings.Contains(option, "c") && len(args) > 0 {
			v.commands, args = append(v.commands, args[0]), args[1:]
		}
	}
	v.operands = args
	return v
}

// Interpreter judges a call of such a shell.
func Interpreter(c *call.Call) {
	dialect, read := strings.ToLower(c.Name), cshInvocation
	if dialect == "fish" {
		read = fishInvocation
	}
	v := read(c.Args)
	texts := slices.Concat(v.startup, v.commands)
	switch {
	case v.idle && len(texts) == 0:
		c.Observe("check")
	case v.commands != nil:
	case len(v.operands) > 0 && v.operands[0] != "-" && !v.stdin:
		if text, ok := shell.Load(c, v.operands[0]); ok {
			texts = append(texts, text)
		}
	case c.Piped:
		texts = append(texts, c.Stdin)
	default:
		c.Unseen(c.Name, "starts a shell whose input is not seen")
	}
	if len(texts) > 0 {
		Run(c, dialect, strings.Join(texts, "\n"))
	}
}

// Run judges text in a dialect.
func Run(c *call.Call, dialect, text string) {
	c.Opaque(dialect + " is not parsed, so its commands are judged by their verbs")
	c.Inexact = true
	if word.From(text, word.Network) {
		c.Downloaded()
		return
	}
	s := &scanner{text: word.Unglob(strings.ReplaceAll(text, "\r\n", "\n")), dialect: dialect, csh: dialect != "fish", lost: map[string]bool{}}
	if len(text) > shell.MaxText {
		s.giveUp("it is too long")
	} else if strings.Contains(s.text, "\r") {
		s.doubt = "a carriage return may or may not end a word"
	}
	c.Script(s.commands(0, 0), call.Child{})
	if s.doubt != "" {
		c.Unreadable("has " + dialect + " text that cannot be judged by its verbs: " + s.doubt)
	}
}
