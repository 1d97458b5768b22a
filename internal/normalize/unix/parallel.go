package unix

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

var parallelGrammar = argv.Grammar{
	Options: `-j -P --jobs=, -a --arg-file=, -I=, -n --max-args=, -N --max-replace-args=, -S --sshlogin=, -d --delimiter=, -C --colsep=,
		--joblog=, --results=, --delay=, --timeout=, --halt=, --retries=, --block=, --workdir=, --dry-run, -0 --null, -k --keep-order,
		-q --quote, -X, -m, --pipe, --bar, --eta, --progress, --tag, -u --ungroup, --line-buffer, --will-cite, -v`,
	StopAtOperand: true,
}

// parallel judges GNU parallel, which gives its command to a shell.
func parallel(c *call.Call) {
	args := c.Parse(&parallelGrammar)
	if asksForHelp(c) || args.Has("--dry-run") {
		return
	}
	command, items := args.Operands, strings.FieldsFunc(input(c), func(r rune) bool { return r == 0 || r == '\n' })
	if i := slices.IndexFunc(command, func(each string) bool { return strings.HasPrefix(each, ":::") }); i >= 0 {
		command, items = command[:i], command[i+1:]
		if args.Operands[i] != ":::" {
			items = []string{word.Data}
		}
	}
	child := call.Child{NoStdin: true}
	if host, ok := args.Value("--sshlogin"); ok {
		child.Host = &call.Host{Name: host}
	}
	text := strings.Join(command, " ")
	if !strings.Contains(text, "{") {
		text += " {}"
	}
	for _, item := range items {
		if child.Args = []string{c.Name, item}; len(command) == 0 {
			c.Script(item, child)
		} else if item != ":::" {
			c.Script(strings.NewReplacer("{}", `"$1"`, "{1}", `"$1"`, "{.}", `"${1%.*}"`, "{/}", `"${1##*/}"`, "{2}", `"$1"`).Replace(text), child)
		}
	}
}
