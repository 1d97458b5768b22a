package unix

import (
	"cmp"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

const transferOptions = `-t --target-directory=, -T --no-target-directory, -f --force, -i --interactive, -b, --backup?, -S --suffix=,
	--strip-trailing-slashes, -Z, --context?, --help, --version, `

const lastOneWins = "--force --interactive --no-clobber --update --dereference --no-dereference -H --logical --physical"

var (
	cpGrammar = argv.Grammar{
		Options: transferOptions + `-r -R --recursive, -a --archive, -n --no-clobber, -u, --update?, -l --link, -s --symbolic-link, -d, -H,
			-L --dereference, -P --no-dereference, -p, --preserve?, --no-preserve=, --parents, --reflink?, --sparse=, --remove-destination,
			-x --one-file-system, --attributes-only, -c, -X`,
		Cosmetic: "-v --verbose, --debug", Ordered: lastOneWins + " --archive -d", Abbreviations: true,
	}
	mvGrammar = argv.Grammar{
		Options:  transferOptions + "-n --no-clobber, -u, --update?, --exchange, --no-copy, -h",
		Cosmetic: "-v --verbose, --debug", Ordered: lastOneWins, Abbreviations: true,
	}
	lnGrammar = argv.Grammar{
		Options:  transferOptions + "-s --symbolic, -n --no-dereference, -r --relative, -d -F --directory, -L --logical, -P --physical, -h",
		Cosmetic: "-v --verbose", Ordered: lastOneWins, Abbreviations: true,
	}
	installGrammar = argv.Grammar{
		Options: transferOptions + `-d --directory, -D, -m --mode=, -o --owner=, -g --group=, -p --preserve-timestamps, -s --strip,
			--strip-program=, -c, -C --compare`,
		Cosmetic: "-v --verbose", Abbreviations: true,
	}
)

// transfer judges cp, mv, ln and install, which name their sources and destination alike.
func transfer(c *call.Call) {
	name, grammar := strings.TrimPrefix(c.Name, "g"), &cpGrammar
	switch name {
	case "mv":
		grammar = &mvGrammar
	case "ln", "link":
		name, grammar = "ln", &lnGrammar
	case "install":
		grammar = &installGrammar
	}
	args := c.Parse(grammar)
	if args.Has("--help", "--version") || len(args.Operands) == 0 {
		return
	}
	if name == "install" && args.Has("--directory") {
		for _, dir := range args.Operands {
			files.MakeDir(c, dir, "")
		}
		return
	}
	sources, dest := endpoints(c, name, args)
	mode := files.Replace
	if keepsExisting(name, args) {
		mode = files.Touch
	}
	for _, source := range sources {
		from := source
		if args.Has("--no-target-directory") && files.IsDir(c, source) && name != "mv" && name != "ln" {
			from += "/."
		}
		switch {
		case name == "mv":
			files.MoveAs(c, from, dest, mode)
		case name == "ln" || args.Has("--link", "--symbolic-link"):
			if args.Has("--relative") {
				from = c.Path(from)
			}
			files.LinkAs(c, from, dest, args.Has("--symbolic", "--symbolic-link"), mode)
		default:
			files.CopyAs(c, from, dest, mode)
		}
	}
	if change, ok := args.Value("--mode"); ok && len(change) == 4 && change[0] != '0' {
		files.Permit(c, dest, change, false)
	}
}

// endpoints returns the sources and the destination, and spells the call with both as absolute paths.
func endpoints(c *call.Call, name string, args *argv.Args) (sources []string, dest string) {
	last := len(args.Operands) - 1
	switch dir, given := args.Value("--target-directory"); {
	case given:
		return args.Operands, dir + "/"
	case last == 0 && name == "ln":
		return args.Operands, "./"
	case last == 0: // one glob or hole could be both
		return args.Operands, cmp.Or(vagueOnly(args.Operands[0]), args.Operands[0])
	}
	sources, dest = args.Operands[:last], args.Operands[last]
	if last > 1 {
		dest = strings.TrimSuffix(dest, "/") + "/"
	}
	if name != "ln" && !args.Has("--parents", "--symbolic-link") {
		files.SpellAll(c, args, 0)
	}
	return sources, dest
}

func vagueOnly(arg string) string {
	if word.Vague(arg) {
		return word.Unknown
	}
	return ""
}

// keepsExisting reports whether a file already at the destination is left, or backed up.
func keepsExisting(name string, args *argv.Args) bool {
	backup, _ := args.Value("--backup")
	if args.Has("-b", "--backup") && backup != "none" && backup != "off" {
		return true
	}
	if name == "ln" {
		return !args.Has("--force")
	}
	return args.Has("--no-clobber") && !args.Has("--force", "--interactive")
}
