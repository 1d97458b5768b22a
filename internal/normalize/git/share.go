package git

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

var mailGrammar = argv.Grammar{
	Options: `--to=, --cc=, --bcc=, --from=, --subject=, --in-reply-to=, --compose, --annotate, --confirm=, --dry-run, --no-dry-run,
		--smtp-server=, --smtp-server-port=, --smtp-user=, --smtp-pass?, --smtp-encryption=, --sendmail-cmd=, --to-cmd=, --cc-cmd=`,
	Cosmetic: "--quiet", Abbreviations: true,
}

func (g *run) mail(args *argv.Args) {
	for _, password := range args.Values("--smtp-pass") {
		g.Conceal(password)
	}
	for _, text := range args.Values("--sendmail-cmd", "--to-cmd", "--cc-cmd") {
		g.runHelper(text)
	}
	if args.On("--dry-run") {
		g.look()
		return
	}
	for _, each := range args.Operands {
		if word.IsGlob(each) || g.Facts.Stat(g.Path(each)) != nil {
			files.Send(g.Call, each)
		}
	}
	g.Bind("git HEAD", g.resolve(head))
	recipients := args.Values("--to", "--cc", "--bcc")
	if len(recipients) == 0 {
		recipients = g.config().Values("sendemail.to")
	}
	slices.Sort(recipients)
	target, shown := strings.Join(recipients, ","), strings.Join(recipients, ", ")
	if target == "" {
		shown = "recipients that the command does not name"
	}
	g.Do(action.Action{Category: action.DataBoundary, System: "email", Operation: "send", Target: target, Summary: "mails patches to " + word.Show(shown)})
}

var serveGrammar = argv.Grammar{
	Options: `--listen=, -p --port=, --export-all, --base-path=, --reuseaddr, --enable=, --informative-errors, --detach,
		-l --local, -d --httpd=, -b --browser?, --start, --stop, --restart`,
	Cosmetic: "--verbose",
}

// serve judges daemon and instaweb, which listen on every address unless they are told otherwise.
func (g *run) serve(args *argv.Args) {
	addresses := args.Values("--listen")
	trait := action.Public
	if args.Has("--local", "--stop") || len(addresses) > 0 && !slices.ContainsFunc(addresses, func(address string) bool { return !g.Loopback(address) }) {
		trait = action.Local
	}
	g.Do(action.Action{
		Category: action.DataBoundary, System: system, Operation: "serve", Target: g.place().root,
		Traits: []action.Trait{trait}, Summary: "serves git repositories without a password",
	})
}
