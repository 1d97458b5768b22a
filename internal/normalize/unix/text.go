package unix

import (
	"encoding/base64"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// maxPrinted is the most output that is followed as text.
const maxPrinted = 1 << 20

// prints records a call that only prints text from its arguments.
func prints(c *call.Call, text string) {
	if !c.Shown { // it is a file's content, a request's body or a password
		c.Respell([]string{c.Digest(fmt.Sprintf("%q", c.Args))})
	}
	if !word.IsGlob(text) {
		c.Anywhere()
	}
	c.Observe("print")
	c.Print(text)
	c.Succeeds()
}

func echo(c *call.Call) {
	args, letters := c.Args, ""
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		args, letters = args[1:], letters+args[0]
	}
	text := strings.Join(args, " ")
	if strings.Contains(text, `\`) {
		switch escaped := formatted("%b", []string{text}); {
		case strings.Contains(letters, "e"):
			text = escaped
		case escaped != text && !strings.ContainsAny(text[:1], "{["):
			// Bash keeps escapes, while sh and zsh read them. Unless it is JSON, either could be run.
			text += "\n" + escaped
		}
	}
	if !strings.Contains(letters, "n") {
		text += "\n"
	}
	prints(c, text)
}

func printf(c *call.Call) {
	args := c.Args
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		prints(c, "")
		return
	}
	prints(c, formatted(args[0], args[1:]))
}

func formatted(format string, args []string) string {
	unknown := word.Derived(format, word.Derived(args...))
	// A width could ask for any amount of memory, and a hole is no number.
	for rest := format; strings.Contains(rest, "%"); {
		_, rest, _ = strings.Cut(rest, "%")
		if rest == "" || !strings.ContainsAny(rest[:1], "sb%") {
			return unknown
		}
		rest = rest[1:]
	}
	var out strings.Builder
	for {
		text, used, err := expand.Format(&expand.Config{}, format, append([]string{}, args...)[:min(len(args), len(format))])
		if out.WriteString(text); err != nil || out.Len() > maxPrinted || len(args) > 1000 {
			return unknown
		}
		if args = args[used:]; used == 0 || len(args) == 0 {
			return out.String()
		}
	}
}

var catGrammar = argv.Grammar{Options: `-A --show-all, -b --number-nonblank, -e, -E --show-ends, -n --number, -s --squeeze-blank,
	-t, -T --show-tabs, -u, -v --show-nonprinting, --help, --version`, Abbreviations: true}

func cat(c *call.Call) {
	args := c.Parse(&catGrammar)
	files.SpellAll(c, args, 0)
	text := ""
	if len(args.Operands) == 0 {
		text = input(c)
	}
	for _, path := range args.Operands {
		if path != "/dev/null" {
			text += files.Read(c, path)
		}
		if len(text) > maxPrinted {
			text = word.Derived(text)
		}
	}
	if len(args.Options) > 0 {
		text = word.Derived(text)
	}
	if len(args.Operands) == 0 && c.Piped {
		c.Succeeds()
	}
	c.Print(text)
}

// input returns what the call reads from its standard input.
func input(c *call.Call) string {
	if c.Piped {
		return c.Stdin
	}
	return word.Unknown
}

var teeGrammar = argv.Grammar{Options: "-a --append, -i --ignore-interrupts, -p, --output-error?, --help, --version", Abbreviations: true}

func tee(c *call.Call) {
	args := c.Parse(&teeGrammar)
	files.SpellAll(c, args, 0)
	text, mode := input(c), files.Replace
	if args.Has("--append") {
		mode = files.Append
	} else if strings.Count(text, "\n") > 1 { // a document, not one program's output
		mode = files.Author
	}
	for _, path := range args.Operands {
		files.Write(c, path, mode, text)
	}
	c.Print(text)
}

var base64Grammar = argv.Grammar{Options: "-d -D --decode, -i --ignore-garbage, -w --wrap=, -b --break=, -o --output=", Abbreviations: true}

// decode follows base64, so that an encoded command is judged as the command it is.
func decode(c *call.Call) {
	args := c.Parse(&base64Grammar)
	text := input(c)
	if len(args.Operands) > 0 {
		text = files.Read(c, args.Operands[0])
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if text = word.Derived(text); args.Has("--decode") && err == nil {
		text = string(decoded)
	}
	if path, ok := args.Value("--output"); ok {
		files.Write(c, path, files.Replace, text)
		text = ""
	}
	c.Print(text)
}
